"""Sites as training examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpuori.bases import Codes
from gpuori.models.locator import MOTIF_STEPS

Floats = NDArray[np.float64]

BACKGROUND = -1
UNUSED = -2  # The label of a base that is neither origin nor background.


@dataclass(frozen=True, eq=False)
class Examples:
    values: NDArray[np.int16]  # [site, feature]
    motifs: NDArray[np.int64]  # [site]
    pairs: Codes  # [site, step] the motif's neighbouring codes, as 5 * first + second
    labels: NDArray[np.int32]  # [site] the origin that it lies in, or BACKGROUND
    weights: Floats  # [site]

    @property
    def targets(self) -> NDArray[np.bool_]:
        return self.labels > BACKGROUND

    @property
    def cells(self) -> NDArray[np.int64]:
        """[site, step]: where each pair is in a flattened [motif, step, code, code]."""
        return np.asarray((self.motifs[:, None] * MOTIF_STEPS + np.arange(MOTIF_STEPS)) * 25 + self.pairs, np.int64)

    def read_out(self, table: Floats) -> Floats:
        """Each site's sum over a table of [motif, step, code, code]."""
        sums: Floats = table.ravel()[self.cells].sum(axis=1)
        return sums

    def subset(self, rows: NDArray[np.intp], weights: Floats) -> "Examples":
        return Examples(self.values[rows], self.motifs[rows], self.pairs[rows], self.labels[rows], weights)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def by_pair(by_column: Floats) -> Floats:
    """[motif, column, code] as the [motif, step, code, code] that gives the same sums. Inner columns are halved."""
    shares = by_column / 2
    shares[:, [0, -1]] *= 2
    return shares[:, :-1, :, None] + shares[:, 1:, None, :]
