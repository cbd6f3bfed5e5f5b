"""Scoring rows with a forest or a layer (gpuori/models/classifiers.py). A row's score does not depend on the others."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.jit import kernel
from gpuori.models.classifiers import Columns, Layer, Rows
from gpuori.simd import FLOAT_BYTES

Doubles = NDArray[np.float64]

_WALKERS = 32  # Rows that go down a tree together, so that their loads overlap.
_PANEL = 64  # units
_TILE = 6  # rows
_RUN = 128  # Inputs that are summed apart. One long float32 sum would lose a digit.
_FEATURE, _THRESHOLD, _CHILD, _VALUE = range(4)

_PANELS: WeakKeyDictionary[Layer, tuple[Any, ...]] = WeakKeyDictionary()


@kernel
def score_forest(
    values: Rows, nodes: NDArray[np.uint32], floats: Rows, roots: Columns, depths: Columns, bias: float
) -> Doubles:
    """`floats` is `nodes`, seen as float32."""
    scores = np.full(len(values), bias)
    width, cells = np.uint64(values.shape[1]), values.ravel()
    fields, numbers = nodes.ravel(), floats.ravel()
    places = np.empty(_WALKERS, np.uint64)
    for first in range(0, len(values), _WALKERS):
        count = min(_WALKERS, len(values) - first)
        for tree in range(len(roots)):
            places[:] = 4 * roots[tree]
            for _ in range(depths[tree]):
                for i in range(count):
                    at = places[i]
                    value = cells[np.uint64(first + i) * width + fields[at + np.uint64(_FEATURE)]]
                    goes_right = np.uint64(value > numbers[at + np.uint64(_THRESHOLD)])
                    places[i] = np.uint64(4) * (fields[at + np.uint64(_CHILD)] + goes_right)
            for i in range(count):
                scores[np.uint64(first + i)] += numbers[places[i] + np.uint64(_VALUE)]
    return scores


def panels_of(layer: Layer) -> tuple[Columns, Rows, Rows, NDArray[np.floating], Doubles, Doubles]:
    """The layer's arrays, with its matrix as [panel, input, unit] and the last panel filled up with idle units."""
    if layer not in _PANELS:
        inputs, idle = layer.inputs, -len(layer.weights) % _PANEL
        panels = np.pad(layer.matrix, ((0, 0), (0, idle))).reshape(len(inputs), -1, _PANEL).transpose(1, 0, 2).copy()
        units = (np.pad(values, (0, idle)) for values in (layer.offsets, layer.weights))
        _PANELS[layer] = (inputs.columns.copy(), inputs.centres.copy(), inputs.scales.copy(), panels, *units)
    return _PANELS[layer]


@kernel
def _exp_of_negative(x: float) -> float:
    """To 1e-9, as a short series squared six times. Unlike a call to the C library, this vectorises."""
    t = max(x, -32.0) * (1 / 64)
    y = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))
    for _ in range(6):
        y *= y
    return y


@kernel
def _multiply(inputs: NDArray[np.floating], panel: NDArray[np.floating], products: NDArray[np.floating]) -> None:
    """A tile's sums stay in registers, and a run of the panel stays in the nearest cache while all rows pass it."""
    one, zero = panel.dtype.type(1), simd.load_floats(np.zeros(_PANEL, panel.dtype), 0)
    for first in range(0, len(panel), _RUN):
        for lane in range(0, _PANEL, FLOAT_BYTES // panel.itemsize):
            for row in range(0, len(inputs), _TILE):
                t0 = t1 = t2 = t3 = t4 = t5 = zero
                for i in range(first, min(first + _RUN, len(panel))):
                    units, at = simd.load_floats(panel, i * _PANEL + lane), np.uint64(i)
                    t0 = simd.multiply_add(t0, units, inputs[row, at])
                    t1 = simd.multiply_add(t1, units, inputs[row + 1, at])
                    t2 = simd.multiply_add(t2, units, inputs[row + 2, at])
                    t3 = simd.multiply_add(t3, units, inputs[row + 3, at])
                    t4 = simd.multiply_add(t4, units, inputs[row + 4, at])
                    t5 = simd.multiply_add(t5, units, inputs[row + 5, at])
                for index, total in enumerate((t0, t1, t2, t3, t4, t5)):
                    place = (row + index) * _PANEL + lane
                    if first:
                        total = simd.multiply_add(total, simd.load_floats(products, place), one)
                    simd.store(products, place, total)


@kernel
def score_layer(
    values: Rows,
    columns: Columns,
    centres: Rows,
    scales: Rows,
    panels: NDArray[np.floating],
    offsets: Doubles,
    weights: Doubles,
    gamma: float,
) -> Doubles:
    """A matrix product whose panels are summed as they are made. BLAS would write them all out, would start threads of
    its own, and would round a row by its place in the batch."""
    width, padded = len(columns), -(-len(values) // _TILE) * _TILE
    inputs, spreads = np.zeros((padded, width), panels.dtype), np.zeros(padded)
    for row in range(len(values)):
        square = 0.0
        for i in range(width):
            value = (values[row, np.uint64(columns[i])] - centres[i]) * scales[i]
            inputs[row, i] = value
            square += np.float64(value) * value
        spreads[row] = gamma * square

    sums, products = np.zeros((padded, _PANEL)), np.zeros((padded, _PANEL), panels.dtype)
    for panel in range(len(panels)):
        _multiply(inputs, panels[panel], products)
        own_offsets, own_weights = offsets[panel * _PANEL :], weights[panel * _PANEL :]
        for row in range(len(values)):
            own, totals, spread = products[row], sums[row], spreads[row]
            if gamma:
                for unit in range(len(totals)):
                    totals[unit] += own_weights[unit] * _exp_of_negative(own[unit] + own_offsets[unit] - spread)
            else:
                for unit in range(len(totals)):
                    totals[unit] += own_weights[unit] * max(own[unit] + own_offsets[unit], 0.0)
    scores = np.zeros(len(values))
    for row in range(len(values)):
        for unit in range(_PANEL):
            scores[row] += sums[row, unit]
    return scores
