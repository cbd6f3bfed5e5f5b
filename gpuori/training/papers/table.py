"""Encoded training examples, dealt into folds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend
from gpuori.models.classifiers import Classifier, Columns, Rows

Labels = NDArray[np.bool_]
Doubles = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Table:
    values: Rows
    labels: Labels
    folds: NDArray[np.int64]

    @property
    def splits(self) -> list[int | None]:
        """Each fold, to be left out in turn, and then None, for the fit on everything."""
        return [*np.unique(self.folds).tolist(), None]

    def rows(self, kept: Labels) -> "Table":
        return Table(self.values[kept], self.labels[kept], self.folds[kept])

    def without(self, fold: int | None) -> "Table":
        return self if fold is None else self.rows(self.folds != fold)

    def only(self, columns: Columns) -> "Table":
        return Table(np.take(self.values, columns, axis=1), self.labels, self.folds)

    def unseen_scores(self, by_fold: Iterable[Classifier]) -> Doubles:
        """Each row's score by the classifier that was fitted without its fold."""
        scores = np.empty(len(self.labels))
        for fold, classifier in zip(self.splits[:-1], by_fold, strict=True):
            scores[self.folds == fold] = score_rows(classifier, self.values[self.folds == fold])
        return scores


def score_rows(classifier: Classifier, values: Rows) -> Doubles:
    return np.asarray(_BACKEND.classify(values, classifier))


_BACKEND = CpuBackend()
