"""Round steps for an axis."""

import math


def round_step(least: float) -> int:
    """The smallest of 1, 2, 5, 10, 20, 50 and so on that is at least that."""
    power = 10 ** int(math.log10(max(least, 1)))
    return int(next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least))
