"""Checks that a model's parts run on themselves when made, so that no model can send a kernel out of bounds."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

MAX_DISTANCE = 1_000_000


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def check_array(
    name: str,
    array: NDArray[Any],
    dtype: DTypeLike,
    shape: tuple[int | None, ...],
    limits: tuple[float, float] | None = None,
) -> None:
    """None in `shape` allows any length, and `limits` are inclusive. The array is read-only from here on."""
    require(array.dtype == dtype and array.flags.c_contiguous, f"{name} must be contiguous {np.dtype(dtype)}")
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    require(fits, f"{name} has the shape {array.shape}")
    if limits:
        low, high = limits
        require(((low <= array) & (array <= high)).all(), f"{name} has values outside {low} to {high}")
    array.flags.writeable = False


def check_call_defaults(min_score: float, min_distance: int) -> None:
    require(0 <= min_score <= 1, "min_score is not a probability")
    require(1 <= min_distance <= MAX_DISTANCE, "min_distance is out of range")
