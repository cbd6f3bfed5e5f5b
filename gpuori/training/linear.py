"""Ridge logistic regression on a site's features, its motif's bases, and pairs of neighbouring bases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special

from gpuori.models.locator import MOTIF_STEPS, MOTIF_WIDTH, READOUT_COUNT
from gpuori.training.examples import Examples, Floats, by_pair

READOUT_PENALTY, WINDOW_PENALTY, BASE_PENALTY, PAIR_PENALTY = 15.0, 100.0, 20.0, 12.0
ITERATIONS = 80


@dataclass(frozen=True, eq=False)
class LinearModel:
    weights: Floats  # [feature]
    pair_weights: Floats  # [motif, step, code, code]
    intercept: float

    def log_odds(self, examples: Examples) -> Floats:
        of_features = np.asarray(examples.values @ self.weights.astype(np.float32), np.float64)
        return of_features + examples.read_out(self.pair_weights) + self.intercept

    def scaled(self, factor: float, shift: float) -> "LinearModel":
        return LinearModel(factor * self.weights, factor * self.pair_weights, factor * self.intercept + shift)


class LinearFitter:
    """Fits again and again, each time from the last solution.

    Each parameter is scaled by the root of its group's penalty, so that one unit penalty covers them all.
    """

    def __init__(self, views: Sequence[Examples], motif_count: int) -> None:
        sample = np.concatenate([view.values[:: len(view.values) // 10_000 + 1] for view in views], dtype=np.float32)
        self._centre, spread = sample.mean(axis=0), sample.std(axis=0)
        penalties = np.where(np.arange(len(spread)) < READOUT_COUNT, READOUT_PENALTY, WINDOW_PENALTY)
        self._scale = np.where(spread > 0, 1 / (np.maximum(spread, 0.1) * np.sqrt(penalties)), 0)
        self._bases, self._pairs = (motif_count, MOTIF_WIDTH, 5), (motif_count, MOTIF_STEPS, 5, 5)
        self._ends = np.cumsum([1, len(spread), np.prod(self._bases), np.prod(self._pairs)])
        self._parameters = np.zeros(self._ends[-1])
        self._parameters[0] = -5

    def _unpack(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        (intercept,), features, bases, pairs = np.split(parameters, self._ends[:-1])
        table = (
            by_pair(bases.reshape(self._bases)) * BASE_PENALTY**-0.5 + pairs.reshape(self._pairs) * PAIR_PENALTY**-0.5
        )
        return intercept, features * self._scale, table

    def fit(self, examples: Examples) -> LinearModel:
        values, cells, targets = examples.values - self._centre, examples.cells, examples.targets
        layout = (np.ones(cells.size), cells.ravel(), np.arange(0, cells.size + 1, MOTIF_STEPS))
        one_hot = sparse.csr_array(layout, shape=(len(cells), np.prod(self._pairs)))

        def loss(parameters: Floats) -> tuple[float, Floats]:
            intercept, weights, table = self._unpack(parameters)
            log_odds = intercept + values @ weights.astype(np.float32) + one_hot @ table.ravel()
            errors = examples.weights * (special.expit(log_odds) - targets)
            of_pairs = (errors @ one_hot).reshape(self._pairs)
            of_bases = np.concatenate([of_pairs.sum(axis=3), of_pairs[:, -1:].sum(axis=2)], axis=1)
            of_features = errors.astype(np.float32) @ values * self._scale
            slopes = [of_features, of_bases.ravel() * BASE_PENALTY**-0.5, of_pairs.ravel() * PAIR_PENALTY**-0.5]
            misfit = examples.weights @ (np.logaddexp(0, log_odds) - targets * log_odds)
            return misfit + parameters[1:] @ parameters[1:] / 2, np.r_[
                errors.sum(), np.concatenate(slopes) + parameters[1:]
            ]

        self._parameters = optimize.minimize(
            loss, self._parameters, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}
        ).x
        intercept, weights, table = self._unpack(self._parameters)
        return LinearModel(weights, table, float(intercept - weights @ self._centre))
