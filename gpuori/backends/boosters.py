"""XGBoost on a named device, and forests in and out of its format."""

import json
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import xgboost

from gpuori.errors import SetupError
from gpuori.models.classifiers import LEAF, Forest

_NO_PARENT = 2**31 - 1


def on_device(booster: xgboost.Booster, device: str) -> xgboost.Booster:
    """XGBoost only warns when it finds no GPU, and carries on with the CPU."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        booster.set_param({"device": device})
        used = json.loads(booster.save_config())["learner"]["generic_param"]["device"]
    if used.partition(":")[0] != device:
        raise SetupError("XGBoost cannot use a GPU here: it finds none, or this is its CPU-only build")
    return booster


def train_booster(options: Mapping[str, Any], data: xgboost.DMatrix, trees: int, device: str) -> xgboost.Booster:
    """Logistic, on one thread, and from log-odds of 0."""
    fixed = {"objective": "binary:logistic", "base_score": 0.5, "nthread": 1}
    booster = on_device(xgboost.Booster({**fixed, **options}, [data]), device)
    for iteration in range(trees):
        booster.update(data, iteration)
    return booster


def trees_of(booster: xgboost.Booster) -> list[dict[str, Any]]:
    return list(json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"])


def as_booster(forest: Forest, width: int) -> xgboost.Booster:
    """A regressor on `width` columns, with the forest's scores."""
    bounds = np.cumsum(forest.sizes)[:-1]
    trees = [
        _tree(number, features, values, width)
        for number, (features, values) in enumerate(
            zip(np.split(forest.features, bounds), np.split(forest.values, bounds), strict=True)
        )
    ]
    model = {
        "gbtree_model_param": {"num_trees": str(len(trees)), "num_parallel_tree": "1"},
        "iteration_indptr": list(range(len(trees) + 1)),
        "tree_info": [0] * len(trees),
        "trees": trees,
    }
    shape = {"base_score": f"{forest.bias:.9e}", "num_class": "0", "num_feature": str(width), "num_target": "1"}
    learner = {
        "attributes": {},
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": shape,
        "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
    }
    return xgboost.Booster(model_file=bytearray(json.dumps({"learner": learner, "version": [2, 1, 0]}).encode()))


def _tree(number: int, features: Any, values: Any, width: int) -> dict[str, Any]:
    is_split, size = features != LEAF, len(features)
    lefts = 2 * np.cumsum(is_split) - 1
    # XGBoost goes right from its threshold on; a forest, only above its own.
    conditions = np.where(is_split, np.nextafter(values, np.float32(np.inf)), values)
    conditions[is_split & (values == 0)] = np.finfo(np.float32).tiny  # A GPU may take a subnormal for 0.
    return {
        "id": number,
        "tree_param": {"num_nodes": str(size), "num_feature": str(width), "num_deleted": "0", "size_leaf_vector": "1"},
        "left_children": np.where(is_split, lefts, -1).tolist(),
        "right_children": np.where(is_split, lefts + 1, -1).tolist(),
        "parents": [_NO_PARENT, *np.repeat(np.flatnonzero(is_split), 2).tolist()],
        "split_indices": np.maximum(features, 0).tolist(),
        "split_conditions": conditions.tolist(),
        **{key: [0] * size for key in ("split_type", "default_left")},
        **{key: [1.0] * size for key in ("base_weights", "loss_changes", "sum_hessian")},
        **{f"categories{key}": [] for key in ("", "_nodes", "_segments", "_sizes")},
    }
