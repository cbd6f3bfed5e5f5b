"""BED files: calls out, intervals in."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import BinaryIO, Literal, NamedTuple

from gpuori.errors import InputError
from gpuori.formats.source import PathLike, label_of, read_all

MAX_BED_BYTES = 256 << 20

_COORDINATE = re.compile(r"[0-9]{1,18}")


class Interval(NamedTuple):
    chrom: str
    start: int
    end: int


class Call(NamedTuple):
    """One predicted origin. Coordinates are 0-based and half-open, as in BED.

    On a circular record, `circle` is its length, and a call across the junction runs below 0 or past that length.
    """

    chrom: str
    start: int
    end: int
    probability: float
    strand: Literal["+", "-", "."]
    core_start: int
    core_end: int
    circle: int = 0
    known: str = ""  # The known origin that it falls on, where a list of them was given.

    @property
    def position(self) -> int:
        """The middle of the core: where the call stands."""
        return (self.core_start + self.core_end) // 2

    @property
    def coordinate_name(self) -> str:
        return f"ori_{self.chrom}_{self.position + 1}"

    @property
    def name(self) -> str:
        return self.known or self.coordinate_name

    def parts(self, start: int, end: int) -> list[Interval]:
        """A span as intervals of the record, in the order of its bases: one, or one on each side of a junction."""
        shifts = (self.circle, 0, -self.circle) if self.circle else (0,)
        parts = (Interval(self.chrom, max(start + shift, 0), min(end + shift, self.circle or end)) for shift in shifts)
        return [part for part in parts if part.start < part.end]

    def bed_rows(self) -> Iterator[tuple[str, int, int, str, int, str, int, int]]:
        """One row, or one for each side of a circle's junction. A side without the core has an empty thick part."""
        for chrom, start, end in sorted(self.parts(self.start, self.end)):
            shift = -self.circle if start < self.start else self.circle if end > self.end else 0
            thick_start, thick_end = (min(max(at + shift, start), end) for at in (self.core_start, self.core_end))
            yield chrom, start, end, self.name, round(1000 * self.probability), self.strand, thick_start, thick_end


def write_calls(calls: Iterable[Call], stream: BinaryIO) -> None:
    for (_, circle), group in groupby(calls, lambda call: (call.chrom, call.circle)):
        rows = (row for call in group for row in call.bed_rows())
        for row in sorted(rows) if circle else rows:
            stream.write(("\t".join(map(str, row)) + "\n").encode(errors="surrogateescape"))


def read_intervals(path: PathLike) -> list[Interval]:
    """The distinct intervals of a BED file, sorted, so that the order of its rows changes nothing."""
    return sorted({interval for _, interval, _ in _rows(path)})


def read_names(path: PathLike) -> dict[Interval, str]:
    """The same, each with its name: the fourth column, or else its place."""
    names: dict[Interval, str] = {}
    for _, interval, extra in sorted(_rows(path), key=lambda row: row[1:]):
        if interval not in names:
            given = " ".join(extra[0].split()) if extra else ""
            names[interval] = (
                given if given not in ("", ".") else f"{interval.chrom}:{interval.start + 1}-{interval.end}"
            )
    if not names:
        raise InputError(f"{label_of(path)} has no intervals")
    return names


def read_calls(path: PathLike) -> list[Call]:
    """Calls from any tool. Rows with no score rank equally, and one with no thick part stands at its middle."""
    calls: dict[object, Call] = {}
    rows = list(_rows(path))
    halves = {(interval.chrom, *extra[:3]) for _, interval, extra in rows if _is_half(interval, extra)}
    for where, (chrom, start, end), extra in rows:
        score = _score(extra[1], where) if len(extra) > 1 and extra[1] != "." else 0.0
        thick = [int(text) for text in extra[3:5] if _COORDINATE.fullmatch(text)]
        has_core = len(thick) == 2 and start <= thick[0] < thick[1] <= end
        # The two rows of a call across a circle's junction are one call, whatever their order.
        key = (chrom, *extra[:3]) if (chrom, *extra[:3]) in halves else where
        if has_core or key not in calls:
            core_start, core_end = thick if has_core else (start, end)
            calls[key] = Call(chrom, start, end, score / 1000, ".", core_start, core_end)
    return list(calls.values())


def _is_half(interval: Interval, extra: list[str]) -> bool:
    """Whether a row may be part of a call across a junction: it has gpuori's name, or a known one and starts at 0."""
    if extra and re.fullmatch(rf"ori_{re.escape(interval.chrom)}_\d+", extra[0]):
        return True
    return interval.start == 0 and len(extra) == 5 and extra[0] != "."


def _score(text: str, where: str) -> float:
    try:
        score = float(text)
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"{where}: the score {text!r} is not a number")
    return score


def _rows(path: PathLike) -> Iterator[tuple[str, Interval, list[str]]]:
    """Each data row's place in the file, its interval and its further columns."""
    text = read_all(path, MAX_BED_BYTES, "a BED file").decode("utf-8-sig", errors="surrogateescape")
    if "\0" in text:
        raise InputError(f"{label_of(path)}: this is UTF-16 or binary data; save it as plain, tab-separated text")
    header_allowed = True
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        words = line.split()
        if not words or words[0].startswith("#") or words[0] in ("track", "browser"):
            continue
        # Where tabs divide the columns, a name may hold spaces or be empty.
        fields = [field.strip() for field in line.strip().split("\t")]
        if len(fields) < 3 or " " in "".join(fields[:3]):
            fields = words
        where = f"{label_of(path)}, line {number}"
        if len(fields) >= 3 and all(map(_COORDINATE.fullmatch, fields[1:3])):
            interval = Interval(fields[0], int(fields[1]), int(fields[2]))
            if interval.start >= interval.end:
                raise InputError(f"{where}: the end ({interval.end}) must lie after the start ({interval.start})")
            yield where, interval, fields[3:]
        elif not (header_allowed and len(fields) >= 3 and not re.search(r"\d", fields[1] + fields[2])):
            raise InputError(
                f"{where}: expected a name, then start and end as whole numbers, between tabs or spaces; "
                f"found {line[:60]!r}"
            )
        header_allowed = False
