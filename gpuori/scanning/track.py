"""Gathering a scan's sites into a score track."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gpuori.errors import UsageError
from gpuori.formats.track import Track

MAX_BIN = 1_000_000

Indices = NDArray[np.int64]
Values = NDArray[np.float32]


def _best_of_each(records: Indices, bins: Indices, values: Values) -> tuple[Indices, Indices, Values]:
    order = np.lexsort((-values, bins, records))
    first = order[(np.diff(records[order], prepend=-1) != 0) | (np.diff(bins[order], prepend=-1) != 0)]
    return records[first], bins[first], values[first]


class TrackBuilder:
    def __init__(self, size: int) -> None:
        if not 1 <= size <= MAX_BIN:
            raise UsageError(f"a track's bins must be from 1 to {MAX_BIN:,} bp, not {size}")
        self._size = size
        self._parts: list[tuple[list[str], Indices, Indices, Values]] = []

    def add(self, names: list[str], records: Indices, positions: Indices, probabilities: NDArray[np.float64]) -> None:
        """From any thread, in any order."""
        self._parts.append((names, *_best_of_each(records, positions // self._size, probabilities.astype(np.float32))))

    def finish(self, lengths: Mapping[str, int]) -> Track:
        number = {name: index for index, name in enumerate(lengths)}
        parts = [(np.array([number[name] for name in names])[records], *rest) for names, records, *rest in self._parts]
        empty = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32)
        return Track(lengths, self._size, *_best_of_each(*map(np.concatenate, zip(empty, *parts, strict=True))))
