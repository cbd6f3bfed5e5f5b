"""Fitting the scorer. An origin is a bag of sites of which one is real; a linear model and the choice take turns."""

from collections.abc import Sequence

import numpy as np

from gpuori.training.examples import Examples, Floats, joined
from gpuori.training.linear import LinearFitter, LinearModel
from gpuori.training.trees import Trees, boost

ROUNDS = 4
SHARPNESS = 0.45  # How strongly an origin's weight goes to its best site.
LEAST_NEGATIVES, NEGATIVES_PER_ORIGIN = 10_000, 20
TREE_SHARE = 0.45
TREES = 200
TREE_OPTIONS = {"eta": 0.06, "subsample": 0.6, "colsample_bytree": 0.3, "reg_lambda": 10.0, "max_delta_step": 2.0}


def fit_scorer(
    views: Sequence[Examples], matches: Floats, rng: np.random.Generator, device: str
) -> tuple[LinearModel, Trees, Examples]:
    """Two models whose log-odds add up, and the examples that they were fitted to.

    `views` are the genome's sites as they are, and as they are in fragments. `matches` has the motifs' log-odds,
    [motif, step, code, code], for a first guess at each origin's site.
    """
    fitter = LinearFitter(views, len(matches))
    guess = views[0].read_out(matches)
    linear = fitter.fit(_draw(views[0], guess, np.zeros(len(guess)), rng))
    for _ in range(ROUNDS - 1):
        guesses = map(linear.log_odds, views)
        drawn = joined([_draw(view, guess, guess, rng) for view, guess in zip(views, guesses, strict=True)])
        linear = fitter.fit(drawn)

    prior = np.average(drawn.targets, weights=drawn.weights)
    start = float(np.log(prior / (1 - prior)))
    trees = boost(
        drawn.values, drawn.targets, drawn.weights, np.full(len(drawn.labels), start), TREES, TREE_OPTIONS, rng, device
    )
    return linear.scaled(1 - TREE_SHARE, TREE_SHARE * start), trees.scaled(TREE_SHARE), drawn


def share_out(examples: Examples, guess: Floats) -> Examples:
    """The sites inside origins, with each origin's weight shared among its likely ones."""
    inside = np.flatnonzero(examples.targets)
    origins, bags = np.unique(examples.labels[inside], return_inverse=True)
    best = np.full(len(origins), -np.inf)
    np.maximum.at(best, bags, guess[inside])
    shares = np.exp(SHARPNESS * (guess[inside] - best[bags]))
    shares /= np.bincount(bags, shares)[bags]
    likely = (shares > 0.02) | (guess[inside] == best[bags])
    return examples.subset(inside[likely], (examples.weights[inside] * shares)[likely])


def _draw(examples: Examples, guess: Floats, hardness: Floats, rng: np.random.Generator) -> Examples:
    """The origins, and a sample of the background that favours hard sites and is weighted to stand for all of it."""
    origins, outside = share_out(examples, guess), np.flatnonzero(~examples.targets)
    if not len(outside):
        return origins
    appeal = np.exp(0.7 * np.clip(hardness[outside], -100, 0))
    wanted = max(LEAST_NEGATIVES * examples.weights[0], NEGATIVES_PER_ORIGIN * origins.weights.sum())
    chances = np.minimum(1, (appeal / appeal.mean() + 0.3) * wanted / len(outside))
    drawn = rng.random(len(outside)) < chances
    return joined([origins, examples.subset(outside[drawn], (examples.weights[outside] / chances)[drawn])])
