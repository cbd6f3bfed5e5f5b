"""gpuori's calls into cuML, against the real package and with no GPU: `make rapids-check`.

What needs a GPU is replaced by scikit-learn's equivalent, after the real signature has accepted the arguments.
"""

import inspect
from contextlib import nullcontext
from types import SimpleNamespace

import cuml
import cupy
import numpy as np
import pytest
import sklearn.ensemble
import sklearn.svm
import treelite

from gpuori.backends.rapids import svm_predictor
from gpuori.training.papers.job import Settings
from gpuori.training.papers.learners import LEARNERS
from gpuori.training.papers.table import Table, score_rows
from tests.samples import random_svm

ROWS = np.random.default_rng(0).normal(size=(200, 30)).astype(np.float32)
TABLE = Table(ROWS, ROWS[:, 0] > 0, np.zeros(200, int))


@pytest.fixture(autouse=True)
def no_stream(monkeypatch):
    monkeypatch.setattr("cuml.internals.outputs.Stream", SimpleNamespace(ptds=nullcontext()))


def replace_fit(monkeypatch, estimator, fit):
    signature = inspect.signature(estimator.fit)

    def checked(self, *arguments, **keywords):
        signature.bind(self, *arguments, **keywords)
        return fit(self, *arguments)

    monkeypatch.setattr(estimator, "fit", checked)


def test_fitting_an_svm(monkeypatch):
    def fit(self, values, labels):
        assert (self.kernel, self.output_type, values.dtype, labels.dtype) == ("rbf", "numpy", np.float32, np.int32)
        return sklearn.svm.SVC(C=self.C, gamma=self.gamma).fit(values, labels)

    assert {"support_", "dual_coef_", "intercept_"} <= set(dir(cuml.svm.SVC))
    replace_fit(monkeypatch, cuml.svm.SVC, fit)
    on_gpu, on_cpu = (LEARNERS["svm"].fit(TABLE, Settings(device=device), 0, C=1.0) for device in ("cuda", "cpu"))
    assert score_rows(on_gpu, ROWS) == pytest.approx(score_rows(on_cpu, ROWS), abs=1e-2)


def test_fitting_a_forest(monkeypatch):
    """cuML's own `as_sklearn` runs, on a forest in the form that its `fit` leaves."""
    fitted = sklearn.ensemble.RandomForestClassifier(5, max_depth=4, random_state=0).fit(ROWS, TABLE.labels)

    def fit(self, values, labels):
        assert (self.n_estimators, self.min_samples_leaf, labels.dtype) == (5, 3, np.int32)
        self._treelite_model_bytes = treelite.sklearn.import_model(fitted).serialize_bytes()
        self.n_outputs_, self._n_samples, self._n_samples_bootstrap = 1, len(values), len(values)
        self.classes_, self.n_classes_, self.n_features_in_ = np.arange(2), 2, values.shape[1]
        return self

    replace_fit(monkeypatch, cuml.ensemble.RandomForestClassifier, fit)
    forest = LEARNERS["rf"].fit(TABLE, Settings(device="cuda"), 5, min_samples_leaf=3)
    assert score_rows(forest, ROWS) == pytest.approx(fitted.predict_proba(ROWS)[:, 1], abs=1e-5)


def test_scoring_with_an_svm(monkeypatch):
    """cuML's own `from_sklearn` runs, with its arrays left on the host."""
    monkeypatch.setattr(cupy, "asarray", np.asarray)
    svm = random_svm(np.random.default_rng(0), ROWS)
    predictor = svm_predictor(svm)
    estimator = predictor.__self__
    inspect.signature(predictor).bind(ROWS)
    assert (estimator.output_type, estimator.kernel, estimator._gamma) == ("cupy", "rbf", svm.gamma)
    assert (estimator.n_support_, estimator.n_features_in_) == (len(svm.weights), len(svm.inputs))
