"""Bringing the contents of older model files up to the current format."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

# In a fragment that holds an origin, the best site has at least these odds against a fragment that holds none.
_LEAST_EVIDENCE = 0.2
_LENGTHS = np.array([150, 3000], np.int32)


def add_fragment_calibration(model: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """Format 1 to 2. A call's odds, over the odds that any fragment of that length holds an origin, are even odds."""
    slope, intercept = model["calibration"]["slope"], model["calibration"]["intercept"]
    density = max(model["card"]["origins"], 1) / max(model["card"]["bases"], 30_000)
    intercepts = intercept - np.log(density * _LENGTHS)
    arrays["fragments.lengths"] = _LENGTHS
    arrays["fragments.lines"] = np.column_stack([np.full(len(_LENGTHS), float(slope)), intercepts])
    model["fragments"] = {"floor": (math.log(_LEAST_EVIDENCE) - intercepts[0]) / slope}
