"""From a score to a probability: of a call in a genome, or of a fragment at even odds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpuori.models.checks import check_array, require

SCORE_UNIT = 1 << 20  # A score of one, in log-odds.
NO_SCORE = -(1 << 31)  # of a fragment in which a model finds nothing to score

Scores = NDArray[np.int32]


def logistic(log_odds: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(1 / (1 + np.exp(-np.maximum(np.asarray(log_odds, np.float64), -700))))


def as_scores(log_odds: ArrayLike) -> Scores:
    return np.rint(np.clip(np.nan_to_num(np.asarray(log_odds, np.float64)), -2000, 2000) * SCORE_UNIT).astype(np.int32)


@dataclass(frozen=True)
class Calibration:
    """A call's probability is the logistic function of slope * score + intercept."""

    slope: float
    intercept: float

    def __post_init__(self) -> None:
        require(1e-6 <= self.slope <= 1e6 and abs(self.intercept) <= 1e6, "the calibration is out of range")

    def probabilities(self, scores: Scores) -> NDArray[np.float64]:
        return logistic(self.log_odds(scores))

    def log_odds(self, scores: Scores) -> NDArray[np.float64]:
        return self.slope / SCORE_UNIT * scores.astype(np.float64) + self.intercept


UNCALIBRATED = Calibration(1.0, 0.0)


@dataclass(frozen=True, eq=False)
class FragmentCalibration:
    """The probability that a fragment holds an origin, if half of all fragments of its length do.

    A longer fragment has more chances of a good score, so there is a line for each of several lengths, and between
    them a blend. Beyond the last, the odds fall as the length grows. A model that scores fragments whole has one line,
    for all lengths. A score under `floor` counts as that.
    """

    lengths: NDArray[np.int32]
    lines: NDArray[np.float64]  # [length, (slope, intercept)]
    floor: float

    def __post_init__(self) -> None:
        check_array("lengths", self.lengths, np.int32, (None,), (1, 1 << 30))
        require(len(self.lengths) and (np.diff(self.lengths) > 0).all(), "the calibration's lengths must ascend")
        check_array("lines", self.lines, np.float64, (len(self.lengths), 2), (-1e6, 1e6))
        require(abs(self.floor) <= 1e6, "the calibration's floor is out of range")

    def probabilities(self, scores: ArrayLike, lengths: ArrayLike) -> NDArray[np.float64]:
        """`scores` holds each fragment's best, in SCORE_UNITs."""
        places = np.log(np.maximum(lengths, 1))
        slopes, intercepts = (np.interp(places, np.log(self.lengths), values) for values in self.lines.T)
        if len(self.lengths) > 1:
            intercepts -= np.maximum(places - np.log(self.lengths[-1]), 0)
        return logistic(slopes * np.maximum(np.asarray(scores) / SCORE_UNIT, self.floor) + intercepts)
