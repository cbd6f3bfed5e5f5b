"""Training a locator: one fit on everything, and one a fold, whose unseen calls set calibration and threshold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from gpuori.backends.interface import Batch
from gpuori.errors import InputError, UsageError
from gpuori.formats.bed import Call
from gpuori.models.baseline import Baseline
from gpuori.models.card import Card
from gpuori.models.locator import MAX_CONTEXT, Calibration, Locator
from gpuori.scanning.parallel import map_in_order
from gpuori.scanning.peaks import core_centres, find_peaks, make_calls
from gpuori.scanning.species import count_words
from gpuori.training.corpus import Corpus
from gpuori.training.examples import BACKGROUND, UNUSED
from gpuori.training.fitting import Fit, fit_locator
from gpuori.training.labelled import LabelledGenome, Spans
from gpuori.training.metrics import Truth, default_tolerance
from gpuori.training.sites import context_windows

FOLDS = 5
STRETCHES_PER_FOLD = 4
FITS = FOLDS + 1
LEAST_ORIGINS = 20
LEAST_CONTEXT = 60
SHORTEST_ORIGIN, LONGEST_ORIGIN = 200, 50_000
LEAST_SLOPE = 0.2  # Of the calibration. It is about 1 for a model that has learnt something, and 0 for noise.
CALLS_PER_ORIGIN = 5  # The calibration is fitted to the best calls, where users read it.

_UNCALIBRATED = Calibration(1.0, 0.0)


def train_locator(
    genome: LabelledGenome, card: Card, threads: int = 1, on_fit: Callable[[], None] = lambda: None
) -> Locator:
    """`card` gives the context and the seed. The result does not depend on `threads`."""
    _check(genome, card)
    truth = Truth(genome.origins, genome.ignored, default_tolerance(genome.origins))
    min_distance = 2 * truth.tolerance
    corpus, origins, labels = prepare(genome, np.random.default_rng([card.seed, FITS]))
    folds = _deal_folds(origins, len(labels))
    windows = context_windows(card.context)

    fits = []
    # A fit has one thread, since sums in parallel would round differently from one machine to the next.
    with threadpool_limits(1):

        def fit_without(fold: int) -> Fit:
            kept = folds[origins[:, 0]] != fold
            rows = np.append(np.where(kept, np.cumsum(kept) - 1, UNUSED), [UNUSED, BACKGROUND]).astype(np.int32)
            visible = np.where(folds == fold, np.int32(UNUSED), rows[labels])
            return fit_locator(corpus, origins[kept], visible, windows, np.random.default_rng([card.seed, fold]))

        for fit in map_in_order(fit_without, range(FITS), threads):
            fits.append(fit)
            on_fit()

    def unseen_calls(calibration: Calibration) -> list[Call]:
        return [
            call
            for fold in range(FOLDS)
            for call in _calls_within(genome.batch, fits[fold], folds == fold, min_distance, calibration)
        ]

    calibration = _calibrate(truth, unseen_calls(_UNCALIBRATED))
    ranked = unseen_calls(calibration)
    min_score = truth.rank(ranked).best_threshold
    figures = truth.figures([call for call in ranked if call.probability >= min_score], ranked)
    card = replace(card, origins=len(origins), bases=genome.bases, out_of_fold=figures)
    final = fits[-1]
    own_calls = _calls_within(genome.batch, final, folds >= 0, min_distance, calibration)
    words = count_words(genome.batch.codes, 1)
    calls_per_mb = 1e6 * sum(call.probability >= min_score for call in own_calls) / float(words.sum())
    baseline = Baseline(words / words.sum(), calls_per_mb, truth.rank(ranked).curve())
    return Locator(final.motifs, final.features, final.scorer, calibration, min_score, min_distance, card, baseline)


def prepare(genome: LabelledGenome, rng: np.random.Generator) -> tuple[Corpus, Spans, NDArray[np.int32]]:
    """What `fit_locator` learns from."""
    lengths = np.array([origin.end - origin.start for origin in genome.origins])
    origins = genome.spans(genome.origins, np.maximum(SHORTEST_ORIGIN - lengths, 0) // 2)
    origins = origins[np.argsort(origins[:, 0], kind="stable")]
    labels = _label_bases(genome, origins, default_tolerance(genome.origins))
    return Corpus.of(genome.batch, origins, rng), origins, labels


def _check(genome: LabelledGenome, card: Card) -> None:
    if not LEAST_CONTEXT <= card.context <= MAX_CONTEXT:
        raise UsageError(f"the context must be from {LEAST_CONTEXT} to {MAX_CONTEXT:,} bp, not {card.context}")
    if len(genome.origins) < LEAST_ORIGINS:
        raise InputError(f"training needs at least {LEAST_ORIGINS} origins, and has {len(genome.origins)}")
    for chrom, start, end in genome.origins:
        if end - start > LONGEST_ORIGIN:
            raise InputError(f"the origin {chrom}:{start}-{end} is over the limit of {LONGEST_ORIGIN:,} bp")


def _label_bases(genome: LabelledGenome, origins: Spans, tolerance: int) -> NDArray[np.int32]:
    """An origin's surroundings are no background, as a call there counts as a hit. Origins win over all else."""
    labels = np.full(len(genome.batch.codes), BACKGROUND, np.int32)
    for start, end in (*genome.spans(genome.ignored), *genome.spans(genome.origins, tolerance)):
        labels[start:end] = UNUSED
    for row, (start, end) in enumerate(origins):
        labels[start:end] = row
    return labels


def _deal_folds(origins: Spans, length: int) -> NDArray[np.int8]:
    """The fold of each base: long stretches with equally many origins, cut midway between two, and dealt in turn."""
    firsts = np.linspace(0, len(origins), FOLDS * STRETCHES_PER_FOLD + 1).astype(int)[1:-1]
    cuts = np.sort(np.minimum((origins[firsts - 1, 1] + origins[firsts, 0]) // 2, origins[firsts, 0]))
    return np.repeat(np.arange(len(cuts) + 1, dtype=np.int8) % FOLDS, np.diff([0, *cuts, length]))


def _calls_within(
    batch: Batch, fit: Fit, stretches: NDArray[np.bool_], min_distance: int, calibration: Calibration
) -> list[Call]:
    peaks = find_peaks(batch, fit.sites, fit.scores, fit.motifs, min_distance)
    peaks = peaks[stretches[core_centres(fit.sites[peaks], fit.motifs)]]
    return make_calls(batch, fit.sites[peaks], fit.scores[peaks], fit.motifs, calibration)


def _calibrate(truth: Truth, uncalibrated: list[Call]) -> Calibration:
    """Platt's method, on whether each call is a hit."""
    ranking = truth.rank(uncalibrated)
    best = slice(CALLS_PER_ORIGIN * ranking.origins)
    probabilities, hits = np.clip(ranking.scores[best], 1e-12, 1 - 1e-12), ranking.hits[best]
    if hits.any() and not hits.all():
        fit = LogisticRegression(C=10.0).fit(np.log(probabilities / (1 - probabilities))[:, None], hits)
        if fit.coef_[0, 0] > LEAST_SLOPE:
            return Calibration(float(fit.coef_[0, 0]), float(fit.intercept_[0]))
    raise InputError(
        "the model ranks origins that it has not seen no better than other sites; "
        "are the origins and the genome from the same assembly?"
    )
