"""Scoring with outside libraries: XGBoost for boosted trees, nvForest for random forests, and cuML for SVMs.

A network has no counterpart there, and keeps the built-in scorer. Each library is told its device, never "auto".
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpuori.backends.cuda import CudaBackend
from gpuori.backends.cuda.classifiers import standardise
from gpuori.backends.interface import Backend, DeviceArray
from gpuori.errors import SetupError, needing
from gpuori.models.calibration import SCORE_UNIT
from gpuori.models.classifiers import LEAF, VECTOR_STEPS, Classifier, Forest, Svm
from gpuori.models.locator import TREE_LEAVES, TREE_SPLITS, Scorer

Predictor = Callable[[DeviceArray], DeviceArray]

_needing_rapids = partial(needing, "rapids13", "the rapids scorer")


def forest_predictor(forest: Forest, width: int, device: str) -> Predictor:
    with _needing_rapids():
        from gpuori.backends.boosters import as_booster, on_device
    booster = as_booster(forest, width)
    if forest.boosted:
        return on_device(booster, device).inplace_predict
    with _needing_rapids():
        import nvforest
        import treelite
    model = treelite.frontend.from_xgboost(booster)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of two treelites a minor version apart.
            loaded = nvforest.load_from_treelite_model(model, device="gpu" if device == "cuda" else "cpu")
    except RuntimeError as error:
        raise SetupError(f"nvForest cannot use a GPU here ({error})") from error
    predictor: Predictor = loaded.predict
    return predictor


def as_scikit_svm(svm: Svm) -> Any:
    """cuML takes a fitted SVM only from scikit-learn. So one is fitted to two points, and then given ours."""
    with _needing_rapids():
        from sklearn.svm import SVC
    shell = SVC(gamma=svm.gamma).fit(np.eye(2, len(svm.inputs)), [0, 1])
    order = np.argsort(svm.weights, kind="stable")
    shell.support_ = np.arange(len(order), dtype=np.int32)
    shell.support_vectors_ = np.ascontiguousarray(svm.vectors.T[order] / VECTOR_STEPS)
    shell.dual_coef_, shell.intercept_ = svm.weights[None, order], np.array([svm.bias])
    shell._dual_coef_, shell._intercept_ = -shell.dual_coef_, -shell.intercept_
    shell._n_support = np.bincount(svm.weights > 0, minlength=2).astype(np.int32)
    shell.shape_fit_ = shell.support_vectors_.shape
    return shell


def svm_predictor(svm: Svm) -> Predictor:
    """Of standardised rows."""
    with _needing_rapids():
        import cupy

        allocator = cupy.cuda.get_allocator()
        import cuml.svm
    cupy.cuda.set_allocator(allocator)  # Importing cuML has put one with no pool in its place.
    on_gpu = cuml.svm.SVC.from_sklearn(as_scikit_svm(svm)).set_params(output_type="cupy")
    predictor: Predictor = on_gpu.decision_function
    return predictor


def split_locator(scorer: Scorer) -> tuple[Scorer, Forest]:
    """Its linear model, and its trees in log-odds."""
    none = slice(0)
    linear = replace(
        scorer,
        split_features=scorer.split_features[none],
        split_thresholds=scorer.split_thresholds[none],
        leaves=scorer.leaves[none],
    )
    features = np.column_stack([scorer.split_features, np.full_like(scorer.leaves, LEAF)])
    values = np.column_stack([scorer.split_thresholds - 0.5, scorer.leaves / SCORE_UNIT]).astype(np.float32)
    sizes = np.full(len(features), TREE_SPLITS + TREE_LEAVES, np.int32)
    return linear, Forest(sizes, features.ravel(), values.ravel(), 0.0, boosted=True)


class LibraryForests(Backend[Any]):
    """Put before a backend, this hands its trees to the libraries, on the same device."""

    def __init__(self, threads: int = 1) -> None:
        super().__init__(threads)
        self.workers = 1  # The libraries have threads and streams of their own.
        self._made: dict[object, Any] = {}

    def made_once(self, part: object, make: Callable[[], Any]) -> Any:
        if part not in self._made:
            self._made[part] = make()
        return self._made[part]

    def predict(self, predictor: Predictor, values: DeviceArray) -> DeviceArray:
        return predictor(values).ravel().astype(np.float64)

    def score_forest(self, values: DeviceArray, forest: Forest) -> DeviceArray:
        predictor = self.made_once(forest, partial(forest_predictor, forest, values.shape[1], self.device))
        return self.predict(predictor, values)

    def score(self, values: DeviceArray, scorer: Scorer) -> DeviceArray:
        linear, forest = self.made_once(scorer, partial(split_locator, scorer))
        of_trees = self.score_forest(values.T.astype(np.float32, order="C"), forest) * SCORE_UNIT
        return super().score(values, linear) + of_trees.round().astype(np.int32)  # type: ignore[safe-super]


class RapidsBackend(LibraryForests, CudaBackend):
    def __init__(self, threads: int = 1) -> None:
        super().__init__(threads)
        self.keep_to_one_device()  # The libraries' models stay on the device that they were loaded on.

    def predict(self, predictor: Predictor, values: DeviceArray) -> DeviceArray:
        wait = self.gpu.cupy.cuda.runtime.deviceSynchronize
        wait()
        scores = predictor(values)
        wait()
        return scores.ravel().astype(np.float64)

    def classify(self, values: DeviceArray, classifier: Classifier) -> DeviceArray:
        if not isinstance(classifier, Svm):
            return super().classify(values, classifier)
        standard, _ = standardise(self.gpu, values, classifier.inputs, np.dtype(np.float64))
        return self.predict(self.made_once(classifier, partial(svm_predictor, classifier)), standard)
