"""Base codes: the one-byte form in which every stage sees DNA."""

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint8]

A, C, G, T = range(4)
UNKNOWN = 4
LETTERS = np.frombuffer(b"ACGTN", np.uint8)
COMPLEMENT = np.array([T, G, C, A, UNKNOWN], np.uint8)


def reverse_complement(codes: Codes) -> Codes:
    return COMPLEMENT[codes[::-1]]
