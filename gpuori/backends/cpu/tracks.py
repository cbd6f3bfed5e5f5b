"""Tracks as bit planes, 64 bases to a word, with running totals so that any window is counted in two lookups."""

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.backends.interface import WORD
from gpuori.bases import A, C, Codes, G, T
from gpuori.features.tracks import FRAME_CODONS, LONG_TRACT, SHORT_TRACT, TRACK_COUNT, WEAK_RUN
from gpuori.jit import kernel

Plane = NDArray[np.uint64]

# Words of zeros at each end of a plane. A shift moves bits by at most 3 * FRAME_CODONS / 2, which is under 3 words.
_PAD = 4


@kernel
def _shift(plane: Plane, distance: int, out: Plane) -> None:
    """Bit i of `out` becomes bit i + distance of `plane`."""
    words, bits = distance >> 6, np.uint64(distance & 63)
    low, high, inner = plane[_PAD + words :], plane[_PAD + words + 1 :], out[_PAD:-_PAD]
    for i in range(len(inner)):
        inner[i] = low[i] >> bits | high[i] << np.uint64(1) << (np.uint64(63) - bits)


@kernel
def _keep_runs(plane: Plane, length: int, stride: int, spare: Plane) -> None:
    """Keep what lies in runs of `length` units or more. A unit is `stride` bases, and `plane` marks the first.

    Finds where such runs start, by doubling the length checked, and then spreads those bits the same way.
    """
    done = 1
    while done < length:
        step = min(done, length - done)
        _shift(plane, step * stride, spare)
        for i in range(len(plane)):
            plane[i] &= spare[i]
        done += step
    done = 1
    while done < length * stride:
        step = min(done, length * stride - done)
        _shift(plane, -step, spare)
        for i in range(len(plane)):
            plane[i] |= spare[i]
        done += step


@kernel
def _ahead(plane: Plane, i: int, distance: int) -> np.uint64:
    return np.uint64(plane[i] >> np.uint64(distance) | plane[i + 1] << np.uint64(WORD - distance))


@kernel
def mark_tracks(codes: Codes) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """The bits of every track, and how many are set before each word; both [word, track]."""
    words = len(codes) // WORD
    planes = np.zeros((14, words + 2 * _PAD), np.uint64)
    a, c, g, t = planes[0], planes[1], planes[2], planes[3]
    a_tract, t_tract, a_long, t_long, weak_run = planes[4], planes[5], planes[6], planes[7], planes[8]
    ta_step, gc_step, forward, reverse, spare = planes[9], planes[10], planes[11], planes[12], planes[13]

    for i in range(_PAD, _PAD + words):
        block = simd.load(codes, (i - _PAD) * WORD)
        a[i] = a_tract[i] = a_long[i] = simd.equal(block, simd.splat(A))
        t[i] = t_tract[i] = t_long[i] = simd.equal(block, simd.splat(T))
        c[i] = simd.equal(block, simd.splat(C))
        g[i] = simd.equal(block, simd.splat(G))
        weak_run[i] = a[i] | t[i]

    for i in range(_PAD, _PAD + words):
        a1, c1, g1, t1 = _ahead(a, i, 1), _ahead(c, i, 1), _ahead(g, i, 1), _ahead(t, i, 1)
        a2, c2, g2, t2 = _ahead(a, i, 2), _ahead(c, i, 2), _ahead(g, i, 2), _ahead(t, i, 2)
        codon = (a[i] | c[i] | g[i] | t[i]) & (a1 | c1 | g1 | t1) & (a2 | c2 | g2 | t2)
        forward[i] = codon & ~(t[i] & (a1 & (a2 | g2) | g1 & a2))  # TAA, TAG, TGA
        reverse[i] = codon & ~(a2 & (t1 & (t[i] | c[i]) | c1 & t[i]))  # TTA, CTA, TCA
        ta_step[i] = t[i] & a1
        gc_step[i] = g[i] & c1 | c[i] & g1

    for plane, length, stride in (
        (a_tract, SHORT_TRACT, 1), (t_tract, SHORT_TRACT, 1), (a_long, LONG_TRACT, 1), (t_long, LONG_TRACT, 1),
        (weak_run, WEAK_RUN, 1), (ta_step, 1, 2), (gc_step, 1, 2),
        (forward, FRAME_CODONS, 3), (reverse, FRAME_CODONS, 3),
    ):  # fmt: skip
        _keep_runs(plane, length, stride, spare)

    bits = np.empty((words, TRACK_COUNT), np.uint64)
    totals = np.empty((words + 1, TRACK_COUNT), np.int32)
    totals[0] = 0
    for word in range(words):
        i = word + _PAD
        in_track_order = (
            a[i] | c[i] | g[i] | t[i], a[i], c[i], g[i], t[i], a[i] | t[i],
            a_tract[i], t_tract[i], a_tract[i] | t_tract[i], a_long[i] | t_long[i], weak_run[i],
            ta_step[i], gc_step[i], forward[i], reverse[i], forward[i] | reverse[i],
        )  # fmt: skip
        for track in range(TRACK_COUNT):
            bits[word, track] = in_track_order[track]
            totals[word + 1, track] = totals[word, track] + simd.count_ones(in_track_order[track])
    return bits, totals
