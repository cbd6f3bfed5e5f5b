"""Columns compiled into the arrays that the kernels walk. Only what the chosen columns need is counted.

A window's sums are one row of integers: `count_cells` counts of words, then one total for each tally. A tally sums a
table over the window's words of one shape: a correlation in fixed point, or ones, to count the words themselves.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gpuori.errors import UsageError
from gpuori.features.columns import LEAST_DIVISOR, Column, Correlation, Divisor, Word

CORRELATION_UNIT = 1 << 24
MAX_TALLIES = 1024
MAX_SCALERS = 512
TABLE_SLACK = 8  # A kernel may read this many entries from any place in the tables.

NONE = -1
# The columns of `EncodingPlan.shapes`. CELLS is where its counts start, or NONE. Its tallies run from WORDS, the count
# of its words, up to TALLIES_END. TABLE is where their tables start, [word, correlation].
FIRST, SECOND, LAG, SPAN, CELLS, WORDS, TALLIES_END, TABLE = range(8)
SHAPE_FIELDS = 8


class EncodingPlan:
    """Column c is float32(sums[sources[c]]) * weights[c] * the window's value of scaler scaler_of[c].

    A scaler is 1 / (words * D). It is a row (tally of words, first term, end of terms), and D is 1 + its weight * the
    sum over those terms of one tally divided by another.
    """

    def __init__(self, columns: Sequence[Column]) -> None:
        self.names = [column.name for column in columns]
        divisors = list(dict.fromkeys(column.divisor for column in columns if column.divisor))
        direct = [column.summand for column in columns if isinstance(column.summand, Correlation)]
        correlations = list(dict.fromkeys(direct + [one for divisor in divisors for one in divisor.correlations]))
        counted = dict.fromkeys(column.word for column in columns if isinstance(column.summand, int))
        cell_of, tally_of = self._lay_out_sums(list(counted), correlations)
        scaler_of = self._lay_out_scalers([(column.word, column.divisor) for column in columns], divisors, tally_of)

        sources, weights = [], []
        for _, word, summand, weight, _ in columns:
            if isinstance(summand, Correlation):
                sources.append(self.count_cells + tally_of[summand])
                weights.append(weight / CORRELATION_UNIT)
            else:
                sources.append(cell_of[word] + summand)
                weights.append(weight)
        self.sources = np.array(sources, np.int32)
        self.weights = np.array(weights, np.float32)
        self.scaler_of = np.array(scaler_of, np.int32)
        if self.tallies > MAX_TALLIES or len(self.scalers) > MAX_SCALERS:
            raise UsageError(f"the encodings are over the limit of {MAX_TALLIES} correlations or {MAX_SCALERS} lags")

    def _lay_out_sums(
        self, counted: list[Word], correlations: list[Correlation]
    ) -> tuple[dict[Word, int], dict[Word | Correlation, int]]:
        cell_of: dict[Word, int] = {}
        tally_of: dict[Word | Correlation, int] = {}
        shapes: list[tuple[int, ...]] = []
        tables: list[NDArray[np.int32]] = []
        table_of: dict[tuple[tuple[tuple[str, ...], bool], ...], int] = {}
        self.count_cells = 0
        for word in dict.fromkeys(counted + [one.word for one in correlations]):
            if word in counted:
                cell_of[word] = self.count_cells
                self.count_cells += word.kinds
            own = [one for one in correlations if one.word == word]
            tally_of[word] = len(tally_of)
            for one in own:
                tally_of[one] = len(tally_of)
            same_at_any_lag = tuple((one.properties, one.product) for one in own)
            if own and same_at_any_lag not in table_of:
                table_of[same_at_any_lag] = sum(map(len, tables))
                values = np.column_stack([one.table() for one in own])
                tables.append(np.rint(values * CORRELATION_UNIT).astype(np.int32).ravel())
            table = table_of.get(same_at_any_lag, NONE)
            shapes.append((*word, word.span, cell_of.get(word, NONE), tally_of[word], len(tally_of), table))
        self.shapes = np.array(shapes, np.int32)
        self.tables = np.concatenate([*tables, np.zeros(TABLE_SLACK, np.int32)])
        self.tallies = len(tally_of)
        return cell_of, tally_of

    def _lay_out_scalers(
        self,
        wanted: list[tuple[Word, Divisor | None]],
        divisors: list[Divisor],
        tally_of: dict[Word | Correlation, int],
    ) -> list[int]:
        terms = [(0, 0)]  # Never empty.
        terms_of: dict[Divisor | None, tuple[int, int]] = {None: (0, 0)}
        for divisor in divisors:
            terms_of[divisor] = (len(terms), len(terms) + len(divisor.correlations))
            terms += [(tally_of[one], tally_of[one.word]) for one in divisor.correlations]
        number = {pair: index for index, pair in enumerate(dict.fromkeys(wanted))}
        self.terms = np.array(terms, np.int32)
        self.scalers = np.array([(tally_of[word], *terms_of[divisor]) for word, divisor in number], np.int32)
        self.scaler_weights = np.array([divisor.weight / CORRELATION_UNIT if divisor else 0.0 for _, divisor in number])
        return [number[pair] for pair in wanted]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def longest_word(self) -> int:
        return int(self.shapes[:, SPAN].max())

    @cached_property
    def runs(self) -> NDArray[np.int32]:
        """Rows of (first column, end, first source, scaler), for neighbouring columns with neighbouring sources."""
        keys = zip((self.sources - np.arange(len(self))).tolist(), self.scaler_of.tolist(), strict=True)
        runs, start = [], 0
        for (shift, scaler), members in groupby(keys):
            end = start + len(list(members))
            runs.append((start, end, start + shift, scaler))
            start = end
        return np.array(runs, np.int32)

    def columns_from(self, sums: NDArray[np.int64]) -> NDArray[np.float32]:
        """The kernels' last step, for a record so long that its sums were gathered in parts."""
        tallies = sums[self.count_cells :].tolist()
        scales = np.zeros(len(self.scalers), np.float32)
        for index, (words, first, end) in enumerate(self.scalers):
            means = 0.0
            for total, count in self.terms[first:end]:
                means += tallies[total] / max(tallies[count], 1)
            scales[index] = 1 / (max(tallies[words], 1) * max(1 + self.scaler_weights[index] * means, LEAST_DIVISOR))
        return sums[self.sources].astype(np.float32) * self.weights * scales[self.scaler_of]
