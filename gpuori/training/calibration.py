"""Fitting a model's two calibrations, to scores of sequence that the scoring fit did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from gpuori.backends.cpu import CpuBackend
from gpuori.backends.interface import Sites
from gpuori.errors import InputError
from gpuori.formats.bed import Call
from gpuori.models.baseline import Baseline
from gpuori.models.calibration import NO_SCORE, SCORE_UNIT, UNCALIBRATED, Calibration, FragmentCalibration, Scores
from gpuori.models.card import Card
from gpuori.scanning.finders import Finder
from gpuori.scanning.fragments import best_scores
from gpuori.scanning.peaks import core_centres, find_peaks, make_calls
from gpuori.scanning.species import count_words
from gpuori.training.layout import Layout

LEAST_SLOPE = 0.2  # Of a calibration. It is about 1 for a model that has learnt something, and 0 for noise.
CALLS_PER_ORIGIN = 5  # The calibration is fitted to the best calls, where users read it.
FRAGMENT_LENGTHS = (50, 100, 300, 1000, 3000)
MOST_FRAGMENTS = 500  # of each length and class


class Scored(NamedTuple):
    """Sites of the whole genome's batch."""

    finder: Finder
    sites: Sites
    scores: Scores


@dataclass(frozen=True, eq=False)
class Settled:
    """What unseen calls decide about a model."""

    calibration: Calibration
    min_score: float
    card: Card
    baseline: Baseline


def even_odds_line(scores: NDArray[np.floating], labels: NDArray[np.bool_]) -> tuple[float, float]:
    """Platt's slope and intercept, with the classes weighted equally. Scores that say nothing get a slope near 0."""
    centre, spread = float(scores.mean()), float(scores.std())
    if spread < 1e-6 or labels.all() or not labels.any():
        return 0.0, 0.0
    fit = LogisticRegression(C=3.0, class_weight="balanced").fit((scores[:, None] - centre) / spread, labels)
    slope = max(float(fit.coef_[0, 0]), 0.01) / spread
    return slope, float(fit.intercept_[0]) - slope * centre


def settle(layout: Layout, by_fold: Sequence[Scored], final: Scored | None, card: Card) -> Settled:
    """Each of `by_fold` was fitted without its fold. The usual rate of calls is `final`'s, or else theirs."""
    truth = layout.truth

    def unseen_calls(calibration: Calibration) -> list[Call]:
        return [call for fold, one in enumerate(by_fold) for call in _calls(layout, one, calibration, fold)]

    calibration = _calibrate_calls(layout, unseen_calls(UNCALIBRATED))
    ranked = unseen_calls(calibration)
    ranking = truth.rank(ranked)
    min_score = ranking.best_threshold
    figures = truth.figures([call for call in ranked if call.probability >= min_score], ranked)
    card = replace(card, origins=len(layout.origins), bases=layout.genome.bases, out_of_fold=figures)
    usual = sum(call.probability >= min_score for call in (_calls(layout, final, calibration) if final else ranked))
    words = count_words(layout.genome.batch.codes, 1)
    baseline = Baseline(words / words.sum(), 1e6 * usual / float(words.sum()), ranking.curve())
    return Settled(calibration, min_score, card, baseline)


def _calls(layout: Layout, scored: Scored, calibration: Calibration, fold: int | None = None) -> list[Call]:
    (finder, sites, scores), batch = scored, layout.genome.batch
    peaks = find_peaks(batch, sites, scores, finder.shapes, layout.min_distance)
    if fold is not None:
        peaks = peaks[layout.folds[core_centres(sites[peaks], finder.shapes)] == fold]
    return make_calls(batch, sites[peaks], scores[peaks], finder.shapes, calibration)


def _calibrate_calls(layout: Layout, uncalibrated: list[Call]) -> Calibration:
    """Platt's method, on whether each call is a hit."""
    ranking = layout.truth.rank(uncalibrated)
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


def draw_fragments(
    layout: Layout, length: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Starts and labels. A positive has an origin's middle in its own middle half; a negative is all background."""
    shifts = rng.integers(-length // 4, length // 4 + 1, len(layout.origins))
    positives = rng.permutation(layout.starts_on_origins(length, shifts))[:MOST_FRAGMENTS]
    negatives = layout.background_starts(length, 20 * MOST_FRAGMENTS, rng)[:MOST_FRAGMENTS]
    return np.r_[positives, negatives], np.arange(len(positives) + len(negatives)) < len(positives)


def calibrate_fragments(
    layout: Layout, by_fold: Sequence[Finder], threads: int, rng: np.random.Generator
) -> FragmentCalibration:
    codes, backend = layout.genome.batch.codes, CpuBackend(threads)
    scored = {}
    for length in FRAGMENT_LENGTHS:
        starts, labels = draw_fragments(layout, length, rng)
        if labels.any() and not labels.all():
            scores, folds = np.empty(len(starts), np.int32), layout.folds[starts + length // 2]
            for fold, finder in enumerate(by_fold):
                own = [codes[start : start + length] for start in starts[folds == fold]]
                scores[folds == fold] = best_scores(finder, backend, own)
            scored[length] = scores, labels
    if not scored:
        raise InputError("almost all of the genome is origin or ignored; training needs background too")
    found = np.concatenate([scores[scores != NO_SCORE] for scores, _ in scored.values()]) / SCORE_UNIT
    floor = float(np.quantile(found, 0.1)) if len(found) else 0.0
    lines = [even_odds_line(np.maximum(scores / SCORE_UNIT, floor), labels) for scores, labels in scored.values()]
    return FragmentCalibration(np.array(list(scored), np.int32), np.array(lines), floor)
