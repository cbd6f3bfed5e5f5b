"""Vetoes: corners of feature space that hold decoys and next to no origins. Each becomes one more tree.

Trained on among the other examples, decoys would lower the AT-rich origins that they resemble. A veto leaves the
ranking of everything outside it as it was.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from gpuori.features.tracks import Track
from gpuori.models.locator import READOUT_COUNT, TREE_LEAVES, TREE_SPLITS
from gpuori.training.examples import Examples, Floats
from gpuori.training.trees import Trees

MOST_VETOES = 16
PENALTY = -25.0  # log-odds
EVEN_CHANCE = -2.5  # A decoy with this score counts as half a call. Thresholds, set later, lie somewhat higher.
FLOOR = -3.5  # Sites that score lower are no call either way.

# In decoy calls, the cost of vetoing all origins; all real sites that score well; and all real sites. Origins are few,
# and the other two keep a veto out of corners that they have missed only by chance.
ORIGIN_COST, GOOD_SITE_COST, ANY_SITE_COST = 1600.0, 800.0, 800.0
SITE_SAMPLE = 4000
LEAST_GAIN = 0.8
CAUTION = (
    30,
    10,
    4,
    1.5,
)  # The costs and the least gain are multiplied by each in turn, so that the safest vetoes come first.

# A point centromere is a motif-like island of almost pure A and T. A genome has too few for a fit to notice them.
ISLAND_RADIUS = 150
ISLAND_PENALTY = -3.0
MOST_ORIGINS_WITH_ISLAND = 0.03

_ORIGIN_QUANTILES = (0, 0.003, 0.02, 0.1, 0.5, 0.9, 0.98, 0.997, 1)
_DECOY_QUANTILES = (0.003, 0.03, 0.15, 0.5, 0.85, 0.97, 0.997)


class _Test(NamedTuple):
    feature: int
    threshold: int
    at_least: bool


def find_vetoes(
    real: Examples, decoys: Examples, log_odds_of: Callable[[Examples], Floats], windows: NDArray[np.int32]
) -> Trees:
    """On the windows that are centred on the site."""
    tracks, starts, stops = windows.T
    decoy_scores = log_odds_of(decoys)
    passing = np.flatnonzero(decoy_scores >= FLOOR)
    decoys = decoys.subset(passing, special.expit(decoy_scores[passing] - EVEN_CHANCE))
    real = _priced(real, log_odds_of(real) >= FLOOR)
    vetoes = []
    if real.targets.any():
        centred = READOUT_COUNT + np.flatnonzero((starts == -stops) & (stops >= 50))
        if len(passing):
            vetoes += [(first, second, PENALTY) for first, second in _pairs_of_tests(real, decoys, centred)]
        for window in map(int, READOUT_COUNT + np.flatnonzero((tracks == Track.ISLAND) & (stops == ISLAND_RADIUS))):
            with_island = np.average(real.values[:, window] > 0, weights=real.weights * real.targets)
            if with_island <= MOST_ORIGINS_WITH_ISLAND:
                vetoes.append((_Test(window, 1, True), _Test(window, 1, True), ISLAND_PENALTY))

    count = len(vetoes)
    trees = Trees(
        np.zeros((count, TREE_SPLITS), np.int32),
        np.zeros((count, TREE_SPLITS), np.int16),
        np.zeros((count, TREE_LEAVES)),
    )
    for index, (first, second, penalty) in enumerate(vetoes):
        trees.features[index], trees.thresholds[index] = second.feature, second.threshold
        trees.features[index, 0], trees.thresholds[index, 0] = first.feature, first.threshold
        trees.leaves[index].reshape(2, 2, 2)[int(first.at_least), int(second.at_least)] = penalty
    return trees


def _priced(real: Examples, scores_well: NDArray[np.bool_]) -> Examples:
    """The sites that it costs something to veto, with that cost as their weight."""
    good = real.weights * scores_well
    origins = good * real.targets
    reached = np.cumsum(real.weights * ~real.targets)
    sampled = np.diff(np.floor(reached / reached[-1] * SITE_SAMPLE), prepend=0)
    shares = (weights / max(weights.sum(), 1e-9) for weights in (origins, good, sampled))
    costs = np.array([ORIGIN_COST, GOOD_SITE_COST, ANY_SITE_COST]) @ np.stack(list(shares))
    rows = np.flatnonzero(costs)
    return real.subset(rows, costs[rows])


def _levels(
    values: NDArray[np.int16], features: NDArray[np.intp], quantiles: tuple[float, ...]
) -> set[tuple[int, int]]:
    """Pairs of feature and threshold. A threshold for the high end lies just above its quantile."""
    rows = np.quantile(values[:, features], quantiles, axis=0, method="nearest") + (np.array(quantiles) > 0.5)[:, None]
    return {pair for row in rows.tolist() for pair in zip(features.tolist(), row, strict=True)}


def _pairs_of_tests(real: Examples, decoys: Examples, features: NDArray[np.intp]) -> Iterator[tuple[_Test, _Test]]:
    """Greedily, each time the pair that catches the most decoys still left, less its cost."""
    distinct = sorted(
        _levels(real.values[real.targets], features, _ORIGIN_QUANTILES)
        | _levels(decoys.values, features, _DECOY_QUANTILES)
    )
    tests = [_Test(feature, level, at_least) for feature, level in distinct for at_least in (False, True)]
    tested, thresholds, sides = np.array(tests).T

    def passes(examples: Examples) -> NDArray[np.bool_]:
        return np.array((examples.values[:, tested] >= thresholds) == sides)

    def weight_passing_both(passed: NDArray[np.bool_], weights: Floats) -> Floats:
        scaled = passed * np.sqrt(weights, dtype=np.float32)[:, None]
        return np.array(scaled.T @ scaled, np.float64)

    costs = weight_passing_both(passes(real), real.weights)
    passed, weights = passes(decoys), decoys.weights
    catches = weight_passing_both(passed, weights)
    found = 0
    for caution in CAUTION:
        while found < MOST_VETOES and (gains := catches - caution * costs).max() >= caution * LEAST_GAIN:
            first, second = np.unravel_index(np.argmax(gains), gains.shape)
            caught = passed[:, first] & passed[:, second]
            catches -= weight_passing_both(passed[caught], weights[caught])
            passed, weights = passed[~caught], weights[~caught]
            found += 1
            yield tests[first], tests[second]
