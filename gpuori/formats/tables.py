"""Streaming a matrix, with each row's record and coordinates, to TSV, .npy or Parquet."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuori.errors import OutputError, UsageError, needing
from gpuori.formats.decimal_kernel import LONGEST, write_row
from gpuori.formats.endings import ending_of
from gpuori.formats.output import is_stream, open_output, open_outputs
from gpuori.formats.source import STANDARD_STREAM, PathLike

ROW_LABELS = ("record", "start", "end")

_BREAKS = str.maketrans("\t\r\n", "   ")
_ROW_GROUP_BYTES = 128 << 20
# Parquet keeps an entry for each column of each row group in memory until the file is closed.
MAX_PARQUET_CHUNKS = 250_000


class Block(NamedTuple):
    """Consecutive rows. Coordinates are 0-based and half-open."""

    records: list[str]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    values: NDArray[np.float32]  # [row, column]


Writer = Callable[[Iterable[Block], PathLike, list[str], int, list[PathLike]], None]


def choose_writer(path: PathLike) -> Writer:
    """By extension. The writer takes the blocks, the path, the columns' names, the number of rows, and the inputs."""
    name = os.fspath(path).lower()
    if name.endswith(".npy"):
        return _write_npy
    if name.endswith(".parquet"):
        return _write_parquet
    if name == STANDARD_STREAM or ending_of(name)[0] in ("tsv", "txt") or is_stream(path):
        return _write_tsv
    raise UsageError(f"cannot tell the format of {path}: end its name in .tsv, .tsv.gz, .npy or .parquet")


def text_cell(text: str) -> str:
    """A spreadsheet would run a cell that opens like a formula, and a quote would swallow the cells after it."""
    text = text.translate(_BREAKS)
    text = f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


def readable(name: str) -> str:
    """For formats that hold only Unicode: a name's bytes that are not UTF-8 are spelt out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _labels(block: Block) -> list[bytes]:
    cells = {name: text_cell(name).encode(errors="surrogateescape") for name in set(block.records)}
    rows = zip(block.records, block.starts.tolist(), block.ends.tolist(), strict=True)
    return [b"%b\t%d\t%d" % (cells[name], start, end) for name, start, end in rows]


def text_line(name: str, *cells: object) -> bytes:
    """A row of a TSV file. Its first cell is a user's text."""
    return "\t".join([text_cell(name), *map(str, cells)]).encode(errors="surrogateescape") + b"\n"


def _require_room(path: PathLike, size: float) -> None:
    free = shutil.disk_usage(Path(path).resolve().parent).free
    if size > free:
        raise OutputError(
            f"{path} would take about {size / 1e9:,.2f} GB, and its disk has {free / 1e9:,.2f} GB free; "
            "use a larger step or fewer columns"
        )


def _room_check(stream: BinaryIO, path: PathLike, rows: int) -> Callable[[int], None]:
    """For formats whose size depends on the values. Returns a function to tell of the rows that were just written.

    The first megabyte gives the size of the whole, so a refusal comes before any real work is done.
    """
    written = 0
    decided = os.fspath(path) == STANDARD_STREAM or not stat.S_ISREG(os.fstat(stream.fileno()).st_mode)

    def wrote(count: int) -> None:
        nonlocal written, decided
        written += count
        if not decided and (size := os.fstat(stream.fileno()).st_size) > 1 << 20:
            decided = True
            _require_room(path, size * (rows / written - 1))

    return wrote


def _write_tsv(blocks: Iterable[Block], path: PathLike, columns: list[str], rows: int, inputs: list[PathLike]) -> None:
    text = np.empty(LONGEST * len(columns), np.uint8)
    with open_output(path, inputs) as stream:
        wrote = _room_check(stream, path, rows)
        stream.write(text_line(*ROW_LABELS, *columns))
        for block in blocks:
            labelled = zip(_labels(block), block.values, strict=True)
            stream.write(
                b"".join(b"%b%b\n" % (label, text[: write_row(row, text)].tobytes()) for label, row in labelled)
            )
            wrote(len(block.records))


def _write_npy(blocks: Iterable[Block], path: PathLike, columns: list[str], rows: int, inputs: list[PathLike]) -> None:
    """A plain matrix, which any NumPy can map into memory. Its labels go in two files beside it."""
    stem = os.fspath(path)[: -len(".npy")]
    with open_outputs([path, f"{stem}.columns.txt", f"{stem}.rows.tsv"], inputs) as (matrix, names, labels):
        _require_room(path, rows * (4 * len(columns) + 30))
        names.write("".join(f"{name}\n" for name in columns).encode())
        labels.write(text_line(*ROW_LABELS))
        header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": (rows, len(columns))}
        np.lib.format.write_array_header_1_0(matrix, header)
        for block in blocks:
            matrix.write(block.values.data)
            labels.write(b"".join(label + b"\n" for label in _labels(block)))


def _write_parquet(
    blocks: Iterable[Block], path: PathLike, columns: list[str], rows: int, inputs: list[PathLike]
) -> None:
    with needing("parquet", "Parquet"):
        import pyarrow
        import pyarrow.parquet

    group_rows = max(min(_ROW_GROUP_BYTES // (4 * len(columns) + 100), rows), 1)
    most_rows = MAX_PARQUET_CHUNKS // (len(columns) + len(ROW_LABELS)) * group_rows
    if rows > most_rows:
        raise OutputError(
            f"{rows:,} rows of {len(columns):,} columns ({4 * rows * len(columns) / 1e9:,.1f} GB unpacked) are over "
            f"the limit of {most_rows:,} for Parquet; write .npy, or use a larger step or fewer columns"
        )
    kinds = [pyarrow.string(), pyarrow.int64(), pyarrow.int64()] + [pyarrow.float32()] * len(columns)
    schema = pyarrow.schema(zip([*ROW_LABELS, *columns], kinds, strict=True))
    with (
        open_output(path, inputs) as stream,
        pyarrow.parquet.ParquetWriter(stream, schema, write_statistics=list(ROW_LABELS)) as writer,
    ):
        wrote = _room_check(stream, path, rows)
        for group in _column_groups(blocks, len(columns), group_rows):
            writer.write_table(pyarrow.Table.from_arrays(group, schema=schema), row_group_size=group_rows)
            wrote(len(group[0]))


def _column_groups(blocks: Iterable[Block], columns: int, group_rows: int) -> Iterator[list[Any]]:
    """Regroups the rows, as one array a column. The arrays are used again for the next group."""
    values, spans = np.empty((columns, group_rows), np.float32), np.empty((2, group_rows), np.int64)
    records: list[str] = []
    for block in blocks:
        names = {name: readable(name) for name in set(block.records)}
        done = 0
        while done < len(block.records):
            count = min(group_rows - len(records), len(block.records) - done)
            source, target = slice(done, done + count), slice(len(records), len(records) + count)
            values[:, target] = block.values[source].T
            spans[:, target] = block.starts[source], block.ends[source]
            records += map(names.__getitem__, block.records[source])
            done += count
            if len(records) == group_rows:
                yield [records, *spans, *values]
                records = []
    if records:
        yield [records, *spans[:, : len(records)], *values[:, : len(records)]]
