"""Learning models, and measuring calls against known origins."""

import os
from collections.abc import Collection, Iterable

from gpuori.api.trainer import Trainer, TrainingProgress
from gpuori.defaults import CONTEXT
from gpuori.errors import InputError, UsageError
from gpuori.formats.bed import Call, Interval, read_calls
from gpuori.formats.genome import Sequences, as_names
from gpuori.formats.intervals import check_fit, check_shared_names, default_tolerance
from gpuori.formats.source import PathLike, label_of
from gpuori.methods import LOCATOR
from gpuori.models.card import Card
from gpuori.models.file import Model
from gpuori.training.labelled import Intervals, as_intervals, read_labelled
from gpuori.training.metrics import Truth
from gpuori.training.validation import RANKING_FLOOR, deal_records, held_out_calls, train_folds


def train(
    genome: Sequences,
    origins: Intervals,
    *,
    ignore: Intervals | None = None,
    exclude: Collection[str] = (),
    method: str = LOCATOR,
    context: int = CONTEXT,
    window: int | None = None,
    search: str = "quick",
    stacker: str = "svm",
    seed: int = 0,
    name: str = "unnamed",
    device: str = "cpu",
    threads: int | None = None,
    progress: TrainingProgress | None = None,
) -> Model:
    """Learn a model. The same inputs and seed give the same model. Needs the `train` extra.

    Args:
        genome: as for `scan`.
        origins: a BED file, or (name, start, end) tuples.
        ignore: intervals that are neither origin nor background. Where one overlaps an origin, the origin wins.
        exclude: records to leave out, such as the mitochondrial genome.
        method: "locator", "yoripred", "sefori", or a classifier on fused features: "svm", "rf", "xgboost", "ann",
            "gb" or "ert".
        context: how far from a site the features may reach, in bp.
        window: a window method's window, in bp, and at most twice the context. Default: the median origin, within
            300 to 1,000.
        search: "quick", or "paper" for yORIpred's own, which resumes after an interruption.
        stacker: the classifier of yORIpred's rounds: "svm", "ann", "rf", "gb" or "ert".
        name: what a scan's summary calls the model.
        device: "cuda" fits with cuML and GPU XGBoost. The model runs on any device.
    """
    trainer = Trainer.of(search, stacker, seed, device, threads, progress)
    fit = trainer.on_genomes(method, Card(name=name, context=context, seed=seed), window, models=1)
    return fit(read_labelled(genome, origins, ignore, exclude))


def evaluate(
    calls: PathLike | Iterable[Call],
    origins: Intervals,
    *,
    ignore: Intervals | None = None,
    exclude: Collection[str] = (),
    tolerance: int | None = None,
    apart_from: Intervals | None = None,
    genome: Sequences | None = None,
) -> dict[str, float]:
    """Precision, recall, F1 and average precision of calls against known origins.

    Args:
        calls: a BED file, or calls from `scan`.
        ignore: intervals that may be origins. Each excuses one call.
        exclude: records whose calls and origins do not count.
        tolerance: how far from an origin a hit may stand. Default: half the median origin, and at least 250 bp.
        apart_from: also give the average precision for the origins over 1 kb from all of these intervals.
        genome: if given, calls and origins are checked against its names and lengths.
    """
    made, label = (
        (read_calls(calls), label_of(calls)) if isinstance(calls, str | os.PathLike) else ([*calls], "the scan")
    )
    exclude = as_names(exclude)
    made = [call for call in made if call.chrom not in exclude]
    if genome is None:
        (known, known_label), (ignored, ignored_label) = (
            as_intervals(origins, "origins"),
            as_intervals(ignore, "ignore"),
        )
        _check_shared_names(made, label, known, known_label)
        _check_shared_names(ignored, ignored_label, [*known, *made], known_label)
    else:
        labelled = read_labelled(genome, origins, ignore, exclude)
        known, ignored = labelled.origins, labelled.ignored
        lengths = {name: len(codes) for name, codes in labelled.records.items()}
        check_fit((Interval(*row[:3]) for call in made for row in call.bed_rows()), lengths, label)
    truth = _truth([origin for origin in known if origin.chrom not in exclude], ignored, tolerance)
    return truth.figures(made, made, _distant(truth, apart_from))


def cross_validate(
    genome: Sequences,
    origins: Intervals,
    *,
    ignore: Intervals | None = None,
    exclude: Collection[str] = (),
    method: str = LOCATOR,
    context: int = CONTEXT,
    window: int | None = None,
    search: str = "quick",
    stacker: str = "svm",
    seed: int = 0,
    tolerance: int | None = None,
    apart_from: Intervals | None = None,
    device: str = "cpu",
    threads: int | None = None,
    progress: TrainingProgress | None = None,
) -> dict[str, float]:
    """The figures of `evaluate`, for chromosomes scanned by models that never saw them, in up to four folds.

    `seed` deals the chromosomes into other folds. The other arguments are those of `train` and `evaluate`.
    """
    trainer = Trainer.of(search, stacker, 0, device, threads, progress)
    labelled = read_labelled(genome, origins, ignore, exclude)
    truth = _truth(labelled.origins, labelled.ignored, tolerance)
    distant = _distant(truth, apart_from)
    dealt = deal_records(list(labelled.records), seed)
    folds = train_folds(labelled, dealt, trainer.on_genomes(method, Card(context=context), window, models=len(dealt)))
    return truth.figures(held_out_calls(labelled, folds), held_out_calls(labelled, folds, RANKING_FLOOR), distant)


def _check_shared_names(
    these: Collection[Call | Interval], label: str, those: Collection[Call | Interval], other_label: str
) -> None:
    check_shared_names((row.chrom for row in these), label, (row.chrom for row in those), other_label)


def _truth(origins: list[Interval], ignored: list[Interval], tolerance: int | None) -> Truth:
    if not origins:
        raise InputError("there are no known origins to compare with")
    if tolerance is not None and tolerance < 0:
        raise UsageError(f"the tolerance cannot be negative ({tolerance})")
    return Truth(origins, ignored, default_tolerance(origins) if tolerance is None else tolerance)


def _distant(truth: Truth, apart_from: Intervals | None) -> Truth | None:
    if apart_from is None:
        return None
    landmarks, label = as_intervals(apart_from, "apart_from")
    _check_shared_names(landmarks, label, truth.origins, "the list of origins")
    distant = truth.apart_from(landmarks)
    if not distant.origins:
        raise InputError(f"no origin lies apart from the intervals of {label}")
    return distant
