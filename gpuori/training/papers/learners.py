"""The classifiers, each as a function that fits it, and the hyperparameters to try."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import xgboost
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from gpuori.backends.boosters import train_booster
from gpuori.models.classifiers import VECTOR_STEPS, Classifier, Forest, Inputs, Network, Rows, Svm
from gpuori.training.papers import export, on_gpu
from gpuori.training.papers.job import Settings
from gpuori.training.papers.table import Table

# A stack averages 24 forests, so each can be small.
MEMBER_TREES, LONE_TREES = 40, 200
DEEPEST = 10
_WIDEST_INPUT = 3.0  # standard deviations, so that support vectors fit their bytes

Choice = dict[str, Any]


def fit_inputs(values: Rows) -> Inputs:
    """Pareto scaling, to a mean variance of 1. Full standardising would let 1024 noisy 5-mers drown the 2-mers."""
    spreads = values.std(axis=0, dtype=np.float64)
    varies = spreads > 1e-9
    spreads = np.where(varies, spreads, 1)
    mean = spreads[varies].mean() if varies.any() else 1
    scales = varies * np.minimum((spreads * mean) ** -0.5, _WIDEST_INPUT / spreads)
    centres = values.mean(axis=0, dtype=np.float64)
    return Inputs(np.arange(len(scales), dtype=np.int32), centres.astype(np.float32), scales.astype(np.float32))


def standardised(values: Rows, inputs: Inputs) -> Rows:
    return (values - inputs.centres) * inputs.scales


def fit_svm(table: Table, settings: Settings, trees: int, C: float, gamma: float = 0, width: float = 1) -> Svm:
    """Without a `gamma`, the kernel's squared radius is `width` times the number of inputs.

    The examples are rounded to bytes first. That costs no accuracy, and makes the model a quarter of the size.
    """
    inputs = fit_inputs(table.values)
    gamma = gamma or 1 / (width * len(inputs))
    steps = np.clip(np.rint(standardised(table.values, inputs) * VECTOR_STEPS), -127, 127).astype(np.int8)
    rounded = steps / VECTOR_STEPS
    if settings.device == "cuda":
        fit = on_gpu.fit_svm(rounded.astype(np.float32), table.labels, C, gamma)
    else:
        # libsvm's own kernel is many times slower than a matrix product.
        fit = SVC(C=C, kernel="precomputed").fit(rbf_kernel(rounded, gamma=gamma), table.labels)
    weights, bias = np.array(fit.dual_coef_, np.float64).ravel(), float(np.ravel(fit.intercept_)[0])
    return Svm(inputs, weights, bias, steps[fit.support_].T.copy(), gamma)


def fit_ann(table: Table, settings: Settings, trees: int, units: int, alpha: float) -> Network:
    inputs = fit_inputs(table.values)
    network = MLPClassifier(
        (units,), alpha=alpha, learning_rate_init=0.02 / len(inputs) ** 0.3, max_iter=25, random_state=settings.seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Stopping early is the intent.
        network.fit(standardised(table.values, inputs), table.labels)
    return export.from_layers(inputs, network.coefs_, network.intercepts_)


def fit_forest(kind: Any, table: Table, settings: Settings, trees: int, min_samples_leaf: int) -> Forest:
    options = {"n_estimators": trees, "max_depth": DEEPEST, "min_samples_leaf": min_samples_leaf}
    if settings.device == "cuda" and kind is RandomForestClassifier:
        return export.from_random_forest(on_gpu.fit_forest(table.values, table.labels, settings.seed, **options))
    return export.from_random_forest(kind(**options, random_state=settings.seed).fit(table.values, table.labels))


def fit_gb(table: Table, settings: Settings, trees: int, max_depth: int) -> Forest:
    if settings.device == "cuda":
        return fit_xgboost(table, settings, trees, max_depth)
    boosting = GradientBoostingClassifier(
        n_estimators=trees,
        learning_rate=_step(trees),
        max_depth=max_depth,
        max_features="sqrt",
        min_samples_leaf=5,
        random_state=settings.seed,
    )
    return export.from_gradient_boosting(boosting.fit(table.values, table.labels))


def boost(table: Table, settings: Settings, trees: int, max_depth: int) -> xgboost.Booster:
    share = min(3 / table.values.shape[1] ** 0.5, 1)
    options = {"max_depth": max_depth, "eta": _step(trees), "subsample": 0.7, "colsample_bytree": share}
    data = xgboost.QuantileDMatrix(table.values, table.labels, max_bin=32, nthread=1)
    return train_booster(options | {"max_bin": 32, "seed": settings.seed}, data, trees, settings.device)


def fit_xgboost(table: Table, settings: Settings, trees: int, max_depth: int) -> Forest:
    return export.from_booster(boost(table, settings, trees, max_depth))


def _step(trees: int) -> float:
    return float(trees**-0.55)


def _grid(**values: Any) -> list[Choice]:
    return [dict(zip(values, choice, strict=True)) for choice in product(*values.values())]


@dataclass(frozen=True)
class Learner:
    """Features are selected with the first of the quick choices."""

    fit: Callable[..., Classifier]
    quick: list[Choice]
    thorough: list[Choice]

    def choices(self, settings: Settings) -> list[Choice]:
        if not settings.thorough:
            return self.quick
        return [self.quick[0], *(choice for choice in self.thorough if choice != self.quick[0])]


_FOREST_GRIDS = _grid(min_samples_leaf=(3, 10)), _grid(min_samples_leaf=(1, 2, 3, 5, 10, 20))
_BOOSTING_GRIDS = _grid(max_depth=(3, 2, 5)), _grid(max_depth=(1, 2, 3, 4, 5, 6))
LEARNERS = {
    "svm": Learner(
        fit_svm,
        _grid(C=(1.0, 0.3, 4.0), width=(1, 5)),
        _grid(C=[2.0**power for power in range(-5, 16, 2)], gamma=[2.0**power for power in range(-15, -4, 2)]),
    ),
    "ann": Learner(fit_ann, _grid(units=(16,), alpha=(3.0, 0.3)), _grid(units=(8, 16, 64), alpha=(0.1, 0.3, 1, 3, 10))),
    "rf": Learner(partial(fit_forest, RandomForestClassifier), *_FOREST_GRIDS),
    "gb": Learner(fit_gb, *_BOOSTING_GRIDS),
    "ert": Learner(partial(fit_forest, ExtraTreesClassifier), *_FOREST_GRIDS),
    "xgboost": Learner(fit_xgboost, *_BOOSTING_GRIDS),
}
