"""One fit of a locator's motifs, features and scorer, on part of a labelled genome."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend, HostBatch
from gpuori.backends.interface import Sites, split_sites
from gpuori.bases import UNKNOWN, Codes
from gpuori.errors import InputError
from gpuori.models.locator import (
    FILL_BITS,
    HALF_WIDTH,
    MAX_CONTEXT,
    MAX_READOUT_WEIGHT,
    MOTIF_WIDTH,
    READOUT_COUNT,
    SCORE_UNIT,
    Motifs,
    Scorer,
    SiteFeatures,
)
from gpuori.scanning.peaks import core_centres
from gpuori.training.discovery import discover_motif
from gpuori.training.labelled import Spans
from gpuori.training.motif_kernel import Bags
from gpuori.training.scorer import BACKGROUND, Examples, fit_scorer
from gpuori.training.sites import AT_RICH, REFIT_READOUT, make_motifs, make_readouts, orient, site_bases

UNUSED = -2  # The label of a base that is neither origin nor background.

DISCOVERY_BASES = 400_000  # Origins beyond this add time, and little to a motif.
BACKGROUND_BASES = 1_000_000
EXTENT_QUANTILE = 0.75


@dataclass(frozen=True, eq=False)
class Fit:
    motifs: Motifs
    features: SiteFeatures
    scorer: Scorer
    sites: Sites  # of the whole genome, the unused part too
    scores: NDArray[np.int32]


def fit_locator(
    genome: HostBatch, origins: Spans, labels: NDArray[np.int32], windows: NDArray[np.int32], rng: np.random.Generator
) -> Fit:
    """`labels` has, for each base, its row in `origins`, BACKGROUND or UNUSED."""
    backend, codes = CpuBackend(), genome.batch.codes
    background = _background_positions(codes, labels, rng)
    log_odds, core = _learn_log_odds(codes, origins, background, rng)
    sample = codes[background[:, None] + np.arange(MOTIF_WIDTH)] % UNKNOWN
    motifs = make_motifs(log_odds, core, genome, labels != UNUSED, sample)

    sites = np.sort(backend.find_sites(genome, motifs))
    site_labels = labels[core_centres(sites, motifs)]
    used = site_labels != UNUSED
    if not (site_labels >= 0).any() or not (site_labels == BACKGROUND).any():
        raise InputError("no motif sets these origins apart from the rest of the genome")
    features = SiteFeatures(make_readouts(log_odds, core), windows, np.zeros(len(windows), np.int32))
    features = _with_fills(features, backend.measure(genome, sites[site_labels == BACKGROUND], features))

    values = backend.measure(genome, sites[used], features).T
    examples = Examples(values, split_sites(sites[used])[1], site_bases(codes, sites[used]), site_labels[used])
    matches = np.dstack([log_odds, log_odds.min(axis=2)])[
        examples.motifs[:, None], np.arange(MOTIF_WIDTH), examples.bases
    ]
    scorer, base_weights, constant = fit_scorer(examples, matches.sum(axis=1), len(motifs), rng)
    features, scorer = _with_refit(features, scorer, base_weights, constant)

    scores = backend.score(backend.measure(genome, sites, features), scorer)
    extents = _extents(motifs, sites, scores, site_labels, origins)
    return Fit(replace(motifs, extents=extents), features, scorer, sites, scores)


def _background_positions(codes: Codes, labels: NDArray[np.int32], rng: np.random.Generator) -> NDArray[np.int64]:
    drawn = rng.integers(len(codes), size=60_000)
    positions: NDArray[np.int64] = drawn[(labels[drawn] == BACKGROUND) & (codes[drawn] != UNKNOWN)]
    if len(positions) < 1000:
        raise InputError("almost all of the genome is origin, ignored or unknown; training needs background too")
    return positions


def _learn_log_odds(
    codes: Codes, origins: Spans, background: NDArray[np.int64], rng: np.random.Generator
) -> tuple[NDArray[np.float64], int]:
    """[motif, column, base] of the discovered and the AT-rich motif, and the core of the first."""
    shuffled = rng.permutation(origins)
    lengths = shuffled[:, 1] - shuffled[:, 0]
    bags = Bags.cut(codes, shuffled[np.cumsum(lengths) - lengths < DISCOVERY_BASES])
    length = int(np.median(lengths))
    starts = np.minimum(background[: BACKGROUND_BASES // length + 1], max(origins.max() - length, background.min()))
    rest = Bags.cut(codes, np.column_stack([starts, starts + length]))
    discovered, core = orient(discover_motif(bags, rest), rest.composition)
    return np.stack([discovered, AT_RICH]), core


def _with_fills(features: SiteFeatures, background_values: NDArray[np.int16]) -> SiteFeatures:
    """Context that is missing is taken to be that of an average background site."""
    shares = background_values[READOUT_COUNT:].mean(axis=1) / np.diff(features.windows[:, 1:])[:, 0]
    return replace(features, fills=np.rint(shares * (1 << FILL_BITS)).astype(np.int32))


def _with_refit(
    features: SiteFeatures, scorer: Scorer, base_weights: NDArray[np.float64], constant: float
) -> tuple[SiteFeatures, Scorer]:
    """Store the weights of the motifs' bases as a readout, and add the constant to the first tree."""
    unit = int(np.abs(base_weights).max() * SCORE_UNIT / MAX_READOUT_WEIGHT) + 1
    readouts, weights, leaves = features.readouts.copy(), scorer.weights.copy(), scorer.leaves.copy()
    readouts[..., REFIT_READOUT] = np.rint(base_weights * SCORE_UNIT / unit)
    weights[REFIT_READOUT] = unit
    leaves[0] += round(constant * SCORE_UNIT)
    return replace(features, readouts=readouts), replace(scorer, weights=weights, leaves=leaves)


def _extents(
    motifs: Motifs, sites: Sites, scores: NDArray[np.int32], labels: NDArray[np.int32], origins: Spans
) -> NDArray[np.int32]:
    """How far the origins reach before and after the core of their best site. AT-rich sites have no before or after."""
    by_score = np.argsort(-scores, kind="stable")
    inside = by_score[labels[by_score] >= 0]
    found, first = np.unique(labels[inside], return_index=True)
    best = sites[inside[first]]
    centres, (_, motif, reverse) = core_centres(best, motifs), split_sites(best)
    reaches = np.column_stack([centres - origins[found, 0], origins[found, 1] - 1 - centres])
    reaches[reverse] = reaches[reverse, ::-1]
    extents = np.full((len(motifs), 2), np.quantile(reaches, EXTENT_QUANTILE))
    for index in np.flatnonzero(motifs.stranded):
        if np.count_nonzero(motif == index) >= 10:
            extents[index] = np.quantile(reaches[motif == index], EXTENT_QUANTILE, axis=0)
    whole_motif = HALF_WIDTH + np.column_stack([motifs.cores, -1 - motifs.cores])
    return np.array(np.clip(extents, whole_motif, MAX_CONTEXT), np.int32)
