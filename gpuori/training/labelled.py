"""A genome in memory, with its known origins."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Batch
from gpuori.bases import LETTERS, Codes
from gpuori.errors import InputError, sample_of
from gpuori.formats.bed import Interval, read_intervals
from gpuori.formats.genome import GenomeReader, Sequences, as_names
from gpuori.formats.intervals import check_fit
from gpuori.formats.pieces import Piece
from gpuori.formats.source import PathLike, label_of
from gpuori.scanning.batching import as_one_batch

MAX_BASES = 500_000_000

Intervals: TypeAlias = PathLike | Iterable[tuple[str, int, int]]
Spans = NDArray[np.int64]  # [interval, (start, end)] as indices into a batch's codes


@dataclass(frozen=True, eq=False)
class LabelledGenome:
    records: dict[str, Codes]
    origins: list[Interval]
    ignored: list[Interval]

    def only(self, names: Collection[str]) -> "LabelledGenome":
        kept = set(names)
        return LabelledGenome(
            {name: codes for name, codes in self.records.items() if name in kept},
            [origin for origin in self.origins if origin.chrom in kept],
            [interval for interval in self.ignored if interval.chrom in kept],
        )

    def letters(self) -> dict[str, bytes]:
        return {name: LETTERS[codes].tobytes() for name, codes in self.records.items()}

    @property
    def bases(self) -> int:
        return sum(map(len, self.records.values()))

    @cached_property
    def batch(self) -> Batch:
        """The whole genome as one batch."""
        return as_one_batch(GenomeReader(self.letters()))

    def spans(self, intervals: Sequence[Interval], padding: int | NDArray[np.int64] = 0) -> Spans:
        """Padded on both sides, but not past the record's ends."""
        number = {name: index for index, name in enumerate(self.batch.names)}
        records = np.array([number[interval.chrom] for interval in intervals], np.intp)
        first, last = self.batch.starts[records], self.batch.ends[records]
        starts, ends = np.array([interval[1:] for interval in intervals], np.int64).reshape(-1, 2).T + first
        return np.column_stack([np.maximum(starts - padding, first), np.minimum(ends + padding, last)])


def as_intervals(intervals: Intervals | None, role: str) -> tuple[list[Interval], str]:
    """Distinct and sorted, with what to call them in a message."""
    if isinstance(intervals, str | os.PathLike):
        return read_intervals(intervals), label_of(intervals)
    given = sorted(
        {Interval(chrom, int(start), int(end)) for chrom, start, end in (() if intervals is None else intervals)}
    )
    for interval in given:
        if not 0 <= interval.start < interval.end:
            raise InputError(f"{role}: {tuple(interval)} is not an interval")
    return given, role


def read_labelled(
    genome: Sequences, origins: Intervals, ignore: Intervals | None = None, exclude: Collection[str] = ()
) -> LabelledGenome:
    known, known_label = as_intervals(origins, "the list of origins")
    ignored, ignored_label = as_intervals(ignore, "the list to ignore")
    if not known:
        raise InputError(f"{known_label} has no intervals")
    batch = as_one_batch(_within_limit(GenomeReader(genome)))
    records = {name: batch.codes[a:b] for name, a, b in zip(batch.names, batch.starts, batch.ends, strict=True)}
    lengths = {name: len(codes) for name, codes in records.items()}
    check_fit(known, lengths, known_label)
    check_fit(ignored, lengths, ignored_label)
    exclude = as_names(exclude)
    if strangers := [name for name in exclude if name not in records]:
        raise InputError(f"cannot exclude {sample_of(strangers)}: the genome has {sample_of(records)}")
    return LabelledGenome(records, known, ignored).only(records.keys() - exclude)


def _within_limit(pieces: Iterable[Piece]) -> Iterator[Piece]:
    bases = 0
    for piece in pieces:
        bases += len(piece.codes) - len(piece.names)
        if bases > MAX_BASES:
            raise InputError(f"the genome is over the limit of {MAX_BASES:,} bases for training and cross-validation")
        yield piece
