"""One way in for every kind of genome: a file, a pipe or sequences in memory, whole or a region of it."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias

from gpuori.errors import InputError, OutputError, sample_of
from gpuori.formats.fasta import FastaReader
from gpuori.formats.pieces import PIECE_SIZE, Piece, read_sequences
from gpuori.formats.region import Region, filter_stream
from gpuori.formats.source import PathLike, is_file, label_of, open_source

Sequences: TypeAlias = PathLike | Mapping[str, str] | Mapping[str, bytes]


def as_names(names: Collection[str]) -> set[str]:
    """A bare string is one name."""
    return {names} if isinstance(names, str) else set(names)


def named(sequences: Sequences | Iterable[str]) -> Sequences:
    """The sequences of a plain list are named by their place in it."""
    if isinstance(sequences, str | os.PathLike | Mapping):
        return sequences
    return {str(index): bases for index, bases in enumerate(sequences)}


class _Copy(os.PathLike[str]):
    """A temporary copy of a pipe, which messages still call by the pipe's name."""

    def __init__(self, path: str, label: str) -> None:
        self._path, self._label = path, label

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return self._label


@contextmanager
def rereadable(genome: Sequences) -> Iterator[Sequences]:
    """The genome itself or, if it comes through a pipe, a temporary copy of it."""
    if isinstance(genome, Mapping) or is_file(genome):
        yield genome
        return
    with open_source(genome) as source, tempfile.NamedTemporaryFile(prefix="gpuori-") as copy:
        while block := source.read_some(PIECE_SIZE):
            try:
                copy.write(block)
                copy.flush()
            except OSError as error:
                raise OutputError(f"cannot keep a copy of {source.label} in {copy.name}: {error.strerror}") from error
        yield _Copy(copy.name, source.label)


class GenomeReader:
    """Iterate for pieces. With a region they make one record, which begins `offset` bases into the real one."""

    def __init__(
        self, genome: Sequences, region: Region | None = None, margin: int = 0, expected: Collection[str] = ()
    ) -> None:
        """It is an error if the genome lacks a record that is `expected`."""
        self._expected = expected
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
            size = os.path.getsize(self._genome) if is_file(self._genome) else 0
        return min(size, self._region.end - self._region.start) if self._region else size

    def __iter__(self) -> Iterator[Piece]:
        if self._region is None:
            return self._checked()
        if not isinstance(self._genome, Mapping):
            from gpuori.formats import indexed  # pyfaidx is slow to import.

            index = indexed.find_index(self._genome)
            if index and (not self._expected or set(self._expected) <= indexed.record_names(self._genome, index)):
                return indexed.read_region(self._genome, index, self._region, self._margin)
        return filter_stream(self._checked(), self._region, self._margin, self.label)

    def _checked(self) -> Iterator[Piece]:
        unseen = set(self._expected)
        for piece in self._stream():
            if unseen:
                unseen.difference_update(piece.names)
            yield piece
        if unseen:
            raise InputError(f"{self.label} has no record named {sample_of(sorted(unseen))}")

    def _stream(self) -> Iterator[Piece]:
        if isinstance(self._genome, Mapping):
            yield from read_sequences(self._genome)
            return
        with open_source(self._genome) as source:
            for piece in FastaReader(source):
                self.fraction_read = source.fraction_read
                yield piece
