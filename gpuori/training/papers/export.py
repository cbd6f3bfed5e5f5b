"""Fitted estimators of scikit-learn and XGBoost as gpuori's plain arrays, with the same scores."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import xgboost
from numpy.typing import NDArray

from gpuori.backends.boosters import trees_of
from gpuori.models.classifiers import LEAF, Forest, Inputs, Network


class _Tree(NamedTuple):
    lefts: list[int]  # negative at a leaf
    rights: list[int]
    features: NDArray[Any]
    thresholds: NDArray[np.float32]  # A row goes right when it is over this.
    leaves: NDArray[Any]


def _forest(trees: Iterable[_Tree], bias: float, boosted: bool) -> Forest:
    features, values = [], []
    for tree in trees:
        order = [0]
        for node in order:
            if tree.lefts[node] >= 0:
                order += (tree.lefts[node], tree.rights[node])
        is_split = np.array(tree.lefts)[order] >= 0
        features.append(np.where(is_split, tree.features[order], LEAF))
        values.append(np.where(is_split, tree.thresholds[order], tree.leaves[order]))
    sizes = np.array([len(nodes) for nodes in features], np.int32)
    return Forest(sizes, np.concatenate(features).astype(np.int32), np.concatenate(values, dtype="f"), bias, boosted)


def _just_under(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.nextafter(values, np.float32(-np.inf))


def _scikit_tree(tree: Any, leaves: NDArray[np.float64]) -> _Tree:
    """Its thresholds are float64. Rounded down, they split every float32 as before; rounded to the nearest, not."""
    nearest = tree.threshold.astype(np.float32)
    thresholds = np.where(nearest > tree.threshold, _just_under(nearest), nearest)
    return _Tree(tree.children_left.tolist(), tree.children_right.tolist(), tree.feature, thresholds, leaves)


def from_random_forest(forest: Any) -> Forest:
    """The score is `predict_proba` of the second class. Extremely randomised trees have the same form."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    shares = (tree.value[:, 0, 1] / np.maximum(tree.value[:, 0].sum(axis=1), 1e-30) / len(trees) for tree in trees)
    return _forest(map(_scikit_tree, trees, shares), 0.0, boosted=False)


def from_gradient_boosting(boosting: Any) -> Forest:
    """The score is `decision_function`."""
    negative, positive = boosting.init_.class_prior_
    trees = [estimator.tree_ for estimator in boosting.estimators_[:, 0]]
    steps = (boosting.learning_rate * tree.value[:, 0, 0] for tree in trees)
    return _forest(map(_scikit_tree, trees, steps), float(np.log(positive / negative)), boosted=True)


def from_booster(booster: xgboost.Booster) -> Forest:
    """The score is the margin, of a booster from `train_booster`. XGBoost goes right from its threshold on."""

    def convert(tree: dict[str, Any]) -> _Tree:
        numbers, features = np.array(tree["split_conditions"], np.float32), np.array(tree["split_indices"])
        return _Tree(tree["left_children"], tree["right_children"], features, _just_under(numbers), numbers)

    return _forest(map(convert, trees_of(booster)), 0.0, boosted=True)


def from_layers(inputs: Inputs, matrices: list[NDArray[Any]], offsets: list[NDArray[Any]]) -> Network:
    """From `coefs_` and `intercepts_` of a network with one hidden layer."""
    weights, matrix = matrices[1].ravel().astype(np.float64), np.ascontiguousarray(matrices[0], np.float32)
    return Network(inputs, weights, float(offsets[1][0]), matrix, offsets[0].astype(np.float64))
