"""Made-up training sequence: the genome in fragments, its origins in vectors, and decoys that look like origins."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Batch
from gpuori.bases import LETTERS, UNKNOWN, C, Codes
from gpuori.jit import kernel
from gpuori.models.locator import HALF_WIDTH
from gpuori.training.labelled import Spans

SHUFFLED_BASES = 6_000_000
DECOY_LENGTH = 10_000
AT_RICH_DECOYS, REPEAT_DECOYS = 80, 80
BACKBONES, BACKBONE_GENES = 100, 20

_STOP_CODONS = (0b11_00_00, 0b11_00_10, 0b11_10_00)  # TAA, TAG and TGA in base 4


def fragmented(batch: Batch, shortest: int, longest: int, rng: np.random.Generator) -> Batch:
    """The same codes with gaps punched in, as if cut into records. Each scale of length gets as many bases."""
    size = len(batch.codes)
    lengths = 1 / rng.uniform(1 / longest, 1 / shortest, size // shortest + 1)
    cuts = np.cumsum(lengths).astype(np.int64)
    cuts = cuts[(batch.starts[0] <= cuts) & (cuts < size)]
    cuts = cuts[cuts < batch.ends[batch.record_at(cuts)]]
    codes = batch.codes.copy()
    codes[cuts] = UNKNOWN
    starts, ends = np.sort(np.r_[batch.starts, cuts + 1]), np.sort(np.r_[batch.ends, cuts])
    parents = batch.record_at(starts)
    names = [batch.names[parent] for parent in parents]
    return Batch(codes, starts, ends, batch.offsets[parents], batch.circles[parents], names, batch.owned)


def cloned(batch: Batch, origins: Spans, rng: np.random.Generator) -> Batch:
    """The same codes with only the origins left, in DNA like a bacterial vector's: even in GC, and partly coding."""
    stock = []
    for _ in range(BACKBONES):
        bases = markov(_pair_weights(rng.uniform(0.45, 0.53), runs=1, skew=0.5), BACKBONE_GENES * 900, rng)
        genes = bases.reshape(BACKBONE_GENES, -1, 3)
        coding = rng.random((BACKBONE_GENES, 1)) < rng.uniform(-0.3, 0.7)
        genes[coding & np.isin(genes @ np.array([16, 4, 1]), _STOP_CODONS), 0] = C
        stock.append(bases)
    codes = np.where(batch.codes == UNKNOWN, batch.codes, np.resize(stock, len(batch.codes)))
    for (start, end), (before, after) in zip(origins, rng.integers(HALF_WIDTH, 120, origins.shape), strict=True):
        codes[start - before : end + after] = batch.codes[start - before : end + after]
    return replace(batch, codes=codes)


def _pair_weights(weak: float, runs: float, skew: float) -> NDArray[np.float64]:
    """`runs` favours a base after its like, and `skew` is A's share of the weak bases."""
    shares = np.array([weak * skew, (1 - weak) / 2, (1 - weak) / 2, weak * (1 - skew)])
    return np.array(shares * runs ** np.eye(4))


@kernel
def _walk(thresholds: NDArray[np.float64], draws: NDArray[np.float64]) -> Codes:
    codes = np.zeros(len(draws), np.uint8)
    for i in range(1, len(draws)):
        for base in range(3):
            codes[i] += draws[i] > thresholds[codes[i - 1], base]
    return codes


def markov(pair_weights: NDArray[np.float64], length: int, rng: np.random.Generator) -> Codes:
    """Random DNA in which each base follows another in proportion to `pair_weights`, [base, next base]."""
    return _walk(np.cumsum(pair_weights / pair_weights.sum(axis=1, keepdims=True), axis=1), rng.random(length))


def pair_counts(codes: Codes) -> NDArray[np.float64]:
    return (
        np.bincount(5 * codes[:-1] + codes[1:], minlength=25).reshape(5, 5)[:UNKNOWN, :UNKNOWN].astype(np.float64) + 1
    )


def decoys(pairs: NDArray[np.float64], rng: np.random.Generator) -> dict[str, bytes]:
    """The genome's dinucleotides with no genes; AT-rich DNA, as in mitochondria; and tandem repeats with errors."""
    made = [markov(pairs, SHUFFLED_BASES, rng)]
    for _ in range(AT_RICH_DECOYS):
        weights = _pair_weights(rng.uniform(0.66, 0.92), np.exp(rng.uniform(-0.7, 0.7)), rng.uniform(0.4, 0.6))
        made.append(markov(weights, DECOY_LENGTH, rng))
    for _ in range(REPEAT_DECOYS):
        repeat = np.resize(rng.choice(4, rng.integers(1, 21), p=[0.35, 0.05, 0.05, 0.55]), DECOY_LENGTH)
        errors = rng.random(DECOY_LENGTH) < rng.uniform(0.01, 0.15)
        made.append(np.where(errors, rng.integers(4, size=DECOY_LENGTH), repeat))
    return {f"decoy{index}": LETTERS[codes].tobytes() for index, codes in enumerate(made)}
