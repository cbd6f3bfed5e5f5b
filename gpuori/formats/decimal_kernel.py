"""The kernel that writes rows of float32 as text. Python's formatting would take far longer than the encoding."""

import numpy as np
from numpy.typing import NDArray

from gpuori.bases import Codes
from gpuori.jit import kernel

DIGITS = 9  # Enough to read every float32 back exactly.
LONGEST = 3 + 44 + DIGITS + 1  # "-0.", the zeros of the smallest float32, its digits, and a tab

_TAB, _MINUS, _POINT, _ZERO = b"\t-.0"
_LOWEST_POWER = -46
_POWERS = np.array([float(f"1e{power}") for power in range(_LOWEST_POWER, 56)])


@kernel
def write_row(values: NDArray[np.float32], text: Codes) -> int:
    """A tab and a plain decimal for each finite value. Returns how much of `text`, LONGEST a value, was used."""
    at = 0
    for value in values:
        text[at] = _TAB
        at += 1
        if value == 0:
            text[at] = _ZERO
            at += 1
            continue
        if value < 0:
            text[at] = _MINUS
            at += 1
        size = abs(np.float64(value))
        power = 0
        while size < _POWERS[power - _LOWEST_POWER]:
            power -= 1
        while size >= _POWERS[power + 1 - _LOWEST_POWER]:
            power += 1
        decimals = DIGITS - 1 - power
        digits = np.uint64(size * _POWERS[decimals - _LOWEST_POWER] + 0.5)
        power += digits == np.uint64(10**DIGITS)
        while decimals > 0 and digits % np.uint64(10) == 0:
            digits //= np.uint64(10)
            decimals -= 1

        # From the last place back to the first; a place beyond the digits is a zero.
        end = at + max(power, 0) + 1 + (decimals + 1 if decimals > 0 else 0)
        point = end - 1 - decimals if decimals > 0 else -1
        for place in range(end - 1, at - 1, -1):
            if place == point:
                text[place] = _POINT
            elif place >= end + decimals:
                text[place] = _ZERO
            else:
                text[place] = np.uint64(_ZERO) + digits % np.uint64(10)
                digits //= np.uint64(10)
        at = end
    return at
