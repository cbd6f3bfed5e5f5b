"""Boosted trees of depth 3: fitted by XGBoost, and kept in the Scorer's layout."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import xgboost
from numpy.typing import NDArray

from gpuori.backends.boosters import train_booster, trees_of
from gpuori.backends.cpu import CpuBackend
from gpuori.models.calibration import SCORE_UNIT
from gpuori.models.locator import TREE_LEAVES, TREE_SPLITS, Scorer
from gpuori.training.examples import Floats


@dataclass(frozen=True, eq=False)
class Trees:
    features: NDArray[np.int32]
    thresholds: NDArray[np.int16]
    leaves: Floats  # in log-odds

    def __add__(self, other: "Trees") -> "Trees":
        return Trees(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def scaled(self, factor: float) -> "Trees":
        return replace(self, leaves=factor * self.leaves)

    def scorer(self, weights: Floats, intercept: float = 0) -> Scorer:
        """With a linear model. The first tree carries its intercept."""
        leaves = self.leaves.copy()
        leaves[0] += intercept
        return Scorer(_fixed_point(weights), self.features, self.thresholds, _fixed_point(leaves))

    def log_odds(self, values: NDArray[np.int16]) -> Floats:
        """Of [site, feature]."""
        return CpuBackend().score(values.T.copy(), self.scorer(np.zeros(values.shape[1]))) / np.float64(SCORE_UNIT)


def _fixed_point(log_odds: Floats) -> NDArray[np.int32]:
    return np.rint(log_odds * SCORE_UNIT).astype(np.int32)


def boost(
    values: NDArray[np.int16],
    targets: NDArray[np.bool_],
    weights: Floats,
    start: Floats,
    count: int,
    options: Mapping[str, float],
    rng: np.random.Generator,
    device: str,
) -> Trees:
    """Trees to add to the log-odds `start`."""
    fixed = {"max_depth": 3, "max_bin": 64, "seed": int(rng.integers(2**31))}
    data = xgboost.DMatrix(values, targets, weight=weights, base_margin=start, nthread=1)
    return complete_trees(train_booster({**fixed, **options}, data, count, device))


def complete_trees(booster: xgboost.Booster) -> Trees:
    """A leaf above the last level fills every place below it."""
    trees = trees_of(booster)
    features, thresholds = np.zeros((2, len(trees), TREE_SPLITS))
    leaves = np.zeros((len(trees), TREE_LEAVES))
    for index, tree in enumerate(trees):
        nodes = [0]
        for place in range(TREE_SPLITS):
            node = nodes[place]
            if tree["left_children"][node] < 0:
                nodes += [node, node]
            else:
                nodes += [tree["left_children"][node], tree["right_children"][node]]
                features[index, place] = tree["split_indices"][node]
                thresholds[index, place] = tree["split_conditions"][node]
        leaves[index] = [tree["split_conditions"][node] for node in nodes[TREE_SPLITS:]]
    # XGBoost goes left when x < t, which for a whole number x is x < ceil(t).
    return Trees(features.astype(np.int32), np.clip(np.ceil(thresholds), -32768, 32767).astype(np.int16), leaves)
