"""Genomes to calls."""

from collections.abc import Collection
from typing import Any

from gpuori.api.models import choose_model
from gpuori.backends import select_backend
from gpuori.backends.interface import Backend
from gpuori.formats.genome import GenomeReader, Sequences
from gpuori.formats.region import Region
from gpuori.formats.source import PathLike
from gpuori.models.file import Model
from gpuori.scanning.scan import Scan, ScanProgress


def scan(
    genome: Sequences,
    *,
    species: str | None = None,
    model: Model | PathLike | None = None,
    method: str | None = None,
    min_score: float | None = None,
    min_distance: int | None = None,
    step: int | None = None,
    region: str | None = None,
    circular: bool | Collection[str] = False,
    device: str = "auto",
    scorer: str = "builtin",
    threads: int | None = None,
    progress: ScanProgress | None = None,
) -> Scan:
    """Find replication origins. Returns an iterator of `Call`, by record in input order and then by start.

    At its end it issues a `SpeciesWarning` if the genome is plainly not of the model's species.

    Args:
        genome: a FASTA or GenBank file, compressed or not; "-" for standard input; or a mapping of names to sequences.
        species: "sc", "sp", "pp", "kl" or a longer spelling, for a bundled model. Give this or `model`.
        model: a model, or the path of its file.
        method: which of the species' models: "locator" (the default), "yoripred", "sefori", "svm", "rf" or "xgboost".
        min_score: the lowest probability to report. Default: the model's threshold.
        min_distance: how close two calls may stand, in bp. Default: the model's.
        step: how far a window method's window moves, in bp. Default: the model's.
        region: "NAME:START-END", 1-based and inclusive. Gives the whole scan's calls that stand in it.
        circular: True if every record is a circle, or the names of those that are. GenBank says so itself.
        device: "auto", "cpu" or "cuda". The locator's calls are the same on each; other scores may differ by 1e-4.
        scorer: "builtin", or "rapids" for cuML and GPU XGBoost.
        threads: CPU threads. Default: every core.
        progress: called after each batch with the bases read, and their share of the input or None.
    """
    return start_scan(
        genome,
        species=species,
        model=model,
        method=method,
        min_score=min_score,
        min_distance=min_distance,
        step=step,
        region=region,
        circular=circular,
        device=device,
        scorer=scorer,
        threads=threads,
        progress=progress,
    )


def start_scan(
    genome: Sequences,
    *,
    species: str | None = None,
    model: Model | PathLike | None = None,
    method: str | None = None,
    step: int | None = None,
    region: str | None = None,
    device: str = "auto",
    scorer: str = "builtin",
    threads: int | None = None,
    backend: Backend[Any] | None = None,
    **options: Any,
) -> Scan:
    """`scan`, with the rest of `Scan`'s options, and with a backend of the caller's if it has one."""
    chosen = choose_model(species, model, method)
    window = None if region is None else Region.parse(region)
    bases = GenomeReader(genome, window).size_hint
    backend = backend or select_backend(device, threads, scorer=scorer, model=chosen, step=step, bases=bases)
    return Scan(genome, chosen, backend, step=step, region=window, **options)
