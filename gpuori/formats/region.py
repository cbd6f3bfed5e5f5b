"""Regions in samtools' notation, and cutting one out of a stream of pieces."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from gpuori.errors import InputError, UsageError, sample_of
from gpuori.formats.pieces import Piece, record_opening

_NOTATION = re.compile(r"(?:\{(?P<quoted>.+)\}|(?P<name>.+?))(?::(?P<start>\d[\d,]*)(?:-(?P<end>\d[\d,]*)?)?)?")


@dataclass(frozen=True)
class Region:
    """Zero-based and half-open. `end` may lie past the record's end."""

    name: str
    start: int = 0
    end: int = sys.maxsize

    @classmethod
    def parse(cls, text: str) -> Self:
        """NAME, NAME:START or NAME:START-END, 1-based and inclusive. {NAME} quotes a name that ends like a range."""
        match = _NOTATION.fullmatch(text.strip())
        if not match:
            raise UsageError("the region is empty; write it as NAME:START-END")
        start = int(match["start"].replace(",", "")) if match["start"] else 1
        end = int(match["end"].replace(",", "")) if match["end"] else sys.maxsize
        if not 1 <= start <= end:
            raise UsageError(f"region {text!r}: START counts from 1 and cannot lie after END")
        return cls(match["quoted"] or match["name"], start - 1, end)

    def widened(self, margin: int) -> "Region":
        return Region(self.name, max(self.start - margin, 0), self.end + margin)

    def missing_from(self, label: str, names: Iterable[str]) -> InputError:
        return InputError(
            f"{label} has no record named {self.name!r} (a region is NAME:START-END); it has {sample_of(names)}"
        )

    def check_start(self, length: int) -> None:
        if self.start and self.start >= length:
            raise InputError(f"the region starts at {self.start + 1:,}, but {self.name!r} has {length:,} bases")


def filter_stream(pieces: Iterable[Piece], region: Region, margin: int, label: str) -> Iterator[Piece]:
    """The region and its margins as one record. The stream is read to its end, so that any damage is still found."""
    wanted = region.widened(margin)
    first_names: list[str] = []
    found = inside = False
    length = 0
    for piece in pieces:
        first_names = (first_names + piece.names)[:10]
        start = following = 0
        if region.name in piece.names:
            following = piece.names.index(region.name) + 1
            start = int(piece.starts[following - 1])
            found = inside = True
            yield record_opening(region.name)
        if inside:
            inside = following == len(piece.names)
            codes = piece.codes[start:] if inside else piece.codes[start : piece.starts[following] - 1]
            yield Piece(codes[max(wanted.start - length, 0) : max(wanted.end - length, 0)])
            length += len(codes)
    if not found:
        raise region.missing_from(label, first_names)
    region.check_start(length)
