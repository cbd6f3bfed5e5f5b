"""This machine's speed, by method, device and stage."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpuori.api.models import choose_model
from gpuori.backends import cpu_seconds, select_backend, thread_count
from gpuori.backends.interface import Backend, Batch
from gpuori.bases import LETTERS
from gpuori.errors import SetupError, UsageError
from gpuori.formats.bed import write_calls
from gpuori.formats.genome import GenomeReader
from gpuori.formats.output import open_output
from gpuori.formats.pieces import whole_records
from gpuori.methods import BUNDLED_METHODS
from gpuori.models.file import Model
from gpuori.models.locator import Locator
from gpuori.resources import EXAMPLE
from gpuori.scanning.batching import Batcher
from gpuori.scanning.finders import WindowFinder, finder_of
from gpuori.scanning.repeats import mask_repeats
from gpuori.scanning.scan import Scan

_MOST_BASES = 250_000_000
_GPU_FACTOR = 30  # A GPU is given this much more work, to fill it.
_LINE = 60


class Throughput(NamedTuple):
    method: str
    device: str
    stage: str  # "scan" is all of it, from a FASTA file to BED
    threads: int
    bases: int
    seconds: float

    @property
    def mbp_per_s(self) -> float:
        return self.bases / self.seconds / 1e6


def bench(
    *,
    species: str = "sc",
    methods: Iterable[str] = BUNDLED_METHODS,
    device: str = "auto",
    scorer: str = "builtin",
    threads: int | None = None,
    seconds: float = 0.5,
) -> Iterator[Throughput]:
    """Time each method on copies of a real chromosome, without start-up: stage by stage, and then whole scans.

    "auto" takes every device that works. A stage runs alone, on one thread. `seconds` is about how long a scan lasts.
    """
    if not 0 < seconds <= 60:
        raise UsageError(f"the seconds must be over 0 and at most 60, not {seconds}")
    models = [choose_model(species, None, method) for method in methods]
    devices = [select_backend(device, scorer=scorer).device]
    if devices == ["cpu"] and device == "auto":
        with suppress(SetupError):
            devices.append(select_backend("cuda").device)
    return (
        row
        for model in models
        for name in devices
        for row in _measure(
            model, name, scorer, thread_count(threads), seconds * (_GPU_FACTOR if name == "cuda" else 1)
        )
    )


def _measure(model: Model, device: str, scorer: str, threads: int, seconds: float) -> Iterator[Throughput]:
    per_thread = max(seconds / cpu_seconds(model, None, 1, 1), 2 * finder_of(model).batch_size(select_backend("cpu")))
    with tempfile.TemporaryDirectory(prefix="gpuori-") as folder:
        genome = Path(folder, "genome.fa")
        bases = _write_genome(genome, per_thread)
        backend = select_backend(device, 1, scorer=scorer)
        runs = [_stage_seconds(genome, model, backend) for _ in range(3)]
        for stage in runs[0]:
            yield Throughput(model.method, device, stage, 1, bases, min(run[stage] for run in runs))
        for count in sorted({1, threads}) if device == "cpu" else [threads]:
            backend, bases = select_backend(device, count, scorer=scorer), _write_genome(genome, count * per_thread)
            taken = min(_scan_seconds(genome, model, backend) for _ in range(3))
            yield Throughput(model.method, device, "scan", count, bases, taken)


def _write_genome(path: Path, wanted: float) -> int:
    ((_, codes),) = whole_records(GenomeReader(EXAMPLE))
    lines = np.resize(LETTERS[codes], (int(min(wanted, _MOST_BASES)) // _LINE, _LINE))
    with open_output(path) as stream:
        stream.write(b">copies\n")
        stream.write(np.pad(lines, ((0, 0), (0, 1)), constant_values=ord("\n")).data)
    return lines.size


def _scan_seconds(genome: Path, model: Model, backend: Backend[Any]) -> float:
    started = time.perf_counter()
    with open_output(genome.with_suffix(".bed")) as stream:
        write_calls(Scan(genome, model, backend, warn=False), stream)
    return time.perf_counter() - started


def _stage_seconds(genome: Path, model: Model, backend: Backend[Any]) -> dict[str, float]:
    spent: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        backend.wait()
        spent[name] += time.perf_counter() - started

    finder = finder_of(model)
    batches = Batcher(finder.batch_size(backend), finder.reach).batches(GenomeReader(genome))
    while True:
        with stage("read"):
            batch = next(batches, None)
        if batch is None:
            return spent
        with stage("repeats"):
            mask_repeats(batch.codes)
        if isinstance(finder, WindowFinder):
            _window_stages(finder, backend, batch, stage)
        elif isinstance(model, Locator):
            _locator_stages(model, backend, batch, stage)


def _locator_stages(model: Locator, backend: Backend[Any], batch: Batch, stage: Callable[[str], Any]) -> None:
    with backend.load(batch) as loaded:
        with stage("sites"):
            sites = backend.find_sites(loaded, model.motifs)
        for start in range(0, len(sites), backend.sites_per_pass):
            with stage("features"):
                values = backend.measure(loaded, sites[start : start + backend.sites_per_pass], model.features)
            with stage("scores"):
                backend.to_host(backend.score(values, model.scorer))


def _window_stages(finder: WindowFinder, backend: Backend[Any], batch: Batch, stage: Callable[[str], Any]) -> None:
    with stage("sites"):
        _, starts, ends = finder.windows(batch)
    with backend.load(batch) as loaded:
        for part in backend.passes(len(starts), finder.scorer):
            with stage("features"):
                values = backend.window_features(loaded, starts[part], ends[part], finder.scorer)
            with stage("scores"):
                backend.score_stack(values, finder.scorer.stack)
