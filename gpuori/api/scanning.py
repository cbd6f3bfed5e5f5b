"""Genomes to calls."""

from collections.abc import Collection

from gpuori.backends import select_backend
from gpuori.errors import UsageError
from gpuori.formats.genome import GenomeReader, Sequences
from gpuori.formats.region import Region
from gpuori.formats.source import PathLike
from gpuori.models.catalogue import find_species, species_choices
from gpuori.models.file import load_model
from gpuori.models.locator import Locator
from gpuori.scanning.scan import Scan, ScanProgress


def scan(
    genome: Sequences,
    *,
    species: str | None = None,
    model: Locator | PathLike | None = None,
    min_score: float | None = None,
    min_distance: int | None = None,
    region: str | None = None,
    circular: bool | Collection[str] = False,
    device: str = "auto",
    threads: int | None = None,
    progress: ScanProgress | None = None,
) -> Scan:
    """Find replication origins. Returns an iterator of `Call`, by record in input order and then by start.

    At its end it issues a `SpeciesWarning` if the genome is plainly not of the model's species.

    Args:
        genome: a FASTA file, compressed or not; "-" for standard input; or a mapping of names to sequences.
        species: "sc", "sp", "pp", "kl" or a longer spelling, for a bundled model. Give this or `model`.
        model: a model, or the path of its file.
        min_score: the lowest probability to report. Default: the model's threshold.
        min_distance: how close two calls may stand, in bp. Default: the model's.
        region: "NAME:START-END", 1-based and inclusive. Gives the whole scan's calls that stand in it.
        circular: True if every record is a circle, or the names of those that are.
        device: "auto", "cpu" or "cuda". The calls are the same on each.
        threads: CPU threads. Default: every core.
        progress: called after each batch with the bases read, and their share of the input or None.
    """
    locator = _choose_model(species, model)
    window = None if region is None else Region.parse(region)
    backend = select_backend(device, threads, GenomeReader(genome, window).size_hint)
    return Scan(
        genome,
        locator,
        backend,
        min_score=min_score,
        min_distance=min_distance,
        region=window,
        circular=circular,
        progress=progress,
    )


def _choose_model(species: str | None, model: Locator | PathLike | None) -> Locator:
    if species is not None and model is not None:
        raise UsageError("give a species or a model, not both")
    if species is not None:
        return load_model(find_species(species).model_path)
    if model is None:
        raise UsageError(f"give a species or a model; the species are {species_choices()}")
    return model if isinstance(model, Locator) else load_model(model)
