"""sefOri's six feature selectors. Each takes a table, a number of columns and a seed, and gives at most so many."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE, chi2, f_classif
from sklearn.linear_model import lars_path
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from gpuori.models.classifiers import Columns, Rows
from gpuori.training.papers.mctwo import select_mctwo
from gpuori.training.papers.table import Table

SVM_C = 0.294
RFE_STEP = 0.1  # of all the columns, dropped in each round


def _z_scores(values: Rows) -> Rows:
    return np.asarray(StandardScaler().fit_transform(values))


def _linear_svm(seed: int) -> Any:
    return LinearSVC(C=SVM_C, dual=True, tol=0.01, max_iter=200, random_state=seed)


def svm_weights(table: Table, seed: int) -> NDArray[np.float64]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.abs(np.ravel(_linear_svm(seed).fit(_z_scores(table.values), table.labels).coef_))


def _eliminate(estimator: Any, table: Table, count: int) -> Columns:
    selector = RFE(estimator, n_features_to_select=min(count, table.values.shape[1]), step=RFE_STEP)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Only the weights' order matters.
        return np.flatnonzero(selector.fit(_z_scores(table.values), table.labels).support_).astype(np.int32)


def _highest(test: Callable[..., Any], table: Table, count: int) -> Columns:
    varying = np.flatnonzero(np.ptp(table.values, axis=0) > 0)
    with np.errstate(divide="ignore"):
        statistics = test(table.values[:, varying].astype(np.float64), table.labels)[0]
    return np.sort(varying[np.argsort(-statistics, kind="stable")[:count]]).astype(np.int32)


def _lasso(table: Table, count: int, seed: int) -> Columns:
    """The penalty is lowered until so many columns have entered, or one has left."""
    targets = table.labels - table.labels.mean()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        active = lars_path(_z_scores(table.values).astype(np.float64), targets, method="lasso", max_iter=count)[1]
    return np.sort(active).astype(np.int32)


def svm_rfe(table: Table, count: int, seed: int) -> Columns:
    return _eliminate(_linear_svm(seed), table, count)


def _rf_rfe(table: Table, count: int, seed: int) -> Columns:
    return _eliminate(RandomForestClassifier(random_state=seed), table, count)


SELECTORS: dict[str, Callable[[Table, int, int], Columns]] = {
    "chi2": lambda table, count, seed: _highest(chi2, table, count),
    "mctwo": lambda table, count, seed: select_mctwo(table, count),
    "rf-rfe": _rf_rfe,
    "svm-rfe": svm_rfe,
    "lasso": _lasso,
    "t-test": lambda table, count, seed: _highest(f_classif, table, count),  # With two classes, F is t squared.
}
