"""One fit of a locator's motifs, features and scorer, on part of a labelled genome."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend
from gpuori.backends.interface import Sites, split_sites
from gpuori.bases import UNKNOWN, Codes
from gpuori.errors import InputError
from gpuori.features.tracks import Track
from gpuori.models.calibration import SCORE_UNIT
from gpuori.models.locator import (
    FILL_BITS,
    HALF_WIDTH,
    MAX_CONTEXT,
    MAX_READOUT_WEIGHT,
    MOTIF_WIDTH,
    READOUT_COUNT,
    Motifs,
    Scorer,
    SiteFeatures,
)
from gpuori.scanning.peaks import core_centres
from gpuori.training.corpus import Corpus, examples_at
from gpuori.training.discovery import discover_motif
from gpuori.training.examples import BACKGROUND, UNUSED, Examples, Floats, by_pair, joined
from gpuori.training.labelled import Spans
from gpuori.training.linear import LinearModel
from gpuori.training.motif_kernel import FLANK, Bags
from gpuori.training.scorer import fit_scorer, share_out
from gpuori.training.sites import AT_RICH, REFIT_READOUT, make_motifs, make_readouts, orient, with_unknown
from gpuori.training.vetoes import find_vetoes

DISCOVERY_BASES = 400_000  # Origins beyond this add time, and little to a motif.
BACKGROUND_BASES = 1_000_000
FRAGMENT_WEIGHT = 0.4
EXTENT_QUANTILE = 0.75


@dataclass(frozen=True, eq=False)
class Fit:
    motifs: Motifs
    features: SiteFeatures
    scorer: Scorer
    sites: Sites  # of the whole genome, the unused part too
    scores: NDArray[np.int32]


def fit_locator(
    corpus: Corpus,
    origins: Spans,
    labels: NDArray[np.int32],
    windows: NDArray[np.int32],
    rng: np.random.Generator,
    device: str = "cpu",
) -> Fit:
    """`labels` has, for each base, its row in `origins`, BACKGROUND or UNUSED."""
    backend, genome = CpuBackend(), corpus.genome
    codes = genome.batch.codes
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

    views = [examples_at(genome, sites[used], site_labels[used], features)]
    views += [examples_at(view, sites[used], site_labels[used], features, FRAGMENT_WEIGHT) for view in corpus.fragments]
    linear, trees, drawn = fit_scorer(views, by_pair(with_unknown(log_odds)), rng, device)

    def log_odds_of(examples: Examples) -> Floats:
        return linear.log_odds(examples) + trees.log_odds(examples.values)

    inside, fakes = site_labels > BACKGROUND, backend.find_sites(corpus.decoys, motifs)
    cloned = examples_at(corpus.cloned, sites[inside], site_labels[inside], features)
    real = joined([drawn, share_out(cloned, log_odds_of(cloned))])
    decoys = examples_at(corpus.decoys, fakes, np.full(len(fakes), BACKGROUND, np.int32), features)
    vetoes = find_vetoes(real, decoys, log_odds_of, windows)
    features, weights = _with_refit(features, linear)
    scorer = (trees + vetoes).scorer(weights, linear.intercept)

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
    starts = background[background + length + FLANK <= len(codes)][: BACKGROUND_BASES // length + 1]
    rest = Bags.cut(codes, np.column_stack([starts, starts + length]))
    discovered, core = orient(discover_motif(bags, rest), rest.composition)
    return np.stack([discovered, AT_RICH]), core


def _with_fills(features: SiteFeatures, background_values: NDArray[np.int16]) -> SiteFeatures:
    """Context that is missing is taken to be that of an average background site."""
    shares = background_values[READOUT_COUNT:].mean(axis=1) / np.diff(features.windows[:, 1:])[:, 0]
    shares[features.windows[:, 0] == Track.KNOWN] = 0  # These windows say how much is missing.
    return replace(features, fills=np.rint(shares * (1 << FILL_BITS)).astype(np.int32))


def _with_refit(features: SiteFeatures, linear: LinearModel) -> tuple[SiteFeatures, NDArray[np.float64]]:
    """The linear model's weights of the motifs' bases become a readout. Returns the weights of all features."""
    unit = (int(np.abs(linear.pair_weights).max() * SCORE_UNIT / MAX_READOUT_WEIGHT) + 1) / SCORE_UNIT
    readouts, weights = features.readouts.copy(), linear.weights.copy()
    readouts[..., REFIT_READOUT] = np.rint(linear.pair_weights / unit)
    weights[REFIT_READOUT] = unit
    return replace(features, readouts=readouts), weights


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
