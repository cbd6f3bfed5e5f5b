"""One way in for every kind of genome: a file, a pipe or sequences in memory, whole or a region of it."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias

from gpuori.errors import InputError, OutputError, sample_of
from gpuori.formats.fasta import FastaReader
from gpuori.formats.pieces import PIECE_SIZE, Piece, read_sequences
from gpuori.formats.region import Region, filter_stream
from gpuori.formats.source import PathLike, Source, is_file, label_of, open_source

if TYPE_CHECKING:
    from gpuori.formats.genbank import Entry

Sequences: TypeAlias = PathLike | Mapping[str, str] | Mapping[str, bytes]


def as_names(names: Collection[str]) -> set[str]:
    """A bare string is one name."""
    return {names} if isinstance(names, str) else set(names)


def named(sequences: Sequences | Iterable[str]) -> Sequences:
    """The sequences of a plain list are named by their place in it."""
    if isinstance(sequences, str | os.PathLike | Mapping):
        return sequences
    return {str(index): bases for index, bases in enumerate(sequences)}


class LabelledFile(os.PathLike[str]):
    """A temporary copy of a pipe or an upload, which messages call by another name."""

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
        yield LabelledFile(copy.name, source.label)


class CircleNames:
    """The records that are circles: all, or those that the user or a GenBank file names."""

    def __init__(self, which: bool | Collection[str]) -> None:
        self.all = which is True
        self.names = as_names(() if isinstance(which, bool) else which)

    def __contains__(self, name: object) -> bool:
        return self.all or name in self.names

    def __bool__(self) -> bool:
        return self.all or bool(self.names)


class GenomeReader:
    """Iterate for pieces. With a region they make one record, which begins `offset` bases into the real one.

    `offset`, `circles` and `entries` are settled once the first piece has come.
    """

    def __init__(
        self,
        genome: Sequences,
        region: Region | None = None,
        margin: int = 0,
        circular: bool | Collection[str] = False,
        letters: bool = False,
        unique: bool = True,
    ) -> None:
        """It is an error if the genome lacks a record that is named as `circular`. With `letters`, and no region, the
        pieces hold the bases as the input spells them, in place of their codes. Names need be `unique` only
        where a result is found by them."""
        self._genome = genome
        self._region = region
        self._margin = margin
        self._letters, self._unique = letters, unique
        self.circles = CircleNames(circular)
        self.entries: dict[str, Entry] = {}  # of a GenBank file
        self.offset = 0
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
        return self._checked() if self._region is None else self._of_region(self._region)

    def _of_region(self, region: Region) -> Iterator[Piece]:
        if not isinstance(self._genome, Mapping):
            from gpuori.formats import indexed  # pyfaidx is slow to import.

            index, expected = indexed.find_index(self._genome), self.circles.names
            if index and (not expected or expected <= indexed.record_names(self._genome, index)):
                yield from indexed.read_region(self._genome, index, self._to_read(region), self._margin)
                return
        pieces = started(self._checked())
        yield from filter_stream(pieces, self._to_read(region), self._margin, self.label)

    def _to_read(self, region: Region) -> Region:
        """On a circle, a region's context may lie at the record's other end."""
        region = Region(region.name) if region.name in self.circles else region
        self.offset = region.widened(self._margin).start
        return region

    def _checked(self) -> Iterator[Piece]:
        unseen = set(self.circles.names)
        for piece in self._stream():
            if unseen:
                unseen.difference_update(piece.names)
            yield piece
        if unseen:
            raise InputError(f"{self.label} has no record named {sample_of(sorted(unseen))}")

    def _stream(self) -> Iterator[Piece]:
        if isinstance(self._genome, Mapping):
            yield from read_sequences(self._genome, self._letters)
            return
        with open_source(self._genome) as source:
            if source.opens_with(b"LOCUS"):
                yield from self._of_genbank(source)
                return
            for piece in FastaReader(source, letters=self._letters, unique=self._unique):
                self.fraction_read = source.fraction_read
                yield piece

    def _of_genbank(self, source: Source) -> Iterator[Piece]:
        from gpuori.formats.genbank import read_entries

        self.entries = {entry.name: entry for entry in read_entries(source)}
        self.circles.names |= {name for name, entry in self.entries.items() if entry.circular}
        try:
            yield from read_sequences({name: entry.bases for name, entry in self.entries.items()}, self._letters)
        except InputError as error:
            raise InputError(f"{self.label}: {error}") from error


def started(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """The same pieces, with the first one read now."""
    rest = iter(pieces)
    return chain(list(islice(rest, 1)), rest)
