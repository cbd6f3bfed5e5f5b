"""Fitting with cuML. It has no CPU mode to fall back on. `make rapids-check` holds these calls to its signatures."""

from typing import Any

import numpy as np

from gpuori.errors import needing
from gpuori.models.classifiers import Rows
from gpuori.training.papers.table import Labels


def import_cuml() -> Any:
    with needing("rapids13", "training on cuda"):
        import cuml.ensemble
        import cuml.svm
    return cuml


def fit_svm(values: Rows, labels: Labels, C: float, gamma: float) -> Any:
    """Has `support_`, `dual_coef_` and `intercept_`, as scikit-learn's does."""
    svm = import_cuml().svm.SVC(C=C, kernel="rbf", gamma=gamma, output_type="numpy")
    return svm.fit(values, labels.astype(np.int32))


def fit_forest(values: Rows, labels: Labels, seed: int, **options: int) -> Any:
    """As a scikit-learn forest. One stream makes the fit repeatable."""
    forest = import_cuml().ensemble.RandomForestClassifier(**options, random_state=seed, n_streams=1)
    return forest.fit(values, labels.astype(np.int32)).as_sklearn()
