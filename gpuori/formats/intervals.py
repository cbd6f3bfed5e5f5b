"""Intervals from a BED file, against positions and against a genome."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from gpuori.errors import InputError, sample_of
from gpuori.formats.bed import Interval

LEAST_TOLERANCE = 250


def default_tolerance(origins: Sequence[Interval]) -> int:
    """Origins that were mapped coarsely are matched coarsely: half their median length, and at least 250 bp."""
    return max(LEAST_TOLERANCE, int(np.median([origin.end - origin.start for origin in origins])) // 2)


class Neighbourhoods:
    """Finds the intervals that lie within a tolerance of a position."""

    def __init__(self, intervals: Iterable[Interval], tolerance: int) -> None:
        self._tolerance = tolerance
        self._by_chrom: dict[str, list[Interval]] = defaultdict(list)
        self._longest = 0
        for interval in sorted(intervals):
            self._by_chrom[interval.chrom].append(interval)
            self._longest = max(self._longest, interval.end - interval.start)

    def near(self, chrom: str, position: int) -> list[Interval]:
        intervals = self._by_chrom.get(chrom, [])
        first = bisect_left(intervals, position - self._tolerance - self._longest, key=lambda one: one.start)
        last = bisect_right(intervals, position + self._tolerance, key=lambda one: one.start)
        return [interval for interval in intervals[first:last] if position < interval.end + self._tolerance]


def check_names(names: Iterable[str], label: str, genome: Collection[str]) -> None:
    if strangers := dict.fromkeys(name for name in names if name not in genome):
        raise InputError(
            f"{label} names sequences that the genome lacks: {sample_of(strangers)}. The genome has {sample_of(genome)}"
        )


def check_shared_names(these: Iterable[str], label: str, those: Iterable[str], other_label: str) -> None:
    names, other_names = dict.fromkeys(these), dict.fromkeys(those)
    if names and other_names and names.keys().isdisjoint(other_names):
        raise InputError(
            f"no sequence name is shared: {label} has {sample_of(names)}; {other_label} has {sample_of(other_names)}"
        )


def check_fit(intervals: Iterable[Interval], lengths: Mapping[str, int], label: str) -> None:
    """Refuse intervals that cannot be from the genome with these record lengths."""
    intervals = list(intervals)
    check_names((interval.chrom for interval in intervals), label, lengths)
    for chrom, start, end in intervals:
        if end > lengths[chrom]:
            raise InputError(
                f"{label}: {chrom}:{start}-{end} ends past the {lengths[chrom]:,} bases of {chrom!r}; "
                f"is it from another assembly? The genome has {sample_of(lengths)}"
            )
