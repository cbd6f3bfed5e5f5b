"""Writing a result so that a failure leaves earlier files intact, and nothing that looks finished."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from gpuori.errors import OutputError
from gpuori.formats.source import STANDARD_STREAM, PathLike


@contextmanager
def open_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """A binary stream to `path`, compressed if its extension says so, or to standard output for `-`."""
    to_stdout = os.fspath(path) == STANDARD_STREAM
    try:
        if to_stdout:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif is_stream(path):
            with open(path, "ab") as stream:
                yield stream
        else:
            if os.fspath(path).endswith(os.sep):
                raise OutputError(f"cannot write {path}: name a file, not a folder")
            _refuse_overwriting(path, inputs)
            with _replacing(Path(path)) as draft, xopen(draft, "wb", threads=0) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {'standard output' if to_stdout else path}: {error.strerror}") from error


def is_stream(path: PathLike) -> bool:
    """A pipe or a device; or /dev/stdout, which may lead to a file that the shell holds open. None is replaced."""
    names_a_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return os.path.exists(path) and (names_a_descriptor or not os.path.isfile(path))


def _refuse_overwriting(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    for source in filter(None, inputs):
        with suppress(OSError):
            status = os.fstat(sys.stdin.fileno()) if os.fspath(source) == STANDARD_STREAM else os.stat(source)
            if os.path.samestat(status, os.stat(path)):
                raise OutputError(f"{path} is also an input; choose another name for the output")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise OutputError(f"cannot write {path}: the file is read-only")


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise OutputError(f"cannot write {path}: there is no folder {path.parent}")
    draft = target.with_name(f".gpuori-{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
