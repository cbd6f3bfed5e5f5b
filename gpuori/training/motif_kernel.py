"""The expectation step of motif discovery, over bags: stretches of DNA that hold one instance of a motif, or none."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpuori.bases import UNKNOWN, Codes, reverse_complement
from gpuori.jit import kernel
from gpuori.training.labelled import Spans

Matrix = NDArray[np.float64]  # [column, base]

FLANK = 40  # Bases kept on each side of a bag, for a motif whose middle is inside it.
COLUMN_GROUP = 9  # Motif widths are multiples of this: three lookups of three columns a pass.
_LEAST_WEIGHT = 0.005


@dataclass(frozen=True, eq=False)
class Bags:
    codes: Codes  # each bag with its flanks, then the reverse complement of that
    triplets: Codes  # the three codes from each position on, in base 5
    bounds: NDArray[np.int64]  # [2 * bags + 1]

    @classmethod
    def cut(cls, genome: Codes, spans: Spans) -> Self:
        flanked = [genome[start - FLANK : end + FLANK] for start, end in spans]
        strands = [strand for codes in flanked for strand in (codes, reverse_complement(codes))]
        codes = np.concatenate(strands)
        return cls(codes, codes[:-2] * 25 + codes[1:-1] * 5 + codes[2:], np.cumsum([0, *map(len, strands)]))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.bounds)[::2] - 2 * FLANK

    @property
    def composition(self) -> NDArray[np.float64]:
        counts = np.bincount(self.codes, minlength=UNKNOWN)[:UNKNOWN] + 1.0
        return counts / float(counts.sum())

    def match(
        self, odds: Matrix, share: float = 0.5, columns: int = 0
    ) -> tuple[Matrix, NDArray[np.float64], NDArray[np.float64]]:
        """Expected base counts in `columns` around the instances, and each bag's mean and best likelihood ratio.

        `odds` is the motif over the background, and `share` the prior chance that a bag holds an instance.
        """
        by_code = np.column_stack([odds, odds.min(axis=1)]).reshape(-1, 3, 5)
        tables = np.einsum("ta,tb,tc->tabc", by_code[:, 0], by_code[:, 1], by_code[:, 2]).reshape(-1, 125)
        return _expect(self.codes, self.triplets, self.bounds, np.ascontiguousarray(tables), share, columns)


@kernel
def _expect(
    codes: Codes, triplets: Codes, bounds: NDArray[np.int64], tables: NDArray[np.float64], share: float, columns: int
) -> tuple[Matrix, NDArray[np.float64], NDArray[np.float64]]:
    bags = len(bounds) // 2
    counts, means, bests = np.zeros((columns, 5)), np.zeros(bags), np.zeros(bags)
    ratios = np.empty((2, np.max(bounds[1:] - bounds[:-1])))
    for bag in range(bags):
        length = bounds[2 * bag + 1] - bounds[2 * bag] - 2 * FLANK
        total = best = 0.0
        for strand in range(2):
            first = bounds[2 * bag + strand] + FLANK - 3 * len(tables) // 2
            row = ratios[strand, :length]
            row[:] = 1.0
            for k in range(0, len(tables), 3):
                table0, table1, table2 = tables[k], tables[k + 1], tables[k + 2]
                words0, words1, words2 = (
                    triplets[first + 3 * k :],
                    triplets[first + 3 * k + 3 :],
                    triplets[first + 3 * k + 6 :],
                )
                for i in range(length):
                    row[i] *= table0[words0[i]] * table1[words1[i]] * table2[words2[i]]
            for ratio in row:
                total += ratio
                best = max(best, ratio)
        means[bag], bests[bag] = total / (2 * length), best
        to_posterior = share / (2 * length) / (1 - share + share * means[bag])
        for strand in range(2 if columns else 0):
            first = bounds[2 * bag + strand] + FLANK - columns // 2
            for i in range(length):
                weight = ratios[strand, i] * to_posterior
                if weight > _LEAST_WEIGHT:
                    for column in range(columns):
                        counts[column, codes[first + i + column]] += weight
    return counts[:, :UNKNOWN].copy(), means, bests
