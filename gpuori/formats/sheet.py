"""Sample sheets, as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from gpuori.errors import InputError
from gpuori.formats.source import PathLike, read_all

MAX_SHEET_BYTES = 64 << 20
COLUMNS = ("sample", "path", "species", "model", "method")
_ROWS_ABOVE_HEADER = 50
_END = "\uffff"  # A last row, which an open quote would swallow.
_LOOK_ALIKES = {"sample": ("sample",), "species": ("species", "organism")}


class Row(NamedTuple):
    """A cell that is empty, or whose column is absent, is ""."""

    line: int
    sample: str
    path: str
    species: str
    model: str
    method: str


def read_sheet(path: PathLike) -> list[Row]:
    data = read_all(path, MAX_SHEET_BYTES, "a sample sheet")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save the sheet as 'CSV UTF-8'")
    for delimiter in "\t,;":
        rows = _rows(text, delimiter, path)
        for _, (line, cells) in zip(range(_ROWS_ABOVE_HEADER), rows, strict=False):
            if "path" in (header := [cell.lower().lstrip("# ") for cell in cells]):
                return _read(header, rows, f"{path}, line", line)
    raise InputError(f"{path}: a sample sheet needs a header row with the columns sample, path, and species or model")


def _rows(text: str, delimiter: str, path: PathLike) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(f"{text}\n{_END}", newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise InputError(f"{path}: a quote is never closed, so the cells do not fit the header")
            elif any(stripped):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def _read(header: list[str], rows: Iterator[tuple[int, list[str]]], where: str, header_line: int) -> list[Row]:
    for name in COLUMNS:
        if header.count(name) > 1:
            raise InputError(f"{where} {header_line}: there are two columns named {name}")
    for name, words in _LOOK_ALIKES.items():
        if name not in header and (alike := [title for title in header if any(word in title for word in words)]):
            raise InputError(f"{where} {header_line}: there is no column {name}; if {alike[0]!r} is meant, name it so")
    found = []
    for line, cells in rows:
        if cells[0].startswith("#") and not any(cells[1:]):
            continue
        by_name = dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]) or any("\n" in cell for name, cell in by_name.items() if name in COLUMNS):
            raise InputError(f"{where} {line}: the cells do not fit the header; is a quote or a separator astray?")
        row = Row(line, *(by_name.get(name, "") for name in COLUMNS))
        if not row.path:
            raise InputError(f"{where} {line}: the path is empty")
        if row.species and row.model:
            raise InputError(f"{where} {line}: give a species or a model, not both")
        found.append(row)
    if not found:
        raise InputError(f"{where} {header_line}: there is no sample under the header")
    return found
