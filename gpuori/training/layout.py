"""A labelled genome as training sees it: a label for each base, and folds of long stretches."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpuori.errors import InputError
from gpuori.formats.intervals import default_tolerance
from gpuori.training.examples import BACKGROUND, UNUSED
from gpuori.training.labelled import LabelledGenome, Spans
from gpuori.training.metrics import Truth

STRETCHES = 20
LEAST_ORIGINS = 20
SHORTEST_ORIGIN, LONGEST_ORIGIN = 200, 50_000


@dataclass(frozen=True, eq=False)
class Layout:
    genome: LabelledGenome
    truth: Truth
    origins: Spans  # in order
    labels: NDArray[np.int32]  # [base] its row in `origins`, BACKGROUND or UNUSED
    folds: NDArray[np.int8]  # [base]

    @classmethod
    def of(cls, genome: LabelledGenome, folds: int) -> Self:
        _check(genome)
        truth = Truth(genome.origins, genome.ignored, default_tolerance(genome.origins))
        lengths = np.array([origin.end - origin.start for origin in genome.origins])
        origins = genome.spans(genome.origins, np.maximum(SHORTEST_ORIGIN - lengths, 0) // 2)
        origins = origins[np.argsort(origins[:, 0], kind="stable")]
        labels = _label_bases(genome, origins, truth.tolerance)
        return cls(genome, truth, origins, labels, _deal_folds(origins, len(labels), folds))

    @property
    def min_distance(self) -> int:
        return 2 * self.truth.tolerance

    def background_starts(self, length: int, tries: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """Of so many random stretches, those that lie in one record and are background throughout."""
        batch = self.genome.batch
        starts = rng.integers(batch.starts[0], batch.ends[-1], tries)
        starts = starts[starts + length <= batch.ends[batch.record_at(starts)]]
        taken = np.flatnonzero(self.labels != BACKGROUND)
        return np.extract(np.searchsorted(taken, starts) == np.searchsorted(taken, starts + length), starts)

    def starts_on_origins(self, length: int, shifts: NDArray[np.int64]) -> NDArray[np.int64]:
        """Of stretches centred `shifts` from each origin's middle, or as near to that as its record allows."""
        batch, middles = self.genome.batch, self.origins.sum(axis=1) // 2
        records = batch.record_at(middles)
        first, last = batch.starts[records], batch.ends[records] - length
        return np.extract(first <= last, np.clip(middles + shifts - length // 2, first, last))


def _check(genome: LabelledGenome) -> None:
    if len(genome.origins) < LEAST_ORIGINS:
        raise InputError(f"training needs at least {LEAST_ORIGINS} origins, and has {len(genome.origins)}")
    for chrom, start, end in genome.origins:
        if end - start > LONGEST_ORIGIN:
            raise InputError(f"the origin {chrom}:{start}-{end} is over the limit of {LONGEST_ORIGIN:,} bp")


def _label_bases(genome: LabelledGenome, origins: Spans, tolerance: int) -> NDArray[np.int32]:
    """An origin's surroundings are no background, as a call there counts as a hit. Origins win over all else."""
    labels = np.full(len(genome.batch.codes), BACKGROUND, np.int32)
    for start, end in (*genome.spans(genome.ignored), *genome.spans(genome.origins, tolerance)):
        labels[start:end] = UNUSED
    for row, (start, end) in enumerate(origins):
        labels[start:end] = row
    return labels


def _deal_folds(origins: Spans, length: int, folds: int) -> NDArray[np.int8]:
    """Stretches with equally many origins, cut midway between two, and dealt in turn."""
    firsts = np.linspace(0, len(origins), STRETCHES // folds * folds + 1).astype(int)[1:-1]
    cuts = np.sort(np.minimum((origins[firsts - 1, 1] + origins[firsts, 0]) // 2, origins[firsts, 0]))
    return np.repeat(np.arange(len(cuts) + 1, dtype=np.int8) % folds, np.diff([0, *cuts, length]))
