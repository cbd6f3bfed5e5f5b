"""Opening an input: a file, a pipe or standard input, compressed or not."""

import codecs
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from typing import cast

from xopen import xopen

from gpuori.errors import InputError

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
_PADDING = codecs.BOM_UTF8 + b" \t\r\n"

# The empty block that ends every BGZF file (SAM specification, section 4.1.2).
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def label_of(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == STANDARD_STREAM else str(path)


def is_file(path: PathLike) -> bool:
    """Whether it can be read more than once, as a pipe cannot."""
    return os.fspath(path) != STANDARD_STREAM and os.path.isfile(path)


class Source:
    """Decompressed bytes, with every failure to read them raised as an InputError."""

    def __init__(self, raw: BufferedReader, label: str) -> None:
        self.label = label
        self._raw = raw
        self._peeked = b""
        status = os.fstat(raw.fileno())
        self._size = status.st_size if stat.S_ISREG(status.st_mode) else 0
        self._stream = cast(BufferedIOBase, xopen(raw, "rb", threads=0))
        self.compressed = self._stream is not raw
        if self.compressed and self._size:
            self._check_bgzf_end()

    def _check_bgzf_end(self) -> None:
        """bgzip writes whole blocks, so a file that it never finished is still valid gzip."""
        head = os.pread(self._raw.fileno(), 16, 0)
        tail = os.pread(self._raw.fileno(), len(_BGZF_END), max(self._size - len(_BGZF_END), 0))
        if head[:4] == _BGZF_END[:4] and head[12:] == _BGZF_END[12:16] and tail != _BGZF_END:
            raise InputError(f"{self.label}: the archive is truncated (it lacks bgzip's end-of-file block)")

    def opens_with(self, word: bytes) -> bool:
        """After any byte-order mark and white space. What is looked at is still there to be read."""
        with self._reading():
            while len(self._peeked.lstrip(_PADDING)) < len(word) and len(self._peeked) < 1 << 16:
                if not (block := self._stream.read1(4096)):
                    break
                self._peeked += block
        return self._peeked.lstrip(_PADDING).startswith(word)

    def read(self, size: int) -> bytes:
        peeked = self._take_peeked(size)
        with self._reading():
            return peeked + self._stream.read(size - len(peeked))

    def read_all(self, most: int, what: str) -> bytes:
        if self._size > most or len(data := self.read(most + 1)) > most:
            raise InputError(f"{self.label} is over the limit of {most >> 20:,} MiB for {what}")
        return data

    def _take_peeked(self, most: int) -> bytes:
        taken, self._peeked = self._peeked[:most], self._peeked[most:]
        return taken

    def read_some(self, most: int) -> bytes:
        """What has arrived. Waiting for a full block from a stalled pipe would also hold up Ctrl-C."""
        with self._reading():
            return self._take_peeked(most) or self._stream.read1(most)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each decompressor has its own error types.
            cause = "the archive is truncated or corrupt" if self.compressed else "cannot be read"
            raise InputError(f"{self.label}: {cause} ({error})") from error

    @property
    def fraction_read(self) -> float | None:
        """None for a pipe, whose size is not known."""
        return self._raw.tell() / self._size if self._size else None


@contextmanager
def open_source(path: PathLike) -> Iterator[Source]:
    label = label_of(path)
    try:
        descriptor = os.dup(sys.stdin.fileno()) if os.fspath(path) == STANDARD_STREAM else os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"{label}: {error.strerror}") from error
    if stat.S_ISDIR(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise InputError(f"{label}: is a folder, not a file")
    # Opened by descriptor, the file has no name for xopen to trust over its content.
    with open(descriptor, "rb") as raw:
        yield Source(raw, label)


def read_all(path: PathLike, most: int, what: str) -> bytes:
    with open_source(path) as source:
        return source.read_all(most, what)
