"""Learning models, and measuring calls against known origins."""

import itertools
import os
from collections.abc import Callable, Collection, Iterable

from gpuori.backends import thread_count
from gpuori.defaults import CONTEXT
from gpuori.errors import InputError, SetupError, UsageError, sample_of
from gpuori.formats.bed import Call, Interval, check_fit, read_calls
from gpuori.formats.genome import Sequences, as_names
from gpuori.formats.source import PathLike, label_of
from gpuori.models.card import Card
from gpuori.models.locator import Locator
from gpuori.training.labelled import Intervals, LabelledGenome, as_intervals, read_labelled
from gpuori.training.metrics import Truth, default_tolerance
from gpuori.training.validation import RANKING_FLOOR, deal_records, held_out_calls, train_folds

# Told how many fits are done, and how many there will be.
TrainingProgress = Callable[[int, int], None]


def train(
    genome: Sequences,
    origins: Intervals,
    *,
    ignore: Intervals | None = None,
    exclude: Collection[str] = (),
    context: int = CONTEXT,
    seed: int = 0,
    name: str = "unnamed",
    threads: int | None = None,
    progress: TrainingProgress | None = None,
) -> Locator:
    """Learn a locator. The same inputs and seed give the same model. Needs the `train` extra.

    Args:
        genome: as for `scan`.
        origins: a BED file, or (name, start, end) tuples.
        ignore: intervals that are neither origin nor background. Where one overlaps an origin, the origin wins.
        exclude: records to leave out, such as the mitochondrial genome.
        context: how far from a site the features may reach, in bp.
        name: what a scan's summary calls the model.
    """
    trainer = _trainer(Card(name=name, context=context, seed=seed), threads, progress, models=1)
    return trainer(read_labelled(genome, origins, ignore, exclude))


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
    context: int = CONTEXT,
    seed: int = 0,
    tolerance: int | None = None,
    apart_from: Intervals | None = None,
    threads: int | None = None,
    progress: TrainingProgress | None = None,
) -> dict[str, float]:
    """The figures of `evaluate`, for chromosomes scanned by models that never saw them, in up to four folds.

    `seed` deals the chromosomes into other folds. The other arguments are those of `train` and `evaluate`.
    """
    labelled = read_labelled(genome, origins, ignore, exclude)
    truth = _truth(labelled.origins, labelled.ignored, tolerance)
    distant = _distant(truth, apart_from)
    dealt = deal_records(list(labelled.records), seed)
    folds = train_folds(labelled, dealt, _trainer(Card(context=context), threads, progress, models=len(dealt)))
    return truth.figures(held_out_calls(labelled, folds), held_out_calls(labelled, folds, RANKING_FLOOR), distant)


def _trainer(
    card: Card, threads: int | None, progress: TrainingProgress | None, models: int
) -> Callable[[LabelledGenome], Locator]:
    if card.seed < 0:
        raise UsageError(f"the seed cannot be negative ({card.seed})")
    workers = thread_count(threads)
    try:
        from gpuori.training.locator import FITS, train_locator
    except ModuleNotFoundError as error:
        raise SetupError(f"training needs {error.name}: in gpuori's folder, run pip install '.[train]'") from error
    done = itertools.count(1)
    report = progress or (lambda done, total: None)
    return lambda genome: train_locator(genome, card, workers, lambda: report(next(done), models * FITS))


def _check_shared_names(
    these: Collection[Call | Interval], label: str, those: Collection[Call | Interval], other_label: str
) -> None:
    names, other_names = (dict.fromkeys(row.chrom for row in rows) for rows in (these, those))
    if names and other_names and names.keys().isdisjoint(other_names):
        raise InputError(
            f"no sequence name is shared: {label} has {sample_of(names)}; {other_label} has {sample_of(other_names)}"
        )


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
