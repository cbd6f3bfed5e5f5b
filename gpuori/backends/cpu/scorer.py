"""The locator's scorer. A tree tests all seven of its nodes and selects a leaf, so the loop over sites vectorises."""

import numpy as np
from numpy.typing import NDArray

from gpuori.jit import kernel


@kernel
def score_sites(
    values: NDArray[np.int16],
    weights: NDArray[np.int32],
    split_features: NDArray[np.int32],
    split_thresholds: NDArray[np.int16],
    leaves: NDArray[np.int32],
) -> NDArray[np.int32]:
    scores = np.zeros(values.shape[1], np.int32)
    for feature in range(len(weights)):
        weight, row = weights[feature], values[feature]
        for i in range(len(scores)):
            scores[i] += weight * row[i]
    for tree in range(len(leaves)):
        f0, f1, f2, f3, f4, f5, f6 = split_features[tree]
        t0, t1, t2, t3, t4, t5, t6 = split_thresholds[tree]
        l0, l1, l2, l3, l4, l5, l6, l7 = leaves[tree]
        x0, x1, x2, x3, x4, x5, x6 = values[f0], values[f1], values[f2], values[f3], values[f4], values[f5], values[f6]
        for i in range(len(scores)):
            n3, n4 = (l1 if x3[i] >= t3 else l0), (l3 if x4[i] >= t4 else l2)
            n5, n6 = (l5 if x5[i] >= t5 else l4), (l7 if x6[i] >= t6 else l6)
            n1, n2 = (n4 if x1[i] >= t1 else n3), (n6 if x2[i] >= t2 else n5)
            scores[i] += n2 if x0[i] >= t0 else n1
    return scores
