"""Which stretches of a batch are encoded: a grid of sliding windows, or whole records."""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Batch
from gpuori.errors import UsageError

MAX_WINDOW = 1_000_000
MAX_STEP = 1_000_000_000


class Windows(NamedTuple):
    records: NDArray[np.int64]  # index into the batch's records
    starts: NDArray[np.int64]  # span in the batch's codes
    ends: NDArray[np.int64]

    def part(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Windows":
        return Windows(self.records[rows], self.starts[rows], self.ends[rows])

    def joined(self, other: "Windows") -> "Windows":
        """In order of start."""
        both = Windows(*map(np.concatenate, zip(self, other, strict=True)))
        return both.part(np.argsort(both.starts))


@dataclass(frozen=True)
class Grid:
    """Windows start at each record's first base and every `step` after it, for as long as they fit.

    On an unrolled circle the grid starts anew with each turn, so that every turn has the same windows.
    """

    window: int
    step: int

    def __post_init__(self) -> None:
        if not (isinstance(self.window, Integral) and isinstance(self.step, Integral)):
            raise UsageError("the window and the step must be whole numbers")
        if not 1 <= self.window <= MAX_WINDOW:
            raise UsageError(f"the window must be from 1 to {MAX_WINDOW:,} bp, not {self.window}")
        if not 1 <= self.step <= MAX_STEP:
            raise UsageError(f"the step must be from 1 to {MAX_STEP:,} bp, not {self.step}")

    def windows(self, batch: Batch) -> Windows:
        """Those that start in the batch's own stretch. Its margin must be at least a window."""
        firsts = np.maximum(batch.starts, batch.owned.start) + batch.offsets
        stops = np.minimum(batch.ends - self.window + 1, batch.owned.stop) + batch.offsets
        turns = batch.turns
        per_turn = -(-turns // self.step)
        low, high = (at // turns * per_turn - (-(at % turns) // self.step) for at in (firsts, stops))
        counts = np.maximum(high - low, 0)
        records = np.repeat(np.arange(len(counts)), counts)
        numbers = (low - np.cumsum(counts) + counts)[records] + np.arange(len(records))
        if batch.circles.any():
            turn, numbers = np.divmod(numbers, per_turn[records])
            starts = turn * turns[records] + numbers * self.step - batch.offsets[records]
        else:
            starts = numbers * self.step - batch.offsets[records]
        return Windows(records, starts, starts + self.window)


def record_parts(batch: Batch) -> tuple[Windows, NDArray[np.bool_]]:
    """The records that reach into the batch's own stretch, each from where it enters; and which of them are final.

    A record belongs to the batches from the one that owns the separator before it to the one that owns its last code.
    """
    records = np.flatnonzero((batch.starts - 1 < batch.owned.stop) & (batch.ends - 1 >= batch.owned.start))
    ends = batch.ends[records]
    return Windows(records, np.maximum(batch.starts[records], batch.owned.start), ends), ends <= batch.owned.stop
