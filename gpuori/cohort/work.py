"""One genome's work, which is the same here and on a cluster. It only reads: its results go back as bytes."""

import hashlib
import io
import os
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

import xxhash

from gpuori.backends.interface import Backend
from gpuori.errors import GpuoriError, InputError, SetupError
from gpuori.formats.genome import LabelledFile
from gpuori.formats.source import PathLike, is_file
from gpuori.models.file import Model
from gpuori.views.outputs import format_of, write_scan


class Job(NamedTuple):
    path: str  # as given, for messages
    source: str  # absolute
    model: str  # its checksum
    kinds: tuple[str, ...]  # extensions
    options: dict[str, Any]
    finished_with: str | None  # A genome with this checksum needs no scan.


class Figures(NamedTuple):
    records: int
    bases: int
    calls: int
    warning: str


class Outcome(NamedTuple):
    """An error, or new results, or neither where the old ones stand."""

    error: str = ""
    genome: str = ""
    files: dict[str, bytes] | None = None
    figures: Figures | None = None


def digest_of(path: PathLike) -> str:
    """SHA-256 would add a sixth to the time of a scan."""
    try:
        if os.path.exists(path) and not is_file(path):
            raise InputError(f"{path}: is not a plain file, as a batch needs")
        with open(path, "rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def run_job(job: Job, model: Model, backend: Backend[Any], on_batch: Callable[[], None] = lambda: None) -> Outcome:
    genome, buffers = LabelledFile(job.source, job.path), {kind: io.BytesIO() for kind in job.kinds}
    settings = (
        f"--{name.replace('_', '-')}" + f"={value}" * (value is not True) for name, value in job.options.items()
    )
    try:
        digest = digest_of(genome)
        if digest == job.finished_with:
            return Outcome(genome=digest)
        written = write_scan(
            genome,
            [(format_of(f".{kind}"), buffer) for kind, buffer in buffers.items()],
            model=model,
            backend=backend,
            warn=False,
            progress=lambda bases, share: on_batch(),
            command=shlex.join(["gpuori", "batch", os.path.basename(job.path), *settings]),
            **job.options,
        )
    except SetupError:
        raise
    except Exception as error:  # Whatever one genome does, the others go on.
        return Outcome(str(error) if isinstance(error, GpuoriError) else f"{job.path}: {error!r}")
    figures = Figures(written.scan.records, written.scan.bases, written.calls, written.scan.species_warning or "")
    return Outcome("", digest, {kind: buffer.getvalue() for kind, buffer in buffers.items()}, figures)
