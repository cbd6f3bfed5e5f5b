"""Sequences and models for the tests: one real chromosome, and seeded awkward ones."""

import functools
import gzip
from pathlib import Path

import numpy as np

import gpuori
from gpuori.features.tracks import TRACK_COUNT
from gpuori.formats.genome import GenomeReader
from gpuori.models.baseline import Baseline
from gpuori.models.calibration import Calibration, FragmentCalibration
from gpuori.models.card import Card
from gpuori.models.classifiers import Forest, Inputs, Member, Network, Stack, Svm
from gpuori.models.locator import Locator, Motifs, Scorer, SiteFeatures
from gpuori.models.windowed import WindowModel, WindowScorer
from gpuori.scanning.batching import Batcher
from tests.reference import reverse_complement

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "chrVI.fa.gz"
BASELINE = Baseline(np.full(256, 1 / 256), 0.0, np.zeros((241, 2)))
FRAGMENTS = FragmentCalibration(np.int32([100, 1000]), np.array([[1.0, 0.5], [0.8, -1.0]]), -20.0)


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
        baseline=BASELINE,
        fragments=FRAGMENTS,
    )


def random_forest(rng, rows, trees=37, boosted=False):
    """Lopsided trees, some of them a bare leaf. Every threshold is a value of `rows`."""
    sizes, features, values = [], [], []
    for _ in range(trees):
        first, waiting = len(features), 1
        while waiting:
            column = rng.integers(rows.shape[1]) if rng.random() < 0.9 - (len(features) - first) / 30 else -1
            features.append(column)
            values.append(rng.normal(0, 0.2) if column < 0 else rng.choice(rows[:, column]))
            waiting += -1 if column < 0 else 1
        sizes.append(len(features) - first)
    return Forest(np.int32(sizes), np.int32(features), np.float32(values), 0.25, boosted)


def _random_inputs(rng, rows):
    columns = rng.permutation(rows.shape[1])[:45].astype(np.int32)
    return Inputs(columns, rows[:, columns].mean(axis=0), 1 / np.maximum(rows[:, columns].std(axis=0), 1e-3))


def random_svm(rng, rows, weight=0.3):
    inputs = _random_inputs(rng, rows)
    vectors = rng.normal(0, 8, (len(inputs), 75)).astype(np.int8)
    return Svm(inputs, rng.normal(0, weight, 75), -0.1, vectors, 0.5 / len(inputs))


def random_network(rng, rows):
    inputs = _random_inputs(rng, rows)
    matrix = rng.normal(0, 0.15, (len(inputs), 19)).astype(np.float32)
    return Network(inputs, rng.normal(0, 0.3, 19), 0.1, matrix, rng.normal(size=19))


def random_window_model(rng, window=120, step=25):
    rows = gpuori.encode({"a": chromosome()[:12_000]}, window=window)
    bases = tuple(Member(make(rng, rows), 1.5, 0.2) for make in (random_forest, random_svm, random_network))
    rounds = tuple(Member(random_network(rng, rng.random((9, width), np.float32)), 2.0, -0.3) for width in (3, 4))
    scorer = WindowScorer.of("all", Stack(bases, rounds))
    return WindowModel("yoripred", scorer, window, step, FRAGMENTS, Calibration(0.7, 0.1), 0.0, 200, Card(), BASELINE)


@functools.cache
def plasmid():
    """3 kb of the example, with one origin, opened 40 bp from its motif."""
    middle = max(gpuori.scan({"a": chromosome()[150_000:180_000]}, species="sc"), key=lambda call: call.probability)
    at = 150_000 + middle.position + 40
    return chromosome()[at : at + 1500] + chromosome()[at - 1500 : at]


def genbank(name, bases, topology="circular", features=""):
    lines = (
        f"{at + 1:9} " + " ".join(bases[part : part + 10].lower() for part in range(at, min(at + 60, len(bases)), 10))
        for at in range(0, len(bases), 60)
    )
    return (
        f"LOCUS       {name:16} {len(bases):11} bp    DNA     {topology:8} SYN 01-JAN-2020\n"
        "DEFINITION  A test plasmid.\nACCESSION   .\nVERSION     .\n"
        f"FEATURES             Location/Qualifiers\n{features}ORIGIN\n" + "\n".join(lines) + "\n//\n"
    )
