"""Fitting the scorer. An origin is a bag of sites of which one is real; a linear model and the choice take turns."""

import json
from dataclasses import dataclass

import numpy as np
import xgboost
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from gpuori.bases import Codes
from gpuori.models.locator import MOTIF_WIDTH, READOUT_COUNT, SCORE_UNIT, TREE_LEAVES, TREE_SPLITS, Scorer

Floats = NDArray[np.float64]

BACKGROUND = -1

ROUNDS = 3
SHARPNESS = 0.5  # How strongly an origin's weight goes to its best site.
LEAST_NEGATIVES, NEGATIVES_PER_ORIGIN = 12_000, 20
READOUT_PENALTY, WINDOW_PENALTY, BASE_PENALTY = 3.0, 60.0, 20.0
TREE_SHARE = 0.5
TREES = 250
TREE_OPTIONS = {
    "objective": "binary:logistic",
    "max_depth": 3,
    "eta": 0.05,
    "subsample": 0.6,
    "colsample_bytree": 0.3,
    "reg_lambda": 10.0,
    "max_delta_step": 2.0,
    "max_bin": 64,
    "nthread": 1,
}


@dataclass(frozen=True, eq=False)
class Examples:
    values: NDArray[np.int16]  # [site, feature]
    motifs: NDArray[np.int64]  # [site]
    bases: Codes  # [site, column]
    labels: NDArray[np.int32]  # [site] the origin that it lies in, or BACKGROUND


@dataclass(frozen=True, eq=False)
class LinearModel:
    weights: Floats  # [feature]
    base_weights: Floats  # [motif, column, code]
    intercept: float

    def log_odds(self, examples: Examples) -> Floats:
        of_bases = self.base_weights[examples.motifs[:, None], np.arange(MOTIF_WIDTH), examples.bases].sum(axis=1)
        log_odds: Floats = examples.values @ self.weights.astype(np.float32) + of_bases + self.intercept
        return log_odds


def fit_scorer(
    examples: Examples, first_guess: Floats, motif_count: int, rng: np.random.Generator
) -> tuple[Scorer, Floats, float]:
    """The scorer, and the two parts of the log-odds that it lacks: weights of the motifs' bases, and a constant."""
    guess, hardness = first_guess, np.zeros(len(first_guess))
    for _ in range(ROUNDS):
        rows, weights = _draw(examples.labels, guess, hardness, rng)
        linear = _fit_linear(examples, rows, weights, motif_count)
        guess = hardness = linear.log_odds(examples)

    targets = examples.labels[rows] != BACKGROUND
    prior = float(np.average(targets, weights=weights))
    booster = xgboost.train(
        TREE_OPTIONS | {"base_score": prior, "seed": int(rng.integers(2**31))},
        xgboost.DMatrix(examples.values[rows], targets, weight=weights, nthread=1),
        TREES,
    )
    split_features, split_thresholds, leaves = complete_trees(booster)
    share = 1 - TREE_SHARE
    scorer = Scorer(
        fixed_point(share * linear.weights), split_features, split_thresholds, fixed_point(TREE_SHARE * leaves)
    )
    return scorer, share * linear.base_weights, share * linear.intercept + TREE_SHARE * np.log(prior / (1 - prior))


def fixed_point(log_odds: Floats) -> NDArray[np.int32]:
    return np.rint(log_odds * SCORE_UNIT).astype(np.int32)


def _draw(
    labels: NDArray[np.int32], guess: Floats, hardness: Floats, rng: np.random.Generator
) -> tuple[NDArray[np.intp], Floats]:
    """Rows and weights. Each origin weighs 1 in all; the background is sampled, its hard sites more often."""
    inside, outside = np.flatnonzero(labels != BACKGROUND), np.flatnonzero(labels == BACKGROUND)
    origins, bags = np.unique(labels[inside], return_inverse=True)
    best = np.full(len(origins), -np.inf)
    np.maximum.at(best, bags, guess[inside])
    shares = np.exp(SHARPNESS * (guess[inside] - best[bags]))
    shares /= np.bincount(bags, shares)[bags]
    likely = (shares > 0.02) | (guess[inside] == best[bags])

    appeal = np.exp(0.7 * np.minimum(hardness[outside], 0))
    wanted = max(LEAST_NEGATIVES, NEGATIVES_PER_ORIGIN * len(origins))
    chances = np.minimum(1, (appeal / appeal.mean() + 0.3) * wanted / len(outside))
    drawn = rng.random(len(outside)) < chances
    return np.concatenate([inside[likely], outside[drawn]]), np.concatenate([shares[likely], 1 / chances[drawn]])


def _fit_linear(examples: Examples, rows: NDArray[np.intp], weights: Floats, motif_count: int) -> LinearModel:
    """Ridge logistic regression. Scaling a column down by the root of its penalty gives each group its own."""
    values = examples.values[rows].astype(np.float64)
    centre = np.average(values, axis=0, weights=weights)
    spread = np.sqrt(np.average((values - centre) ** 2, axis=0, weights=weights))
    penalties = np.where(np.arange(len(centre)) < READOUT_COUNT, READOUT_PENALTY, WINDOW_PENALTY)
    scale = np.where(spread > 1e-6, 1 / (np.maximum(spread, 0.1) * np.sqrt(penalties)), 0)

    bases = np.zeros((len(rows), motif_count, MOTIF_WIDTH, 5), np.float32)
    bases[np.arange(len(rows))[:, None], examples.motifs[rows, None], np.arange(MOTIF_WIDTH), examples.bases[rows]] = 1
    design = np.hstack([(values - centre) * scale, bases.reshape(len(rows), -1) / BASE_PENALTY**0.5], dtype=np.float32)
    fit = LogisticRegression(C=1.0, max_iter=1000, tol=1e-5).fit(design, examples.labels[rows] != BACKGROUND, weights)

    coefficients = fit.coef_[0].astype(np.float64)
    of_features = coefficients[: len(scale)] * scale
    of_bases = coefficients[len(scale) :].reshape(bases.shape[1:]) / BASE_PENALTY**0.5
    return LinearModel(of_features, of_bases, float(fit.intercept_[0] - of_features @ centre))


def complete_trees(booster: xgboost.Booster) -> tuple[NDArray[np.int32], NDArray[np.int16], Floats]:
    """XGBoost's trees in the Scorer's layout. A leaf above the last level fills every place below it."""
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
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
    return features.astype(np.int32), np.clip(np.ceil(thresholds), -32768, 32767).astype(np.int16), leaves
