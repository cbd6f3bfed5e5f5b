"""Streaming FASTA as pieces of base codes, and saying what is wrong with a file that is not DNA in FASTA."""

import codecs
from collections.abc import Iterator

import numpy as np

from gpuori.errors import InputError
from gpuori.formats import fasta_kernel
from gpuori.formats.pieces import PIECE_SIZE, Piece
from gpuori.formats.source import Source

_OTHER_FORMATS = {b"@": "FASTQ", b"ID   ": "EMBL", b"##gff": "GFF", b"<": "HTML", b"{\\rtf": "RTF"}
_AMINO_ACIDS_ONLY = b"EFILPQ"


class FastaReader:
    """Iterate once for the pieces of a FASTA source. Memory is one piece and the names seen so far."""

    def __init__(
        self, source: Source, piece_size: int = PIECE_SIZE, letters: bool = False, unique: bool = True
    ) -> None:
        self._unique = unique
        self._letters = letters
        self._source = source
        self._piece_size = piece_size
        self._state = fasta_kernel.initial_state()
        self._seen: set[str] = set()

    @property
    def line(self) -> int:
        return int(self._state[fasta_kernel.LINE])

    def __iter__(self) -> Iterator[Piece]:
        room = self._piece_size + fasta_kernel.MAX_NAME_BYTES + 3
        starts, name_bytes = np.empty(room // 2, np.int64), np.empty(room, np.uint8)
        unread = b""
        for block in self._blocks():
            text = unread + block
            codes = np.empty(len(text), np.uint8)
            fault, read, written, records, named = fasta_kernel.decode(
                np.frombuffer(text, np.uint8), self._state, codes, starts, name_bytes, self._letters
            )
            if fault:
                raise self._error(fault, text, read)
            unread = text[read:]
            words = name_bytes[:named].tobytes().decode(errors="surrogateescape").split("\n")[:-1]
            if any(word.isspace() for word in words):  # The kernel knows no no-break spaces.
                raise InputError(f"{self._source.label}: a header has no name after '>', only a no-break space")
            names = [word.split()[0] for word in words]
            self._refuse_repeats(names)
            yield Piece(codes[:written], names, starts[:records].copy())
        if not self._seen:
            raise InputError(f"{self._source.label}: the file is empty")

    def _blocks(self) -> Iterator[bytes]:
        while block := self._source.read_some(self._piece_size):
            yield block
        yield b"\n\n"  # Completes a last line, and whatever the kernel was waiting to see the end of.

    def _refuse_repeats(self, names: list[str]) -> None:
        for name in names:
            if self._unique and name in self._seen:
                raise InputError(f"{self._source.label}: two records are named {name!r}; names must be unique")
            self._seen.add(name)

    def _error(self, fault: int, text: bytes, at: int) -> InputError:
        if fault == fasta_kernel.NO_NAME:
            cause = "a header has no name after '>'"
        elif fault == fasta_kernel.LONG_NAME:
            cause = f"a record's name is over the limit of {fasta_kernel.MAX_NAME_BYTES} bytes"
        elif text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b">\0", b"\0>")):
            cause = "this is UTF-16 text; save it as UTF-8 or ASCII"
        elif b"\0" in text[at : at + 4096]:
            cause = "this is binary data, not FASTA"
        elif self._state[fasta_kernel.MODE] == fasta_kernel.BEFORE_RECORDS:
            cause = _why_no_header(text[at:])
        else:
            cause = _why_no_base(text[at : at + 4])
        return InputError(f"{self._source.label}, line {self.line}: {cause}")


def _why_no_header(text: bytes) -> str:
    for opening, name in _OTHER_FORMATS.items():
        if text.startswith(opening):
            return f"this looks like {name}, not FASTA or GenBank"
    return "FASTA must begin with a header line such as '>name'"


def _why_no_base(text: bytes) -> str:
    cause = f"{text.decode(errors='replace')[0]!r} is not a base"
    if text[:1].upper() in _AMINO_ACIDS_ONLY:
        return f"{cause}; this looks like protein, not DNA"
    if text.startswith(b">"):
        return f"{cause}; a header must begin a line (were files joined that lack a final newline?)"
    if text.startswith(b"-"):
        return f"{cause}; remove alignment gaps first"
    return cause
