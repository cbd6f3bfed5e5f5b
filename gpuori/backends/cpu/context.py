"""The features of sites: readouts of the motif's bases, and counts of tracks in the windows around it."""

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.backends.interface import SITE_SHIFT, Sites
from gpuori.bases import COMPLEMENT, Codes
from gpuori.features.tracks import TRACK_COUNT
from gpuori.jit import kernel
from gpuori.models.locator import FILL_BITS, HALF_WIDTH, MOTIF_WIDTH, READOUT_COUNT


@kernel
def measure_sites(
    codes: Codes,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    bits: NDArray[np.uint64],
    totals: NDArray[np.int32],
    sites: Sites,
    readouts: NDArray[np.int16],
    edges: NDArray[np.int32],
    plan: NDArray[np.uint32],
    windows: NDArray[np.int32],
    fills: NDArray[np.int32],
    values: NDArray[np.int16],
) -> None:
    """Fill `values`, [feature, site]. Indices are unsigned where that spares Numba's test for negative ones."""
    sums = np.empty(READOUT_COUNT, np.int16)
    running = np.empty(len(edges) * TRACK_COUNT, np.int32)
    for i in range(len(sites)):
        position = sites[i] >> SITE_SHIFT
        motif, reverse = (sites[i] & ((1 << SITE_SHIFT) - 1)) >> 1, sites[i] & 1

        sums[:] = 0
        for column in range(MOTIF_WIDTH):
            if reverse:
                code = COMPLEMENT[codes[np.uint64(position + HALF_WIDTH - 1 - column)]]
            else:
                code = codes[np.uint64(position - HALF_WIDTH + column)]
            for readout in range(READOUT_COUNT):
                sums[readout] += readouts[motif, column, code, readout]
        for readout in range(READOUT_COUNT):
            values[readout, i] = sums[readout]

        record = np.searchsorted(starts, position, side="right") - 1
        for edge in range(len(edges)):
            at = np.uint64(min(max(position + edges[edge], starts[record]), ends[record]))
            word, below = at >> np.uint64(6), (np.uint64(1) << (at & np.uint64(63))) - np.uint64(1)
            for track in range(TRACK_COUNT):
                running[edge * TRACK_COUNT + track] = totals[word, track] + simd.count_ones(bits[word, track] & below)

        for window in range(len(windows)):
            count = running[plan[reverse, window, 1]] - running[plan[reverse, window, 0]]
            values[READOUT_COUNT + window, i] = count
        if running[len(running) - TRACK_COUNT] - running[0] < edges[-1] - edges[0]:
            for window in range(len(windows)):
                known = running[plan[reverse, window, 3]] - running[plan[reverse, window, 2]]
                missing = windows[window, 2] - windows[window, 1] - known
                values[READOUT_COUNT + window, i] += (missing * fills[window] + (1 << FILL_BITS - 1)) >> FILL_BITS
