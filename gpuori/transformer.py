"""The encodings as a scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from gpuori.api.encoding import column_names, encode
from gpuori.errors import InputError


class SequenceEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns DNA sequences into one row each. It learns nothing, so no fold can leak into another through it.

    The arguments are those of `gpuori.encode`. Input is a list, array or Series of strings, or a table of one column.
    """

    def __init__(self, encoding: str | Sequence[str] = "all", *, device: str = "cpu", threads: int | None = None):
        self.encoding = encoding
        self.device = device
        self.threads = threads

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        self.get_feature_names_out()  # A bad encoding is reported here, where scikit-learn expects it.
        return self

    def transform(self, X: Iterable[str]) -> Any:
        sequences = np.asarray(X, dtype=object)
        if sequences.shape not in ((sequences.size,), (sequences.size, 1)):
            raise InputError("expected a list of sequences, or a table with one column of them")
        return encode(sequences.ravel().tolist(), self.encoding, device=self.device, threads=self.threads)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(column_names(self.encoding), dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True
