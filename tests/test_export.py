"""Exported classifiers score as the libraries that fitted them do."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

import gpuori
from gpuori.training.papers import export
from gpuori.training.papers.job import Settings
from gpuori.training.papers.learners import boost, fit_inputs, fit_svm, standardised
from gpuori.training.papers.table import Table, score_rows
from tests.samples import chromosome

EVERYTHING = gpuori.encode({"a": chromosome()}, window=300)
VALUES, UNSEEN = EVERYTHING[:600], EVERYTHING[600:]
LABELS = VALUES[:, 0] + VALUES[:, 15] + np.random.default_rng(0).normal(0, 0.04, 600) > 0.2
TABLE = Table(VALUES, LABELS, np.zeros(600, int))


def at_thresholds(forest):
    """Unseen rows, and rows whose values lie on the forest's thresholds or one float to either side."""
    rng, rows = np.random.default_rng(1), np.tile(UNSEEN[:100], (3, 1))
    splits = np.flatnonzero(forest.features >= 0)
    for row in rows:
        chosen = rng.permutation(splits)
        on = forest.values[chosen]
        row[forest.features[chosen]] = np.nextafter(on, on + rng.integers(-1, 2, len(on)).astype(np.float32))
    return np.concatenate([UNSEEN, rows])


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
def test_random_forests(kind):
    fitted = kind(20, random_state=0).fit(VALUES, LABELS)
    forest = export.from_random_forest(fitted)
    rows = at_thresholds(forest)
    assert score_rows(forest, rows) == pytest.approx(fitted.predict_proba(rows)[:, 1], abs=1e-5)


def test_gradient_boosting():
    fitted = GradientBoostingClassifier(n_estimators=30, max_features="sqrt", random_state=0).fit(VALUES, LABELS)
    forest = export.from_gradient_boosting(fitted)
    rows = at_thresholds(forest)
    assert score_rows(forest, rows) == pytest.approx(fitted.decision_function(rows), abs=1e-5)


def test_xgboost():
    booster = boost(TABLE, Settings(), 60, max_depth=5)
    forest = export.from_booster(booster)
    rows = at_thresholds(forest)
    assert score_rows(forest, rows) == pytest.approx(booster.inplace_predict(rows, predict_type="margin"), abs=1e-5)


@pytest.mark.parametrize("columns", [16, 400, 3597])
@pytest.mark.parametrize(("C", "gamma"), [(1, 0), (4, 0), (2**15, 2**-15), (2**15, 2**-5), (2**-5, 2**-9)])
def test_svms(columns, C, gamma):
    svm = fit_svm(TABLE.only(np.arange(columns)), Settings(), 0, C, gamma)
    seen = np.clip(np.rint(standardised(VALUES[:, :columns], svm.inputs) * 8), -127, 127).astype(float) / 8
    fitted = SVC(C=C, kernel="precomputed").fit(rbf_kernel(seen, gamma=svm.gamma), LABELS)
    kernel = rbf_kernel(standardised(UNSEEN[:, :columns], svm.inputs).astype(float), seen, gamma=svm.gamma)
    assert score_rows(svm, UNSEEN) == pytest.approx(fitted.decision_function(kernel), abs=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_networks():
    inputs = fit_inputs(VALUES)
    fitted = MLPClassifier((16,), max_iter=10, random_state=0).fit(standardised(VALUES, inputs), LABELS)
    log_odds = score_rows(export.from_layers(inputs, fitted.coefs_, fitted.intercepts_), UNSEEN)
    expected = fitted.predict_proba(standardised(UNSEEN, inputs))[:, 1]
    assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(expected, abs=1e-5)
