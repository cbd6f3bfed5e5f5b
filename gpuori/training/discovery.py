"""Motif discovery: expectation-maximisation from many enriched words, narrow at first, then at full width."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gpuori.bases import UNKNOWN
from gpuori.models.locator import MOTIF_WIDTH
from gpuori.training.motif_kernel import COLUMN_GROUP, Bags, Matrix

SEED_LENGTHS = (8, 6)
SEEDS_PER_LENGTH = 12
NARROW_WIDTH = 2 * COLUMN_GROUP
NARROW_ROUNDS, WIDE_ROUNDS = 8, 24
FINALISTS = 6
PSEUDOCOUNT = 4.0
SLACK = 6  # How far a motif may slide in one round.


def discover_motif(origins: Bags, background: Bags) -> Matrix:
    """Base frequencies of the motif that best tells origins from the background, whose bags have one length.

    The fit is against the origins' own composition; against the genome's, it would learn only that they are AT-rich.
    """
    composition = origins.composition
    seeds = (seed for length in SEED_LENGTHS for seed in _seeds(origins, background, length))
    narrow = [_refine(origins, composition, _around(seed, composition), NARROW_WIDTH, NARROW_ROUNDS) for seed in seeds]
    finalists: list[Matrix] = []
    signatures: list[NDArray[np.float64]] = []
    for motif, _ in sorted(narrow, key=lambda fit: -fit[1]):
        # Many seeds reach one motif, shifted or flipped. Such twins match the same origins.
        signature = np.log(origins.match(motif / composition)[1])
        if len(finalists) < FINALISTS and not any(_correlated(signature, other) for other in signatures):
            signatures.append(signature)
            finalists.append(_refine(origins, composition, motif, MOTIF_WIDTH, WIDE_ROUNDS)[0])
    return max(finalists, key=lambda motif: _contrast(motif, origins, background))


def information(motif: Matrix, composition: NDArray[np.float64], width: int) -> NDArray[np.float64]:
    """Relative entropy of each run of `width` columns."""
    return np.convolve((motif * np.log2(motif / composition)).sum(axis=1), np.ones(width), "valid")


def _correlated(one: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    one, other = one - one.mean(), other - other.mean()
    return bool(one @ other >= 0.85 * np.linalg.norm(one) * np.linalg.norm(other))


def _words(bags: Bags, length: int) -> NDArray[np.int64]:
    """The word at each position as a number; 4**length where it has an unknown base."""
    columns = sliding_window_view(bags.codes, length).T
    words = np.zeros(columns.shape[1], np.int64)
    for column in columns:
        words = 4 * words + np.where(column == UNKNOWN, 4**length, column)
    words[words > 4**length] = 4**length
    return words


def _seeds(origins: Bags, background: Bags, length: int) -> Iterator[NDArray[np.int64]]:
    """Unlike words that are in more origins than both the genome and the origins' composition would explain."""
    kinds = 4**length + 1
    words = _words(origins, length)
    bag = np.repeat(np.arange(len(origins.lengths)), np.diff(origins.bounds[::2]))[: len(words)]
    observed = np.bincount(np.unique(bag * kinds + words) % kinds, minlength=kinds)[:-1]
    spelled = np.arange(kinds - 1)[:, None] >> 2 * np.arange(length)[::-1] & 3
    in_genome = np.bincount(_words(background, length), minlength=kinds)[:-1] / len(background.codes)
    rate = np.maximum(in_genome, origins.composition[spelled].prod(axis=1))
    expected = 0.5 - len(origins.lengths) * np.expm1(-rate * len(words) / len(origins.lengths))
    surprise = np.where(observed > expected, observed * np.log((observed + 1e-9) / expected) - observed + expected, 0)

    used: set[tuple[int, ...]] = set()
    found = 0
    for word in spelled[np.argsort(-surprise, kind="stable")]:
        parts = {tuple(strand[i : i + length - 2]) for strand in (word, 3 - word[::-1]) for i in range(3)}
        if not parts & used:
            used |= parts
            yield word
            found += 1
            if found == SEEDS_PER_LENGTH:
                return


def _around(seed: NDArray[np.int64], composition: NDArray[np.float64]) -> Matrix:
    motif = np.tile(composition, (NARROW_WIDTH, 1))
    start = (NARROW_WIDTH - len(seed)) // 2
    motif[start : start + len(seed)] = 0.3 * composition + 0.7 * np.eye(4)[seed]
    return motif


def _refine(
    origins: Bags, composition: NDArray[np.float64], motif: Matrix, width: int, rounds: int
) -> tuple[Matrix, float]:
    """The motif at `width` after some rounds, and its log-likelihood ratio. Every fourth round may slide it."""
    share = 0.5
    for round_ in range(rounds):
        counts, ratios, _ = origins.match(motif / composition, share, width + 2 * SLACK * (round_ % 4 == 0))
        counts += PSEUDOCOUNT * composition
        wider = counts / counts.sum(axis=1, keepdims=True)
        start = int(np.argmax(information(wider, composition, width)))
        motif = wider[start : start + width]
        share = float(np.clip(np.mean(share * ratios / (1 - share + share * ratios)), 0.15, 0.9))
    return motif, float(np.log(1 - share + share * ratios).sum())


def _contrast(motif: Matrix, origins: Bags, background: Bags) -> float:
    """How rarely the genome matches as well as the origins do, if about half of them hold the motif."""
    odds = motif / background.composition
    chance = np.sort(background.match(odds)[2])
    better = len(chance) - np.searchsorted(chance, origins.match(odds)[2])
    p_values = 1 - (1 - (better + 1) / (len(chance) + 2)) ** (origins.lengths / background.lengths[0])
    return float(np.log(0.5 + 0.1 * p_values**-0.8).sum())
