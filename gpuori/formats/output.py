"""Writing a result so that a failure leaves earlier files intact, and nothing that looks finished."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from xopen import xopen

from gpuori.errors import OutputError
from gpuori.formats.source import STANDARD_STREAM, PathLike

DRAFTS = ".gpuori-*.partial*"  # the names of files that are being written


@contextmanager
def open_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """A binary stream to `path`, compressed if its extension says so, or to standard output for `-`."""
    with open_outputs([path], inputs, blocked=False) as (stream,):
        yield stream


@contextmanager
def open_outputs(
    paths: Sequence[PathLike], inputs: Iterable[PathLike | None] = (), blocked: bool = True, drafts: Path | None = None
) -> Iterator[list[BinaryIO]]:
    """No file replaces an earlier one until all are complete.

    With `blocked`, gzip is written as bgzip writes it, which is slower, and which tabix can index. Files are made in
    the folder `drafts`, or else beside their place.
    """
    inputs, targets = list(inputs), [os.path.realpath(path) for path in paths]
    for path, target in zip(paths, targets, strict=True):
        if targets.count(target) > 1:
            raise OutputError(f"{path} is named twice as an output")
    try:
        with ExitStack() as renames, ExitStack() as files:
            streams = []
            for path in paths:
                with _naming([path]):
                    streams.append(files.enter_context(_open(path, inputs, blocked, renames, drafts)))
            yield streams
    except OSError:
        with _naming(paths):
            raise


@contextmanager
def _naming(paths: Iterable[PathLike]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        names = " or ".join("standard output" if os.fspath(path) == STANDARD_STREAM else str(path) for path in paths)
        raise OutputError(f"cannot write {names}: {error.strerror}") from error


@contextmanager
def _open(
    path: PathLike, inputs: list[PathLike | None], blocked: bool, renames: ExitStack, drafts: Path | None
) -> Iterator[BinaryIO]:
    if os.fspath(path) == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif is_stream(path):
        with open(path, "ab") as stream:
            yield stream
    else:
        if os.fspath(path).endswith(os.sep):
            raise OutputError(f"cannot write {path}: name a file, not a folder")
        _refuse_overwriting(path, inputs)
        with _compressing(renames.enter_context(_replacing(Path(path), drafts)), blocked) as packed:
            yield packed


def _compressing(path: Path, blocked: bool) -> AbstractContextManager[BinaryIO]:
    if path.suffix != ".bgz" and not (blocked and path.suffix == ".gz"):
        return xopen(path, "wb", threads=0)
    from Bio.bgzf import BgzfWriter

    return cast(BinaryIO, BgzfWriter(path))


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
def _replacing(path: Path, drafts: Path | None) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise OutputError(f"cannot write {path}: there is no folder {path.parent}")
    draft = (drafts or target.parent) / f".gpuori-{secrets.token_hex(6)}.partial{path.suffix.lower()}"
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
