"""A site's score, shared out among the groups of its features."""

from itertools import product
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend
from gpuori.backends.interface import split_sites
from gpuori.features.tracks import FRAME_TRACKS, Track
from gpuori.formats.pieces import numbered_records
from gpuori.models.locator import FILL_BITS, READOUT_COUNT, Locator
from gpuori.scanning.batching import as_one_batch

AVERAGE, MOTIF = "an average site", "motif"
# Each feature that counts a track belongs to the first group that lists it.
CONTEXT_GROUPS = {
    "missing context": (Track.KNOWN,),
    "base composition": (Track.A, Track.C, Track.G, Track.T, Track.WEAK),
    "reading frames": FRAME_TRACKS,
    "tracts and runs of A and T": tuple(Track),
}
_RANDOM_BASES = 200_000


def average_site(model: Locator, motif: int) -> NDArray[np.int16]:
    """The features of a chance match to that motif, in the training genome's average context."""
    codes = np.random.default_rng(0).choice(4, _RANDOM_BASES, p=model.baseline.base_shares).astype(np.uint8)
    backend, (tracks, starts, stops) = CpuBackend(), model.features.windows.T
    with backend.load(as_one_batch([numbered_records([codes])])) as loaded:
        sites = backend.find_sites(loaded, model.motifs)
        readouts = backend.measure(loaded, sites[split_sites(sites)[1] == motif], model.features)[:READOUT_COUNT]
    shares = np.where(tracks == Track.KNOWN, 1, model.features.fills / (1 << FILL_BITS))
    means = readouts.sum(axis=1) / max(readouts.shape[1], 1)
    return np.array(np.rint(np.r_[means, shares * (stops - starts)]), np.int16)


def reasons_for(model: Locator, motif: int, values: NDArray[np.int16]) -> dict[str, float]:
    """Log-odds that add up to the site's: an average site's, and each group's Shapley value against that."""
    names = [MOTIF, *CONTEXT_GROUPS]
    group_of = [0] * READOUT_COUNT + [
        next(index for index, tracks in enumerate(CONTEXT_GROUPS.values(), 1) if track in tracks)
        for track in model.features.windows[:, 0]
    ]
    coalitions = np.array([*product((False, True), repeat=len(names))])
    mixed = np.where(coalitions[:, group_of], values, average_site(model, motif))
    log_odds = model.calibration.log_odds(CpuBackend().score(mixed.T.copy(), model.scorer))
    reasons = {AVERAGE: float(log_odds[0])}
    for index, name in enumerate(names):
        inside = coalitions[:, index]
        weights = [1 / (len(names) * comb(len(names) - 1, others)) for others in coalitions[~inside].sum(axis=1)]
        reasons[name] = float((log_odds[inside] - log_odds[~inside]) @ weights)
    return reasons
