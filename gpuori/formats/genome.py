"""One way in for every kind of genome: a file, a pipe or sequences in memory, whole or a region of it."""

import os
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from gpuori.formats.fasta import FastaReader
from gpuori.formats.pieces import Piece, read_sequences
from gpuori.formats.region import Region, filter_stream
from gpuori.formats.source import STANDARD_STREAM, PathLike, label_of, open_source

Sequences: TypeAlias = PathLike | Mapping[str, str] | Mapping[str, bytes]


class GenomeReader:
    """Iterate for pieces. With a region they make one record, which begins `offset` bases into the real one."""

    def __init__(self, genome: Sequences, region: Region | None = None, margin: int = 0) -> None:
        self._genome = genome
        self._region = region
        self._margin = margin
        self.offset = region.widened(margin).start if region else 0
        self.label = "the input" if isinstance(genome, Mapping) else label_of(genome)
        self.fraction_read: float | None = None

    @property
    def size_hint(self) -> int:
        """About how many bases there are to scan, before any is read; 0 for a pipe."""
        if isinstance(self._genome, Mapping):
            size = sum(map(len, self._genome.values()))
        else:
            is_file = os.fspath(self._genome) != STANDARD_STREAM and os.path.isfile(self._genome)
            size = os.path.getsize(self._genome) if is_file else 0
        return min(size, self._region.end - self._region.start) if self._region else size

    def __iter__(self) -> Iterator[Piece]:
        if self._region is None:
            return self._stream()
        if not isinstance(self._genome, Mapping):
            from gpuori.formats import indexed  # pyfaidx is slow to import.

            if index := indexed.find_index(self._genome):
                return indexed.read_region(self._genome, index, self._region, self._margin)
        return filter_stream(self._stream(), self._region, self._margin, self.label)

    def _stream(self) -> Iterator[Piece]:
        if isinstance(self._genome, Mapping):
            yield from read_sequences(self._genome)
            return
        with open_source(self._genome) as source:
            for piece in FastaReader(source):
                self.fraction_read = source.fraction_read
                yield piece
