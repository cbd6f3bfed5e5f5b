"""Training windows from a genome. A scan meets mostly look-alikes of origins, so most negatives are drawn there."""

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu.tracks import mark_tracks
from gpuori.bases import UNKNOWN, Codes, reverse_complement
from gpuori.errors import InputError
from gpuori.features.tracks import Track
from gpuori.scanning.finders import MOST_UNKNOWN
from gpuori.training.layout import Layout
from gpuori.training.papers.table import Labels

MOST_POSITIVES = 3000
NEGATIVES_PER_POSITIVE, LEAST_NEGATIVES = 1.5, 900
SHARES = {"promoter": 0.4, "intergenic": 0.35, "coding": 0.25}
PROMOTER_REACH = 100  # A promoter's window ends this near the start of a reading frame.


def draw_windows(
    layout: Layout, window: int, rng: np.random.Generator
) -> tuple[list[Codes], Labels, NDArray[np.int64]]:
    """The windows, their labels and their folds. An origin gives two, one from each strand, a little off its middle."""
    reach = np.minimum(np.diff(layout.origins)[:, 0], 3 * window) // 6
    forward, reverse = (layout.starts_on_origins(window, rng.integers(-reach, reach + 1)) for _ in range(2))
    chosen = rng.permutation(len(forward))[: MOST_POSITIVES // 2]
    negatives = _negatives(layout, window, max(round(NEGATIVES_PER_POSITIVE * 2 * len(chosen)), LEAST_NEGATIVES), rng)
    starts = np.r_[forward[chosen], reverse[chosen], negatives]
    flips = np.r_[np.repeat([False, True], len(chosen)), rng.random(len(negatives)) < 0.5]
    codes = layout.genome.batch.codes
    windows = [codes[start : start + window] for start in starts]
    windows = [reverse_complement(one) if flip else one for one, flip in zip(windows, flips, strict=True)]
    known = np.flatnonzero([np.mean(one == UNKNOWN) <= MOST_UNKNOWN for one in windows])
    labels, folds = known < 2 * len(chosen), layout.folds[starts[known] + window // 2].astype(np.int64)
    if len(np.unique(2 * folds + labels)) < 2 * (layout.folds.max() + 1):
        raise InputError(f"part of the genome has no origin, or no background, that fills a window of {window} bp")
    return [windows[row] for row in known], labels, folds


def _negatives(layout: Layout, window: int, count: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Genes are taken to be the long reading frames, so no annotation is needed."""
    starts = layout.background_starts(window, 100 * count, rng)
    bits = mark_tracks(layout.genome.batch.codes)[0]

    def inside(track: Track, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        places = np.clip(positions, 0, 64 * len(bits) - 1).astype(np.uint64)
        return np.asarray(bits[places // 64, track] >> places % 64 & 1, np.bool_)

    def opens(track: Track, at: NDArray[np.int64], direction: int) -> NDArray[np.bool_]:
        return inside(track, at + direction * PROMOTER_REACH) & ~inside(track, at - direction * PROMOTER_REACH)

    coding = np.mean([inside(Track.FRAME, starts + window * part // 10) for part in range(10)], axis=0) > 0.5
    promoter = ~coding & (opens(Track.FORWARD_FRAME, starts + window, 1) | opens(Track.REVERSE_FRAME, starts, -1))
    kinds = {"promoter": promoter, "intergenic": ~coding & ~promoter, "coding": coding}
    wanted = np.zeros(len(starts), np.bool_)
    for kind, share in SHARES.items():
        wanted[np.flatnonzero(kinds[kind])[: round(share * count)]] = True
    return starts[np.argsort(~wanted, kind="stable")[:count]]  # A kind that is scarce is made up by the others.
