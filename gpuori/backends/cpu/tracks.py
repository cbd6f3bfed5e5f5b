"""Tracks as bit planes, 64 bases to a word, with running totals so that any window is counted in two lookups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.backends.interface import WORD
from gpuori.bases import A, C, Codes, G, T
from gpuori.features.tracks import (
    FRAME_CODONS,
    ISLAND,
    ISLAND_RUN,
    LONG_TRACT,
    SHORT_TRACT,
    TRACK_COUNT,
    WEAK_RUN,
    Track,
)
from gpuori.jit import kernel

Plane = NDArray[np.uint64]

_LANES = 8
# Words of zeros at each end of a plane: a vector's overrun, and a shift of up to 3 * FRAME_CODONS / 2 bits.
_PAD = 2 * _LANES


@kernel
def _shifted(plane: Plane, i: int, distance: int) -> Any:
    """The vector of words at `i`, had the plane's bit n + distance moved to n."""
    low, high = simd.load(plane, i + (distance >> 6), _LANES), simd.load(plane, i + (distance >> 6) + 1, _LANES)
    bits = distance & 63
    return simd.bitwise_or(simd.shift_right(low, bits), simd.shift_left(simd.shift_left(high, 1), 63 - bits))


@kernel
def _keep_runs(plane: Plane, length: int, stride: int) -> None:
    """Keep what lies in runs of `length` units or more. A unit is `stride` bases, and `plane` marks the first.

    Finds where such runs start, by doubling the length checked, and then spreads those bits the same way.
    Each pass moves towards the words that it reads, so it can work in place.
    """
    done = 1
    while done < length:
        step = min(done, length - done)
        for i in range(_PAD, len(plane) - _PAD, _LANES):
            simd.store(plane, i, simd.bitwise_and(simd.load(plane, i, _LANES), _shifted(plane, i, step * stride)))
        done += step
    done = 1
    while done < length * stride:
        step = min(done, length * stride - done)
        for i in range(len(plane) - _PAD - _LANES, _PAD - _LANES, -_LANES):
            simd.store(plane, i, simd.bitwise_or(simd.load(plane, i, _LANES), _shifted(plane, i, -step)))
        done += step


@kernel
def _ahead(plane: Plane, i: int, distance: int) -> np.uint64:
    return np.uint64(plane[i] >> np.uint64(distance) | plane[i + 1] << np.uint64(WORD - distance))


@kernel
def mark_tracks(codes: Codes) -> tuple[NDArray[np.uint64], NDArray[np.uint16]]:
    """The bits of every track, and how many are set before each word (modulo 2**16); both [word, track]."""
    words = len(codes) // WORD
    planes = np.zeros((13, -(-words // _LANES) * _LANES + 2 * _PAD), np.uint64)
    a, c, g, t = planes[0], planes[1], planes[2], planes[3]
    a_tract, t_tract, a_long, t_long, weak_run = planes[4], planes[5], planes[6], planes[7], planes[8]
    ta_step, island, forward, reverse = planes[9], planes[10], planes[11], planes[12]

    for word in range(words):
        i = word + _PAD
        block = simd.load(codes, word * WORD, WORD)
        a[i] = a_tract[i] = a_long[i] = simd.equal(block, A)
        t[i] = t_tract[i] = t_long[i] = simd.equal(block, T)
        c[i] = simd.equal(block, C)
        g[i] = simd.equal(block, G)
        weak_run[i] = island[i] = a[i] | t[i]

    for word in range(words):
        i = word + _PAD
        a1, c1, g1, t1 = _ahead(a, i, 1), _ahead(c, i, 1), _ahead(g, i, 1), _ahead(t, i, 1)
        a2, c2, g2, t2 = _ahead(a, i, 2), _ahead(c, i, 2), _ahead(g, i, 2), _ahead(t, i, 2)
        codon = (a[i] | c[i] | g[i] | t[i]) & (a1 | c1 | g1 | t1) & (a2 | c2 | g2 | t2)
        forward[i] = codon & ~(t[i] & (a1 & (a2 | g2) | g1 & a2))  # TAA, TAG, TGA
        reverse[i] = codon & ~(a2 & (t1 & (t[i] | c[i]) | c1 & t[i]))  # TTA, CTA, TCA
        ta_step[i] = t[i] & a1

    for plane, length, stride in (
        (a_tract, SHORT_TRACT, 1), (t_tract, SHORT_TRACT, 1), (a_long, LONG_TRACT, 1), (t_long, LONG_TRACT, 1),
        (weak_run, WEAK_RUN, 1), (ta_step, 1, 2), (island, ISLAND_RUN, 1),
        (forward, FRAME_CODONS, 3), (reverse, FRAME_CODONS, 3),
    ):  # fmt: skip
        _keep_runs(plane, length, stride)
    before = np.uint64(0)
    for word in range(words):
        i = word + _PAD
        runs = island[i]
        island[i] |= (c[i] | g[i]) & _ahead(island, i, 1) & (runs << np.uint64(1) | before >> np.uint64(WORD - 1))
        before = runs
    _keep_runs(island, np.int64(ISLAND).item(), np.int64(1).item())  # Literals would have it compiled twice.

    bits = np.empty((words, TRACK_COUNT), np.uint64)
    for word in range(words):
        i = word + _PAD
        row = bits[word]
        row[Track.KNOWN.value], row[Track.WEAK.value] = a[i] | c[i] | g[i] | t[i], a[i] | t[i]
        row[Track.A.value], row[Track.C.value], row[Track.G.value], row[Track.T.value] = a[i], c[i], g[i], t[i]
        row[Track.A_TRACT.value], row[Track.T_TRACT.value] = a_tract[i], t_tract[i]
        row[Track.TRACT.value], row[Track.LONG_TRACT.value] = a_tract[i] | t_tract[i], a_long[i] | t_long[i]
        row[Track.WEAK_RUN.value] = weak_run[i]
        row[Track.TA_STEP.value], row[Track.ISLAND.value] = ta_step[i], island[i]
        row[Track.FORWARD_FRAME.value], row[Track.REVERSE_FRAME.value] = forward[i], reverse[i]
        row[Track.FRAME.value] = forward[i] | reverse[i]

    totals = np.empty((words, TRACK_COUNT), np.uint16)
    total = simd.splat(np.uint16(0), TRACK_COUNT)
    for at in range(0, bits.size, TRACK_COUNT):
        simd.store(totals, at, total)
        total = simd.add(total, simd.count_ones(simd.load(bits, at, TRACK_COUNT)))
    return bits, totals
