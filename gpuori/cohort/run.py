"""A batch from start to end."""

import hashlib
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal, NamedTuple

from gpuori.api.models import choose_model
from gpuori.cohort.cluster import run_on_cluster
from gpuori.cohort.folder import Folder, Receipt
from gpuori.cohort.local import run_locally
from gpuori.cohort.naming import name_results
from gpuori.cohort.samples import ModelChoice, Sample, list_samples
from gpuori.cohort.work import Figures, Job, Outcome
from gpuori.errors import GpuoriError, InputError, UsageError
from gpuori.formats.source import PathLike
from gpuori.formats.tables import text_cell, text_line
from gpuori.methods import BATCH_FORMATS, one_of
from gpuori.models.catalogue import find_species
from gpuori.models.file import Model, model_bytes, title_of
from gpuori.version import __version__
from gpuori.views.outputs import write_scan

Status = Literal["done", "unchanged", "failed"]


class SampleResult(NamedTuple):
    sample: str
    path: str
    model: str
    status: Status
    result: str = ""  # the name of its first file
    figures: Figures | None = None
    error: str = ""


def batch(
    inputs: PathLike | Iterable[PathLike],
    folder: PathLike,
    *,
    species: str | None = None,
    model: PathLike | None = None,
    method: str | None = None,
    formats: str | Iterable[str] = "bed",
    min_score: float | None = None,
    min_distance: int | None = None,
    top: int | None = None,
    step: int | None = None,
    circular: bool = False,
    device: str = "auto",
    scorer: str = "builtin",
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[SampleResult, int], None] = lambda result, total: None,
) -> list[SampleResult]:
    """Scan many genomes into a folder, with a summary.tsv. What is already there, and up to date, is not done again.

    A genome that cannot be scanned gets the status "failed", and the rest go on.

    Args:
        inputs: genomes, folders of them, or sample sheets (.csv, .tsv) with sample, path, and species or model.
        formats: of each result: "bed", "gff3", "tsv", "bedgraph", each also with ".gz"; "bw"; or "html".
        scheduler: the address of a dask.distributed scheduler, to run there.
        progress: called with each result as it comes, and the number of samples.

    The other arguments are those of `scan_to_files`. A sheet's species or model goes before the one given here.
    """
    given = [formats] if isinstance(formats, str) else formats
    kinds = tuple(dict.fromkeys(one_of(BATCH_FORMATS, kind.lstrip("."), "format") for kind in given))
    options = {
        "min_score": min_score,
        "min_distance": min_distance,
        "top": top,
        "step": step,
        "circular": circular or None,
    }
    options = {name: value for name, value in options.items() if value is not None}
    default, models = ModelChoice(species, None if model is None else os.fspath(model), method), _Models(options)
    if not kinds:
        raise UsageError("no format is given")
    if species is not None or model is not None:
        models.load(default)
    samples, sheets = list_samples([inputs] if isinstance(inputs, str | os.PathLike) else inputs, default)
    out = Folder(folder, [*sheets, *(path for one in samples for path in (one.path, one.choice.model) if path)])
    with out.held():
        stems = name_results(samples, out)
        results: dict[int, SampleResult] = {}
        planned: list[tuple[int, Job, str]] = []

        @contextmanager
        def failing_alone(row: int) -> Iterator[None]:
            try:
                yield
            except GpuoriError as error:
                sample = samples[row]
                results[row] = SampleResult(sample.name or stems[row], sample.path, "", "failed", error=str(error))
            if row in results:
                progress(results[row], len(samples))

        for row, (sample, stem) in enumerate(zip(samples, stems, strict=True)):
            with failing_alone(row):
                digest = models.load(sample.choice)
                recipe = hashlib.sha256(json.dumps([__version__, digest, options, scorer]).encode()).hexdigest()
                job = Job(sample.path, sample.source, digest, kinds, options, out.finished_with(stem, recipe, kinds))
                planned.append((row, job, recipe))

        jobs = [job for _, job, _ in planned]
        if scheduler is None:
            outcomes = run_locally(jobs, models.by_digest, device, scorer, threads)
        else:
            outcomes = run_on_cluster(jobs, models.by_digest, device, scorer, scheduler)
        with closing(outcomes):
            for number, outcome in outcomes:
                row, job, recipe = planned[number]
                with failing_alone(row):
                    results[row] = _keep(
                        out, samples[row], stems[row], job, recipe, models.by_digest[job.model], outcome
                    )
        ordered = [results[row] for row in range(len(samples))]
        out.write_summary(map(_summary_row, ordered))
    return ordered


class _Models:
    """Each is loaded once, however a sheet spells it."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self.by_digest: dict[str, Model] = {}
        self._digests: dict[ModelChoice, str] = {}

    def load(self, choice: ModelChoice) -> str:
        species, path, method = choice
        key = ModelChoice(
            species and find_species(species).code, path and os.path.realpath(path), method and method.lower()
        )
        if key not in self._digests:
            model = choose_model(*choice)
            # A scan of nothing finds the options that do not suit this model, before any real work.
            write_scan({"none": ""}, [("bed", io.BytesIO())], model=model, device="cpu", threads=1, **self._options)
            self._digests[key] = hashlib.sha256(model_bytes(model)).hexdigest()
            self.by_digest.setdefault(self._digests[key], model)
        return self._digests[key]


def _keep(
    out: Folder, sample: Sample, stem: str, job: Job, recipe: str, model: Model, outcome: Outcome
) -> SampleResult:
    if outcome.error:
        raise InputError(outcome.error)
    figures, source = outcome.figures or out.receipts[stem].figures, out.relative(sample.source)
    if outcome.files or out.receipts[stem].source != source:
        out.store(stem, Receipt(sample.name, source, outcome.genome, recipe, {}, figures), outcome.files or {})
    status: Status = "done" if outcome.files else "unchanged"
    return SampleResult(sample.name or stem, sample.path, title_of(model), status, f"{stem}.{job.kinds[0]}", figures)


def _summary_row(one: SampleResult) -> bytes:
    """It does not say which results are new, so it is the same after a broken run as after a whole one."""
    counts, message = (one.figures[:3], one.figures.warning) if one.figures else (("NA",) * 3, one.error)
    texts = map(text_cell, (one.model, one.result, one.path, message))
    return text_line(one.sample, "ok" if one.figures else "failed", *counts, *texts)
