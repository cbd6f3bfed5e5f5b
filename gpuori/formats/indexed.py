"""Reading a region through pyfaidx.

A .fai beside the input is never used: a stale one gives wrong bases without an error. The index lives in the user's
cache, under a name that changes whenever the file does, and only once it has given back exactly what streaming gives.
"""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyfaidx

from gpuori.errors import GpuoriError
from gpuori.formats.cache import cache_folder
from gpuori.formats.fasta import FastaReader
from gpuori.formats.fasta_kernel import CODE_OF_BYTE
from gpuori.formats.pieces import PIECE_SIZE, Piece, record_opening
from gpuori.formats.region import Region
from gpuori.formats.source import PathLike, is_file, open_source

# pyfaidx holds a whole line in memory, and spends more on a record than streaming does on ten thousand bases.
_LONGEST_LINE = 1 << 24
_MOST_RECORDS = 10_000
_NOT_INDEXABLE = (GpuoriError, OSError, ValueError, RuntimeError, ImportError, pyfaidx.FastaIndexingError)


def find_index(path: PathLike) -> Path | None:
    """A trusted index of the file, built now if need be, or None where the file has to be streamed."""
    if not is_file(path):
        return None
    try:
        index = _cache_entry(path)
        if not index.exists():
            _build(path, index)
        return index if index.stat().st_size else None
    except _NOT_INDEXABLE:
        return None


def record_names(path: PathLike, index: Path) -> set[str]:
    with _open(path, index) as fasta:
        return set(fasta.index)


def read_region(path: PathLike, index: Path, region: Region, margin: int) -> Iterator[Piece]:
    with _open(path, index) as fasta:
        if region.name not in fasta.index:
            raise region.missing_from(os.fspath(path), fasta.index)
        region.check_start(fasta.index[region.name].rlen)
        yield from _fetch(fasta, region.widened(margin))


def _cache_entry(path: PathLike) -> Path:
    status = os.stat(path)
    identity = (os.path.realpath(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return cache_folder() / f"{hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]}.fai"


def _open(path: PathLike, index: Path) -> pyfaidx.Faidx:
    return pyfaidx.Faidx(os.fspath(path), indexname=os.fspath(index), rebuild=False, as_raw=True)


def _fetch(fasta: pyfaidx.Faidx, region: Region) -> Iterator[Piece]:
    yield record_opening(region.name)
    end = min(region.end, fasta.index[region.name].rlen)
    for start in range(region.start, end, PIECE_SIZE):
        # Blanks are not skipped here. pyfaidx counts them as bases, so a file that has them must fail its check.
        text = fasta.fetch(region.name, start + 1, min(start + PIECE_SIZE, end))
        yield Piece(CODE_OF_BYTE[np.frombuffer(text.encode(), np.uint8)])


def _fingerprint(pieces: Iterable[Piece]) -> tuple[list[str], int]:
    names: list[str] = []
    checksum = 0
    for piece in pieces:
        names += piece.names
        checksum = zlib.crc32(piece.codes.data, checksum)
    return names, checksum


def _build(path: PathLike, index: Path) -> None:
    """Leaves an empty entry for a file that is not to be indexed, so that the work is not repeated."""
    with open_source(path) as source:
        streamed = None if source.compressed or _has_awkward_lines(path) else _fingerprint(FastaReader(source))
    with tempfile.TemporaryDirectory(dir=index.parent) as scratch:
        draft = Path(scratch, index.name)
        if not (streamed and len(streamed[0]) <= _MOST_RECORDS and _indexed_fingerprint(path, draft) == streamed):
            draft.write_bytes(b"")
        draft.replace(index)


def _has_awkward_lines(path: PathLike) -> bool:
    """Very long ones; or a CR, since with mixed line ends, lines of equal size can hold unequal numbers of bases."""
    with open(path, "rb") as handle:
        blocks = iter(lambda: handle.read(_LONGEST_LINE), b"")
        return any(b"\r" in block or (len(block) == _LONGEST_LINE and b"\n" not in block) for block in blocks)


def _indexed_fingerprint(path: PathLike, index: Path) -> tuple[list[str], int] | None:
    try:
        with _open(path, index) as fasta:
            return _fingerprint(piece for name in fasta.index for piece in _fetch(fasta, Region(name)))
    except (*_NOT_INDEXABLE, pyfaidx.FetchError, ZeroDivisionError):
        return None
