"""The stream of base codes that every source of sequence yields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gpuori.bases import UNKNOWN, Codes
from gpuori.errors import InputError
from gpuori.formats.fasta_kernel import CODE_OF_BYTE

PIECE_SIZE = 1 << 20


@dataclass(frozen=True, eq=False)
class Piece:
    """A stretch of the stream. Records follow each other with one UNKNOWN before each, and may run over many pieces."""

    codes: Codes
    names: list[str] = field(default_factory=list)  # of the records that begin here
    starts: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # their first bases, in `codes`


def record_opening(name: str) -> Piece:
    return Piece(np.array([UNKNOWN], np.uint8), [name], np.array([1]))


def numbered_records(sequences: Sequence[Codes]) -> Piece:
    """Whole records, named 0, 1 and so on."""
    separator = np.array([UNKNOWN], np.uint8)
    codes = np.concatenate([separator[:0], *(part for codes in sequences for part in (separator, codes))])
    lengths = np.array([len(codes) for codes in sequences], np.int64)
    return Piece(codes, [*map(str, range(len(sequences)))], np.cumsum(lengths + 1) - lengths)


def by_record(pieces: Iterable[Piece]) -> Iterator[tuple[str | None, Codes]]:
    """The stream with no separators, cut where records begin. A name comes with a record's first stretch."""
    for piece in pieces:
        ends = [*(piece.starts - 1).tolist(), len(piece.codes)]
        for name, start, end in zip([None, *piece.names], [0, *piece.starts.tolist()], ends, strict=True):
            yield name, piece.codes[start:end]


def whole_records(pieces: Iterable[Piece]) -> Iterator[tuple[str, Codes]]:
    name = None
    parts: list[Codes] = []
    for opened, codes in by_record(pieces):
        if opened is not None:
            if name is not None:
                yield name, np.concatenate(parts)
            name, parts = opened, []
        parts.append(codes)
    if name is not None:
        yield name, np.concatenate(parts)


def encode_bases(bases: str | bytes, name: str, keep_letters: bool = False) -> Codes:
    """Codes of bare sequence, which may hold white space; or its letters, once they are checked."""
    text = bases.encode() if isinstance(bases, str) else bases
    letters = np.frombuffer(text.translate(None, b" \t\r\n"), np.uint8)
    codes: Codes = CODE_OF_BYTE[letters]
    if codes.max(initial=0) > UNKNOWN:
        character = chr(letters[np.argmax(codes > UNKNOWN)])
        raise InputError(f"sequence {name!r}: {character!a} is not a base")
    return letters if keep_letters else codes


def read_sequences(sequences: Mapping[str, str | bytes], letters: bool = False) -> Iterator[Piece]:
    for name, bases in sequences.items():
        if not isinstance(name, str) or name.split() != [name]:
            raise InputError(f"{name!r} cannot name a sequence: a name is one word")
        if not isinstance(bases, str | bytes):
            raise InputError(f"sequence {name!r} is a {type(bases).__name__}; pass str or bytes")
        yield record_opening(name)
        for start in range(0, len(bases), PIECE_SIZE):
            yield Piece(encode_bases(bases[start : start + PIECE_SIZE], name, letters))
