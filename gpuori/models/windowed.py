"""The papers' methods as one kind of model: a grid of windows, columns of the encodings, and a stack to score them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpuori.features.encodings import columns_of
from gpuori.features.plan import EncodingPlan
from gpuori.methods import WINDOW_METHODS
from gpuori.models.baseline import Baseline
from gpuori.models.calibration import Calibration, FragmentCalibration
from gpuori.models.card import Card
from gpuori.models.checks import check_array, check_call_defaults, require
from gpuori.models.classifiers import Columns, Stack

SHORTEST_FRAGMENT = 50
LONGEST_WINDOW = 10_000


@dataclass(frozen=True, eq=False)
class WindowScorer:
    encoding: str
    columns: Columns  # the encoding's columns that the stack reads, in its order
    stack: Stack

    def __post_init__(self) -> None:
        require(self.encoding in ("all", "sefori"), "the encoding is unknown")
        check_array("columns", self.columns, np.int32, (None,), (0, 1 << 30))
        require(len(self.columns) and (np.diff(self.columns) > 0).all(), "the columns must ascend")
        require((self.stack.columns < len(self.columns)).all(), "a classifier reads a column that is not there")
        _ = self.plan

    @classmethod
    def of(cls, encoding: str, stack: Stack) -> "WindowScorer":
        """From a stack that reads the whole encoding. Only the columns that it uses will be computed."""
        used = stack.columns if len(stack.columns) else np.zeros(1, np.int32)
        return cls(encoding, used, stack.reading(np.searchsorted(used, np.arange(used[-1] + 1)).astype(np.int32)))

    @cached_property
    def plan(self) -> EncodingPlan:
        everything = columns_of(self.encoding)
        require(self.columns[-1] < len(everything), "a column is not in the encoding")
        return EncodingPlan([everything[index] for index in self.columns.tolist()])


@dataclass(frozen=True, eq=False)
class WindowModel:
    """One that was trained on sets of sequences, not on a genome, has no `calibration` and no `baseline`."""

    method: str
    scorer: WindowScorer
    window: int
    step: int
    fragments: FragmentCalibration
    calibration: Calibration | None
    min_score: float
    min_distance: int
    card: Card
    baseline: Baseline | None

    def __post_init__(self) -> None:
        require(self.method in WINDOW_METHODS, "the method is unknown")
        require(SHORTEST_FRAGMENT <= self.window <= LONGEST_WINDOW, "the window is out of range")
        require(1 <= self.step <= self.window, "the step is out of range")
        require((self.calibration is None) == (self.baseline is None), "the calibration or the baseline is missing")
        check_call_defaults(self.min_score, self.min_distance)
