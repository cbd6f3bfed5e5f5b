"""What is normal for a model: the genome that it was trained on, and how often its calls were right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpuori.models.checks import check_array, require

WORD_LENGTH = 4
CURVE_THRESHOLDS = 1 / (1 + np.exp(-np.linspace(-12, 12, 241)))


@dataclass(frozen=True, eq=False)
class Baseline:
    composition: NDArray[np.float64]  # [word] shares of the 4-mers, on both strands
    calls_per_mb: float  # at the default threshold
    curve: NDArray[np.float64]  # [CURVE_THRESHOLDS, (precision, recall)] held out if the card is, else out of fold

    def __post_init__(self) -> None:
        check_array("composition", self.composition, np.float64, (4**WORD_LENGTH,), (0, 1))
        check_array("curve", self.curve, np.float64, (len(CURVE_THRESHOLDS), 2), (0, 1))
        require(0 <= self.calls_per_mb <= 1e6, "calls_per_mb is out of range")

    @property
    def base_shares(self) -> NDArray[np.float64]:
        counts: NDArray[np.float64] = self.composition.reshape(4, -1).sum(axis=1) + 1e-9
        return counts / float(counts.sum())

    def precision_and_recall(self, min_score: float) -> tuple[float, float]:
        precision, recall = (float(np.interp(min_score, CURVE_THRESHOLDS, figures)) for figures in self.curve.T)
        return precision, recall
