"""A batch from start to end."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Literal, NamedTuple

from gpuori.api.models import choose_model
from gpuori.cohort.cluster import run_on_cluster
from gpuori.cohort.folder import SUMMARY, Folder, Receipt
from gpuori.cohort.local import run_locally
from gpuori.cohort.naming import name_results
from gpuori.cohort.samples import ModelChoice, Sample, list_samples
from gpuori.cohort.work import Figures, Job, Outcome
from gpuori.errors import GpuoriError, UsageError
from gpuori.formats.output import open_output
from gpuori.formats.source import PathLike
from gpuori.formats.tables import text_cell, text_line
from gpuori.methods import BATCH_FORMATS, one_of
from gpuori.models.catalogue import find_species
from gpuori.models.file import Model, model_bytes
from gpuori.version import __version__


class SampleResult(NamedTuple):
    sample: str
    path: str
    model: str
    status: Literal["done", "unchanged", "failed"]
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
    default, models = ModelChoice(species, None if model is None else os.fspath(model), method), _Models()
    if not kinds:
        raise UsageError("no format is given")
    if species is not None or model is not None:
        models.load(default)
    samples, sheets = list_samples([inputs] if isinstance(inputs, str | os.PathLike) else inputs, default)
    out = Folder(folder, [*sheets, *(path for one in samples for path in (one.path, one.choice.model) if path)])
    summary = out.output(SUMMARY)
    with out.held():
        stems = name_results(samples, out.receipts)
        results: dict[int, SampleResult] = {}
        planned: list[tuple[int, Job, str]] = []
        for row, (sample, stem) in enumerate(zip(samples, stems, strict=True)):
            try:
                digest = models.load(sample.choice)
            except GpuoriError as error:
                results[row] = SampleResult(sample.name or stem, sample.path, "", "failed", error=str(error))
                progress(results[row], len(samples))
                continue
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
                results[row] = _keep(out, samples[row], stems[row], job, recipe, models.by_digest[job.model], outcome)
                progress(results[row], len(samples))
        ordered = [results[row] for row in range(len(samples))]
        _write_summary(ordered, summary)
    return ordered


class _Models:
    """Each is loaded once, however a sheet spells it."""

    def __init__(self) -> None:
        self.by_digest: dict[str, Model] = {}
        self._digests: dict[ModelChoice, str] = {}

    def load(self, choice: ModelChoice) -> str:
        species, path, method = choice
        key = ModelChoice(
            species and find_species(species).code, path and os.path.realpath(path), method and method.lower()
        )
        if key not in self._digests:
            model = choose_model(*choice)
            self._digests[key] = hashlib.sha256(model_bytes(model)).hexdigest()
            self.by_digest.setdefault(self._digests[key], model)
        return self._digests[key]


def _keep(
    out: Folder, sample: Sample, stem: str, job: Job, recipe: str, model: Model, outcome: Outcome
) -> SampleResult:
    about = sample.name or stem, sample.path, f"{model.card.title}, {model.method}"
    if outcome.error:
        return SampleResult(*about, "failed", error=outcome.error)
    figures = outcome.figures or out.receipts[stem].figures
    if outcome.files or out.receipts[stem].source != job.source:
        out.store(stem, Receipt(job.source, outcome.genome, recipe, {}, figures), outcome.files or {})
    return SampleResult(*about, "done" if outcome.files else "unchanged", f"{stem}.{job.kinds[0]}", figures)


def _write_summary(results: Sequence[SampleResult], path: PathLike) -> None:
    """It does not say which results are new, so it is the same after a broken run as after a whole one."""
    with open_output(path) as stream:
        stream.write(text_line("sample", "status", "records", "bases", "calls", "model", "result", "path", "message"))
        for one in results:
            counts, message = (one.figures[:3], one.figures.warning) if one.figures else (("NA",) * 3, one.error)
            texts = map(text_cell, (one.model, one.result, one.path, message))
            stream.write(text_line(one.sample, "ok" if one.figures else "failed", *counts, *texts))
