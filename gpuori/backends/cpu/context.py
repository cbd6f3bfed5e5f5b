"""The features of sites: readouts of the motif's bases, and counts of tracks in the windows around it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.backends.interface import SITE_SHIFT, Sites
from gpuori.bases import COMPLEMENT, Codes
from gpuori.features.tracks import TRACK_COUNT
from gpuori.jit import kernel
from gpuori.models.locator import FILL_BITS, HALF_WIDTH, MOTIF_STEPS, READOUT_COUNT, SiteFeatures

# A site's running counts come as vectors of tracks, and its features leave as vectors of sites: a square turns them.
_GROUP = TRACK_COUNT


@lru_cache(maxsize=16)
def readouts_by_strand(features: SiteFeatures) -> NDArray[np.int16]:
    """[motif, strand, step, code, next code, readout], to lay along the forward strand."""
    reverse = features.readouts[:, ::-1, COMPLEMENT][:, :, :, COMPLEMENT].swapaxes(2, 3)
    return np.ascontiguousarray(np.stack([features.readouts, reverse], axis=1))


@kernel
def measure_sites(
    codes: Codes,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    bits: NDArray[np.uint64],
    totals: NDArray[np.uint16],
    sites: Sites,
    readouts: NDArray[np.int16],
    edges: NDArray[np.int32],
    plan: NDArray[np.uint32],
    windows: NDArray[np.int32],
    fills: NDArray[np.int32],
    values: NDArray[np.int16],
) -> None:
    """Fill `values`, [feature, site]. Each site sees from its start to its end.

    Fastest when sites of one strand come together, in order of position.
    """
    sums = np.empty(READOUT_COUNT, np.int16)
    cells = len(edges) * TRACK_COUNT
    running = np.zeros((cells, _GROUP), np.uint16)
    first = 0
    while first < len(sites):
        reverse = sites[first] & 1
        size = 0
        while size < _GROUP and first + size < len(sites) and sites[first + size] & 1 == reverse:
            position, kind = sites[first + size] >> SITE_SHIFT, sites[first + size] & ((1 << SITE_SHIFT) - 1)

            total = simd.splat(np.int16(0), READOUT_COUNT)
            for step in range(MOTIF_STEPS):
                at = position - HALF_WIDTH + step
                row = ((kind * MOTIF_STEPS + step) * 5 + codes[np.uint64(at)]) * 5 + codes[np.uint64(at + 1)]
                total = simd.add(total, simd.load(readouts, row * READOUT_COUNT, READOUT_COUNT))
            simd.store(sums, 0, total)
            for readout in range(READOUT_COUNT):
                values[readout, first + size] = sums[readout]

            start, end = starts[first + size], ends[first + size]
            for edge in range(len(edges)):
                at = min(max(position + edges[edge], start), end)
                row = (at >> 6) * TRACK_COUNT
                below = simd.bitwise_and(simd.load(bits, row, TRACK_COUNT), (1 << (at & 63)) - 1)
                before = simd.add(simd.load(totals, row, TRACK_COUNT), simd.count_ones(below))
                simd.store(running, (edge * _GROUP + size) * TRACK_COUNT, before)
            size += 1

        for edge in range(len(edges)):
            simd.transpose(running, edge * _GROUP * TRACK_COUNT, _GROUP)
        for window in range(len(windows)):
            low, high = plan[reverse, window, 0], plan[reverse, window, 1]
            if size == _GROUP:
                counts = simd.subtract(
                    simd.load(running, high * _GROUP, _GROUP), simd.load(running, low * _GROUP, _GROUP)
                )
                simd.store(values, (READOUT_COUNT + window) * len(sites) + first, counts)
            else:
                for i in range(size):
                    values[READOUT_COUNT + window, first + i] = running[high, i] - running[low, i]

        for i in range(size):
            if np.uint16(running[cells - TRACK_COUNT, i] - running[0, i]) < edges[-1] - edges[0]:
                for window in range(len(windows)):
                    known = np.uint16(running[plan[reverse, window, 3], i] - running[plan[reverse, window, 2], i])
                    missing = windows[window, 2] - windows[window, 1] - known
                    filled = (missing * fills[window] + (1 << FILL_BITS - 1)) >> FILL_BITS
                    values[READOUT_COUNT + window, first + i] += filled
        first += size
