"""The motif pass. One byte shuffle scores two columns at 64 positions, and sums saturate at 255, above every limit."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.backends.interface import SITE_SHIFT, Sites
from gpuori.bases import UNKNOWN, Codes
from gpuori.jit import kernel
from gpuori.models.locator import HALF_WIDTH, MOTIF_WIDTH, SITE_RADIUS, Motifs
from gpuori.simd import BYTE_LANES

Bytes = NDArray[np.uint8]

_NO_MATCH = 255
# In a vector loaded from _MIDDLE lanes before a position, the lanes of its rivals on each side.
_MIDDLE = BYTE_LANES // 2
_LEFT = np.uint64(((1 << SITE_RADIUS) - 1) << (_MIDDLE - SITE_RADIUS))
_RIGHT = np.uint64(((1 << SITE_RADIUS) - 1) << (_MIDDLE + 1))


@lru_cache(maxsize=16)
def lookup_tables(motifs: Motifs) -> tuple[Bytes, Bytes]:
    """[motif, step, strand, 16] for steps of two known bases, and for steps of one code."""
    by_column = motifs.by_strand.swapaxes(1, 2).astype(np.int32)
    pairs = by_column[:, 0::2, :, :4, None] + by_column[:, 1::2, :, None, :4]
    singles = np.pad(by_column, [(0, 0)] * 3 + [(0, simd.TABLE_SIZE - 5)])
    return np.minimum(pairs, _NO_MATCH).astype(np.uint8, order="C"), singles.astype(np.uint8, order="C")


@kernel
def _sum_penalties(codes: Codes, pairs: Bytes, by_pair: Bytes, by_code: Bytes, forward: Bytes, reverse: Bytes) -> None:
    """The penalty of the motif that starts at each position, on both strands."""
    for at in range(0, len(codes) - BYTE_LANES, BYTE_LANES):
        plus = minus = simd.splat(np.uint8(0), BYTE_LANES)
        if simd.equal(simd.load(codes, at, BYTE_LANES), UNKNOWN) | simd.equal(
            simd.load(codes, at + BYTE_LANES, BYTE_LANES), UNKNOWN
        ):
            for step in range(MOTIF_WIDTH):
                indices = simd.load(codes, at + step, BYTE_LANES)
                plus = simd.saturating_add(plus, simd.lookup(by_code, 32 * step, indices))
                minus = simd.saturating_add(minus, simd.lookup(by_code, 32 * step + 16, indices))
        else:
            for step in range(HALF_WIDTH):
                indices = simd.load(pairs, at + 2 * step, BYTE_LANES)
                plus = simd.saturating_add(plus, simd.lookup(by_pair, 32 * step, indices))
                minus = simd.saturating_add(minus, simd.lookup(by_pair, 32 * step + 16, indices))
        simd.store(forward, at, plus)
        simd.store(reverse, at, minus)


@kernel
def _blank_between_records(penalties: Bytes, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> None:
    cleared = 0
    for record in range(len(starts)):
        penalties[cleared : starts[record]] = _NO_MATCH
        cleared = max(starts[record], ends[record] - MOTIF_WIDTH + 1)
    penalties[cleared:] = _NO_MATCH


@kernel
def _append_minima(penalties: Bytes, limit: int, kind: int, sites: Sites, count: int) -> int:
    """Of equal rivals the one nearer the motif's 5' end wins, which reads the same from either strand."""
    upstream, downstream = (_RIGHT, _LEFT) if kind & 1 else (_LEFT, _RIGHT)
    for at in range(BYTE_LANES, len(penalties) - 2 * BYTE_LANES, BYTE_LANES):
        here = simd.load(penalties, at, BYTE_LANES)
        candidates = simd.at_most(here, limit)
        if candidates == 0:
            continue
        for distance in (-3, -2, -1, 1, 2, 3):
            candidates &= simd.at_most(here, simd.load(penalties, at + distance, BYTE_LANES))
        while candidates:
            start = at + simd.trailing_zeros(candidates)
            candidates &= candidates - np.uint64(1)
            own, rivals = penalties[start], simd.load(penalties, start - _MIDDLE, BYTE_LANES)
            beaten = simd.at_most(rivals, own) & upstream | ~simd.at_least(rivals, own) & downstream
            sites[count] = (start + HALF_WIDTH) << SITE_SHIFT | kind
            count += beaten == 0
    return count


@kernel
def find_sites(
    codes: Codes, starts: NDArray[np.int64], ends: NDArray[np.int64], by_pair: Bytes, by_code: Bytes, limits: Bytes
) -> Sites:
    pairs = np.empty_like(codes)
    following = codes[1:]
    for i in range(len(following)):
        pairs[i] = (codes[i] << 2 | following[i]) & 15
    penalties = np.empty((2, len(codes)), np.uint8)
    # Sites of one kind stand over SITE_RADIUS apart.
    sites = np.empty(2 * len(limits) * (len(codes) // SITE_RADIUS + 1), np.int64)
    count = np.int64(0).item()  # A literal 0 would have `_append_minima` compiled twice.
    for motif in range(len(limits)):
        _sum_penalties(codes, pairs, by_pair[motif], by_code[motif], penalties[0], penalties[1])
        for strand in range(2):
            _blank_between_records(penalties[strand], starts, ends)
            count = _append_minima(penalties[strand], limits[motif], 2 * motif + strand, sites, count)
    return sites[:count].copy()
