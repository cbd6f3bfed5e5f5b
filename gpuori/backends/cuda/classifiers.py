"""The launchers of kernels/classifiers.cu. The matrix product between two of them is cuBLAS's."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cuda.device import Gpu
from gpuori.backends.cuda.sources import BLOCK, ROW_TILE
from gpuori.backends.interface import DeviceArray
from gpuori.models.classifiers import Forest, Inputs, Layer, Member


@lru_cache(maxsize=1024)
def nodes_of(forest: Forest) -> NDArray[np.uint32]:
    """CuPy compiles comparisons to take a subnormal for 0, and a split at 0 has one for its threshold."""
    nodes, tiny = forest.walk.nodes.copy(), np.finfo(np.float32).tiny
    thresholds = nodes.view(np.float32)[:, 1]
    thresholds[(-tiny < thresholds) & (thresholds < 0)] = -tiny
    return nodes


def score_forest(gpu: Gpu, values: DeviceArray, forest: Forest) -> DeviceArray:
    rows, width = values.shape
    scores = gpu.cupy.empty(rows, np.float64)
    gpu.launch(
        "score_forest", rows, ROW_TILE,
        values, rows, width, nodes_of(forest), forest.walk.roots, forest.walk.depths,
        len(forest.sizes), np.float64(forest.bias), scores,
    )  # fmt: skip
    return scores


def standardise(gpu: Gpu, values: DeviceArray, inputs: Inputs, dtype: np.dtype) -> tuple[DeviceArray, DeviceArray]:
    """[row, input], and each row's sum of squares."""
    rows, width = values.shape
    standard, squares = gpu.cupy.empty((rows, len(inputs)), dtype), gpu.cupy.empty(rows, np.float64)
    gpu.launch(
        f"standardise_{dtype}", rows, ROW_TILE,
        values, rows, width, inputs.columns, inputs.centres, inputs.scales, len(inputs), standard, squares,
    )  # fmt: skip
    return standard, squares


def score_layer(gpu: Gpu, values: DeviceArray, layer: Layer) -> DeviceArray:
    rows, dtype = len(values), layer.matrix.dtype
    standard, squares = standardise(gpu, values, layer.inputs, dtype)
    products, scores = gpu.cupy.matmul(standard, gpu.constant(layer.matrix)), gpu.cupy.empty(rows, np.float64)
    gpu.launch(
        f"sum_units_{dtype}", rows, ROW_TILE,
        products, rows, len(layer.weights), layer.offsets, layer.weights, squares,
        np.float64(layer.gamma), np.float64(layer.bias), scores,
    )  # fmt: skip
    return scores


def store_probabilities(gpu: Gpu, scores: DeviceArray, member: Member, out: DeviceArray, column: int) -> None:
    rows, width = out.shape
    line = np.float64(member.slope), np.float64(member.intercept)
    gpu.launch("store_probabilities", rows, BLOCK, scores, rows, *line, out, width, column)
