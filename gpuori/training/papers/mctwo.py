"""McTwo (Ge et al. 2016): a filter by the maximal information coefficient (Reshef et al. 2011), then a wrapper."""

import numpy as np
from numpy.typing import NDArray

from gpuori.jit import kernel
from gpuori.models.classifiers import Columns
from gpuori.training.papers.table import Doubles, Table

CANDIDATES = 100  # The paper's fixed threshold on MIC would pass no 6-mer at all.
CELLS_EXPONENT = 0.6  # A grid has at most n to this power cells.
CLUMPS_PER_BIN = 5

Ranks = NDArray[np.int64]


def _ranks(values: NDArray[np.generic]) -> Ranks:
    """How many values are smaller."""
    return np.searchsorted(np.sort(values), values)


@kernel
def _best_over_cuts(cut_ranks: Ranks, bins: Ranks, rows: int, most_columns: int) -> float:
    """The highest normalised information of `rows` fixed bins with any cuts of the other axis."""
    count, clumps = len(bins), CLUMPS_PER_BIN * most_columns
    inside = np.zeros((clumps + 1, rows + 1))  # Points in each clump, by bin and then in all. Ties share a clump.
    for i in range(count):
        clump = cut_ranks[i] * clumps // count
        inside[clump + 1, bins[i]] += 1
        inside[clump + 1, rows] += 1
    below, cuts = np.zeros_like(inside), 1
    for clump in np.flatnonzero(inside[:, rows]):
        for row in range(rows + 1):
            below[cuts, row] = below[cuts - 1, row] + inside[clump, row]
        cuts += 1

    # Minus the entropy of the bins among the points between two cuts, times their number.
    purity = np.zeros((cuts, cuts))
    for end in range(cuts):
        for start in range(end):
            for row in range(rows):
                points = below[end, row] - below[start, row]
                if points > 0:
                    purity[end, start] += points * np.log(points / (below[end, rows] - below[start, rows]))
    best, highest = purity[:, 0].copy(), 0.0
    for columns in range(2, most_columns + 1):
        for end in range(cuts - 1, 0, -1):
            for start in range(1, end):
                best[end] = max(best[end], best[start] + purity[end, start])
        highest = max(highest, (best[-1] - purity[-1, 0]) / count / np.log(min(columns, rows)))
    return highest


@kernel
def _one_way(cut_ranks: Ranks, bin_ranks: Ranks) -> float:
    cells = max(int(len(bin_ranks) ** CELLS_EXPONENT), 4)
    highest = 0.0
    for rows in range(2, cells // 2 + 1):
        highest = max(highest, _best_over_cuts(cut_ranks, bin_ranks * rows // len(bin_ranks), rows, cells // rows))
    return highest


def mic(first: NDArray[np.generic], second: NDArray[np.generic]) -> float:
    """Reshef's approximation: one axis in equal bins, the other cut by dynamic programming; and the other way round."""
    one, other = _ranks(first), _ranks(second)
    return max(_one_way(one, other), _one_way(other, one))


def select_mctwo(table: Table, count: int) -> Columns:
    values, classes = table.values.T, table.labels.astype(np.int64)
    bins = max(int(len(classes) ** CELLS_EXPONENT), 4) // 2
    relevance = np.array([_best_over_cuts(_ranks(column), classes, 2, bins) for column in values])
    kept: list[int] = []
    for column in np.argsort(-relevance, kind="stable")[:CANDIDATES].tolist():
        if all(mic(values[better], values[column]) < relevance[column] for better in kept):
            kept.append(column)
    return np.sort(_best_first(table, kept, count)).astype(np.int32)


def _best_first(table: Table, candidates: list[int], count: int) -> list[int]:
    """Adds the column that most helps a nearest neighbour's leave-one-out balanced accuracy, while one does."""
    labels, best = table.labels, 0.0
    chosen: list[int] = []
    distances = np.diag(np.full(len(labels), np.inf))

    def with_column(column: int) -> Doubles:
        scaled = table.values[:, column] / max(float(np.ptp(table.values[:, column])), 1e-30)
        return np.asarray(distances + np.subtract.outer(scaled, scaled) ** 2)

    def accuracy(column: int) -> float:
        # Rare words are 0 in most rows, so neighbours tie. They share the vote.
        widened = with_column(column)
        nearest = widened == widened.min(axis=1, keepdims=True)
        votes = (nearest & labels).sum(axis=1) / nearest.sum(axis=1)
        return float(votes[labels].mean() + 1 - votes[~labels].mean()) / 2

    while candidates and len(chosen) < count:
        gain, column = max((accuracy(column), column) for column in candidates)
        if chosen and gain <= best:
            break
        best, distances = gain, with_column(column)
        chosen.append(column)
        candidates = [other for other in candidates if other != column]
    return chosen
