"""Choosing a locator's sites and features: the discovered motif, AT-rich stretches, and the windows around both."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend, HostBatch
from gpuori.backends.interface import Sites, split_sites
from gpuori.bases import COMPLEMENT, A, Codes, T
from gpuori.features.tracks import RUN_REACH, Track, reach_of
from gpuori.models.locator import (
    HALF_CORE,
    HALF_WIDTH,
    MAX_CONTEXT,
    MOTIF_STEPS,
    MOTIF_WIDTH,
    READOUT_COUNT,
    READOUT_UNIT,
    Motifs,
)
from gpuori.training.discovery import information
from gpuori.training.examples import by_pair
from gpuori.training.motif_kernel import Matrix

# Sites on both strands, per base: of the discovered motif, and of the AT-rich one.
SITE_RATES = (0.003, 0.001)

# Not every origin has the motif, but most yeast origins are AT-rich. Log-odds of A, C, G and T, tapered to each end.
# T leads a little, so that the two strands do not give the same site twice.
AT_RICH = np.hanning(MOTIF_WIDTH + 4)[2:-2, None] * np.array([0.1, -0.43, -0.43, 0.31])

_CANDIDATE_SHARE = 0.03  # Of positions; penalties are scaled so that these fit in a byte.

BIN_EDGES = (10, 27, 50, 75, 100, 150, 220, 300, 450, 700, 1000)
BIN_TRACKS = (
    Track.A, Track.C, Track.G, Track.T, Track.A_TRACT, Track.T_TRACT, Track.WEAK_RUN, Track.TA_STEP,
    Track.FORWARD_FRAME, Track.REVERSE_FRAME,
)  # fmt: skip
RADII = (60, 150, 300, 500, 1000, 1500, 2500, 4000, 6000, MAX_CONTEXT)
RADIUS_TRACKS = (Track.KNOWN, Track.WEAK, Track.TRACT, Track.LONG_TRACT, Track.WEAK_RUN, Track.ISLAND, Track.FRAME)

REFIT_READOUT = READOUT_COUNT - 1  # Left for the weights that the linear model gives to the motif's bases.


def context_windows(context: int) -> NDArray[np.int32]:
    """Bins on each side of a site, and windows centred on it, none of which depends on a base beyond `context`."""
    windows = []
    for track in BIN_TRACKS:
        half = _within(BIN_EDGES, context, track)
        edges = [-edge for edge in reversed(half)] + half
        windows += [(track, start, stop) for start, stop in pairwise(edges)]
    for track in RADIUS_TRACKS:
        windows += [(track, -radius, radius) for radius in _within(RADII, context, track)]
    return np.array(windows, np.int32)


def _within(edges: tuple[int, ...], context: int, track: Track) -> list[int]:
    """An edge that overshoots by no more than a short run is drawn in; the others beyond the limit are dropped."""
    limit = context - reach_of(track)
    return sorted({min(edge, limit) for edge in edges if edge <= limit + RUN_REACH and limit > 0})


def site_bases(codes: Codes, sites: Sites) -> Codes:
    """[site, column], read along each site's strand."""
    position, _, reverse = split_sites(sites)
    bases: Codes = codes[position[:, None] + np.arange(-HALF_WIDTH, HALF_WIDTH)]
    bases[reverse] = COMPLEMENT[bases[reverse, ::-1]]
    return bases


def orient(motif: Matrix, composition: NDArray[np.float64]) -> tuple[Matrix, int]:
    """Log-odds on the strand where the core, the most informative part, is T-rich; and the offset of its centre."""
    width = 2 * HALF_CORE + 1
    start = int(np.argmax(information(motif, composition, width)))
    core = motif[start : start + width]
    if core[:, A].sum() > core[:, T].sum():
        motif, start = motif[::-1, ::-1], MOTIF_WIDTH - width - start
    return np.log(motif / composition), start + HALF_CORE - HALF_WIDTH


def make_motifs(
    log_odds: NDArray[np.float64], core: int, genome: HostBatch, usable: NDArray[np.bool_], sample: Codes
) -> Motifs:
    """Byte penalties, with the limits that give SITE_RATES where `usable`. `sample` is random [site, column] bases."""
    costs = log_odds.max(axis=2, keepdims=True) - log_odds
    penalties = []
    for cost in costs:
        candidate = np.quantile(cost[np.arange(MOTIF_WIDTH), sample].sum(axis=1), _CANDIDATE_SHARE)
        penalties.append(np.minimum(np.rint(cost * 254 / max(candidate, 1)), 255))
    loose = Motifs(
        penalties=np.array(penalties, np.uint8),
        limits=np.full(2, 254, np.uint8),
        cores=np.array([core, 0], np.int32),
        extents=np.full((2, 2), HALF_CORE, np.int32),
        stranded=np.array([True, False]),
    )
    sites = CpuBackend().find_sites(genome, loose)
    sites = sites[usable[split_sites(sites)[0]]]
    limits = []
    for motif, rate in enumerate(SITE_RATES):
        bases = site_bases(genome.batch.codes, sites[split_sites(sites)[1] == motif])
        sums = loose.by_strand[motif, 0, np.arange(MOTIF_WIDTH), bases].sum(axis=1, dtype=np.int64)
        limits.append(min(int(np.searchsorted(np.bincount(sums).cumsum(), rate * usable.sum())), 254))
    return replace(loose, limits=np.array(limits, np.uint8))


def with_unknown(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    """[motif, column, code], where an unknown base matches as badly as its column's worst."""
    return np.dstack([log_odds, log_odds.min(axis=2)])


def make_readouts(log_odds: NDArray[np.float64], core: int) -> NDArray[np.int16]:
    """For a site of the motif: its match, whole, by thirds and in the core. For an AT-rich one: its match, and a 1."""
    by_code = np.clip(with_unknown(log_odds), -6, 6)
    columns = np.arange(MOTIF_WIDTH)
    thirds = [columns * 3 // MOTIF_WIDTH == third for third in range(3)]
    parts = [columns >= 0, *thirds, abs(columns - HALF_WIDTH - core) <= HALF_CORE]
    readouts = np.zeros((2, MOTIF_STEPS, 5, 5, READOUT_COUNT), np.int16)
    for readout, part in enumerate(parts):
        readouts[0, ..., readout] = np.rint(READOUT_UNIT * by_pair(by_code * part[:, None])[0])
    readouts[1, ..., len(parts)] = np.rint(READOUT_UNIT * by_pair(by_code)[1])
    readouts[1, 0, ..., len(parts) + 1] = 1
    return readouts
