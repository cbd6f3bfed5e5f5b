"""The form that every column of every encoding takes: a window's sum of something, times a weight, over two divisors.

    column = weight * sum / words / D

`words` counts the window's words that have no unknown base. D is 1, except in the pseudo-compositions.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuori.features.properties import property_values

# Series correlations can be negative, and take D through zero. On real DNA that needs a window of about 50 bp.
LEAST_DIVISOR = 0.1


class Word(NamedTuple):
    """`first` bases, and then `second` bases that start `lag` after the first's start."""

    first: int
    second: int = 0
    lag: int = 0

    @property
    def span(self) -> int:
        return max(self.first, self.lag + self.second)

    @property
    def kinds(self) -> int:
        return 1 << 2 * (self.first + self.second)


class Correlation(NamedTuple):
    """A number for each two-part word: the mean squared difference of the parts' properties, or their product."""

    word: Word
    properties: tuple[str, ...]
    product: bool

    def table(self) -> NDArray[np.float64]:
        values = property_values(self.properties)
        first, second = values[:, :, None], values[:, None, :]
        return np.ravel(np.mean(first * second if self.product else (first - second) ** 2, axis=0))


@dataclass(frozen=True, eq=False)
class Divisor:
    """D = 1 + weight * the sum of the correlations' window means."""

    weight: float
    correlations: tuple[Correlation, ...]


class Column(NamedTuple):
    name: str
    word: Word
    summand: int | Correlation  # A number stands for the count of that one word, read in base 4.
    weight: float = 1.0
    divisor: Divisor | None = None
