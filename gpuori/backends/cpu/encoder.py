"""The encodings of windows (gpuori/features/plan.py). A window that overlaps the one before it costs only its step."""

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.bases import UNKNOWN, Codes
from gpuori.features.columns import LEAST_DIVISOR
from gpuori.features.encodings import MAX_K
from gpuori.features.plan import CELLS, FIRST, LAG, NONE, SECOND, SPAN, TABLE, TABLE_SLACK, TALLIES_END, WORDS
from gpuori.jit import kernel

Table = NDArray[np.int32]
Indices = NDArray[np.int64]

_TOP = 3 * MAX_K  # bits in an entry of `_words_ahead`


@kernel
def _words_ahead(codes: Codes) -> NDArray[np.uint32]:
    """For each position, its next MAX_K bases in base 4, and below those bits a flag for each that is unknown."""
    ahead = np.empty(len(codes), np.uint32)
    bases = unknown = 0
    for i in range(len(codes) - 1, -1, -1):
        bases = bases >> 2 | (codes[i] & 3) << 2 * MAX_K - 2
        unknown = (unknown << 1 | (codes[i] == UNKNOWN)) & (1 << MAX_K) - 1
        ahead[i] = bases << MAX_K | unknown
    return ahead


@kernel
def encode_windows(
    codes: Codes,
    starts: Indices,
    ends: Indices,
    shapes: Table,
    tables: Table,
    count_cells: int,
    scalers: Table,
    scaler_weights: NDArray[np.float64],
    terms: Table,
    runs: Table,
    weights: NDArray[np.float32],
    values: NDArray[np.float32],
    sums: Indices,
) -> None:
    """Fill `values`, [window, column]; or, if `sums` has rows, fill that instead, [window, sum]."""
    ahead = _words_ahead(codes)
    tallies = np.zeros(shapes[-1, TALLIES_END], np.int64)
    # Counts are kept as floats, exact below 2**24, so that the columns are one multiplication away.
    sources = np.zeros(count_cells + len(tallies), np.float32)
    scales = np.empty(len(scalers), np.float32)
    found, totals = np.empty(len(ahead), np.uint32), np.empty(TABLE_SLACK, np.int64)
    old_start = old_end = 0
    for window in range(len(starts)):
        start, end = starts[window], ends[window]
        if not (old_start <= start and old_end <= end and start - old_start < old_end - start):
            sources[:] = 0
            tallies[:] = 0
            old_start = old_end = start

        for shape in range(len(shapes)):
            first, second, lag = shapes[shape, FIRST], shapes[shape, SECOND], shapes[shape, LAG]
            cells, table, words = shapes[shape, CELLS], shapes[shape, TABLE], shapes[shape, WORDS]
            width = shapes[shape, TALLIES_END] - words - 1
            unknown_one, unknown_two = (1 << first) - 1, (1 << second) - 1
            old_stop = max(old_end - shapes[shape, SPAN] + 1, old_start)
            leaving = (old_start, min(start, old_stop), -1)
            entering = (max(old_stop, start), end - shapes[shape, SPAN] + 1, 1)
            for low, high, sign in (leaving, entering):
                known = 0
                for at in range(low, high):
                    one, two = np.int64(ahead[np.uint64(at)]), np.int64(ahead[np.uint64(at + lag)])
                    found[np.uint64(known)] = one >> _TOP - 2 * first << 2 * second | two >> _TOP - 2 * second
                    known += (one & unknown_one | two & unknown_two) == 0
                tallies[words] += sign * known
                for i in range(known if cells != NONE else 0):
                    sources[np.uint64(cells + found[i])] += np.float32(sign)
                # Correlations that share a word are summed a vector at a time; surplus lanes go unused.
                for lane in range(0, width, TABLE_SLACK):
                    total = simd.splat(np.int64(0), TABLE_SLACK)
                    for i in range(known):
                        total = simd.add(total, simd.load(tables, table + found[i] * width + lane, TABLE_SLACK))
                    simd.store(totals, 0, total)
                    for i in range(min(TABLE_SLACK, width - lane)):
                        tallies[words + 1 + lane + i] += sign * totals[i]
        old_start, old_end = start, end

        if len(sums):
            for cell in range(count_cells):
                sums[window, cell] = sources[cell]
            for tally in range(len(tallies)):
                sums[window, count_cells + tally] = tallies[tally]
            continue
        for tally in range(len(tallies)):
            sources[count_cells + tally] = tallies[tally]
        for scaler in range(len(scalers)):
            means = 0.0
            for term in range(scalers[scaler, 1], scalers[scaler, 2]):
                means += tallies[terms[term, 0]] / max(tallies[terms[term, 1]], 1)
            divisor = max(1 + scaler_weights[scaler] * means, LEAST_DIVISOR)
            scales[scaler] = 1 / (max(tallies[scalers[scaler, 0]], 1) * divisor)
        for run in range(len(runs)):
            column, source, scale = np.uint64(runs[run, 0]), np.uint64(runs[run, 2]), scales[runs[run, 3]]
            for step in range(np.uint64(runs[run, 1] - runs[run, 0])):
                values[window, column + step] = sources[source + step] * weights[column + step] * scale
