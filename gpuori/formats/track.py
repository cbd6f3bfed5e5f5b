"""A score track in bins that do not overlap, as bedGraph or bigWig."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuori.errors import OutputError

LONGEST_BIGWIG_RECORD = 2**32 - 1
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Track:
    """Bins that hold a site, by record and then by start, each with its best probability."""

    lengths: Mapping[str, int]
    size: int
    records: NDArray[np.int64]  # index into `lengths`
    bins: NDArray[np.int64]
    values: NDArray[np.float32]

    def rows(self) -> Iterator[tuple[str, int, int, float]]:
        names = list(self.lengths)
        for first in range(0, len(self.bins), _ROWS_AT_ONCE):
            columns = (
                column[first : first + _ROWS_AT_ONCE].tolist() for column in (self.records, self.bins, self.values)
            )
            for record, number, value in zip(*columns, strict=True):
                name = names[record]
                yield name, number * self.size, min((number + 1) * self.size, self.lengths[name]), value


def write_bedgraph(track: Track, stream: BinaryIO) -> None:
    for name, start, end, value in track.rows():
        stream.write(f"{name}\t{start}\t{end}\t{value:.4g}\n".encode(errors="surrogateescape"))


def write_bigwig(track: Track, stream: BinaryIO) -> None:
    """pybigtools reports no failure and may leave an unreadable file, so its file is opened again before it is used."""
    import pybigtools

    lengths = {name: max(length, 1) for name, length in track.lengths.items()}
    for name, length in lengths.items():
        if length > LONGEST_BIGWIG_RECORD or name.encode(errors="replace").decode() != name:
            raise OutputError(f"bigWig cannot hold {name!r}: it is too long, or its name is not UTF-8; use bedGraph")
    # A bigWig cannot be empty.
    rows = track.rows() if len(track.bins) else iter([(next(iter(lengths)), 0, 1, 0.0)])
    with tempfile.TemporaryDirectory(prefix="gpuori-") as folder:
        path = Path(folder, "track.bw")
        pybigtools.open(str(path), "w").write(lengths, rows)
        try:
            pybigtools.open(str(path)).close()
        except Exception as error:  # Its errors share no base.
            raise OutputError(f"the bigWig could not be made in {folder}; is that disk full?") from error
        with path.open("rb") as made:
            shutil.copyfileobj(made, stream)
