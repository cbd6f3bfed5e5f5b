"""Sequences and models for the tests: one real chromosome, and seeded awkward ones."""

import functools
import gzip
from pathlib import Path

import numpy as np

from gpuori.features.tracks import TRACK_COUNT
from gpuori.formats.genome import GenomeReader
from gpuori.models.baseline import Baseline
from gpuori.models.card import Card
from gpuori.models.locator import Calibration, Locator, Motifs, Scorer, SiteFeatures
from gpuori.scanning.batching import Batcher
from tests.reference import reverse_complement

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "chrVI.fa.gz"


@functools.cache
def chromosome():
    return "".join(gzip.decompress(EXAMPLE.read_bytes()).decode().splitlines()[1:])


def fasta(records, width=60):
    lines = []
    for name, bases in records.items():
        lines += [f">{name}", *(bases[start : start + width] for start in range(0, len(bases), width))]
    return "".join(f"{line}\n" for line in lines).encode()


def one_batch(genome):
    (batch,) = Batcher(size=10**9, margin=0).batches(GenomeReader(genome))
    return batch


def random_dna(rng, length, at=0.62):
    return "".join(rng.choice(list("ACGT"), length, p=[at / 2, (1 - at) / 2, (1 - at) / 2, at / 2]))


def awkward_genome(rng, bases=12_000):
    """Real DNA mixed with what breaks scanners: gaps, repeats, palindromes, and records of every small size."""

    def real(length):
        start = rng.integers(len(chromosome()) - length)
        return chromosome()[start : start + length]

    def palindrome():
        arm = real(rng.integers(100, 900))
        return arm + reverse_complement(arm)

    makers = [
        lambda: real(rng.integers(300, 2500)),
        lambda: real(rng.integers(300, 2500)),
        lambda: random_dna(rng, rng.integers(20, 400), at=0.85),
        lambda: "N" * rng.choice([1, 1, 3, 70, 400]),
        lambda: random_dna(rng, rng.integers(1, 7), at=0.9) * rng.integers(10, 150),
        lambda: real(rng.integers(26, 120)) * rng.integers(3, 15),
        palindrome,
    ]
    records = [real(length) for length in (0, 1, 53, 54, 55, 64, 130)]
    while sum(map(len, records)) < bases:
        records.append("".join(makers[i]() for i in rng.integers(len(makers), size=rng.integers(1, 12))))
    return {f"record{i}": records[i] for i in rng.permutation(len(records))}


def random_locator(rng, coarse=False):
    """Uses every track and lopsided windows, which trained models need not. A coarse one gives many equal scores."""
    motifs, windows, trees = rng.integers(1, 4), 40, 2 if coarse else 21
    starts = rng.integers(-500, 400, windows)
    table = np.column_stack([np.arange(windows) % TRACK_COUNT, starts, starts + rng.integers(1, 400, windows)])
    penalties = rng.integers(0, 10, (motifs, 54, 4))
    penalties[:, 20] = rng.permutation([0, 0, 30, 255])
    return Locator(
        Motifs(
            penalties.astype(np.uint8),
            rng.integers(205, 255, motifs).astype(np.uint8),
            rng.integers(-19, 19, motifs).astype(np.int32),
            rng.integers(8, 300, (motifs, 2)).astype(np.int32),
            rng.random(motifs) < 0.7,
        ),
        SiteFeatures(
            rng.integers(-606, 607, (motifs, 53, 5, 5, 8)).astype(np.int16),
            table.astype(np.int32),
            rng.integers(0, 2**15 + 1, windows).astype(np.int32),
        ),
        Scorer(
            rng.integers(-300, 300, 8 + windows).astype(np.int32) * (not coarse),
            rng.integers(0, 8 + windows, (trees, 7)).astype(np.int32),
            rng.integers(0, 60, (trees, 7)).astype(np.int16),
            rng.integers(-(2**18), 2**18, (trees, 8)).astype(np.int32),
        ),
        Calibration(0.5, 0.0),
        min_score=0.2,
        min_distance=int(rng.integers(30, 400)),
        card=Card(),
        baseline=Baseline(np.full(256, 1 / 256), 0.0, np.zeros((241, 2))),
    )
