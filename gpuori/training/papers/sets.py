"""Sets of origin and non-origin sequences, with the near-identical ones grouped so that they share a fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

from gpuori.bases import UNKNOWN, Codes, reverse_complement
from gpuori.errors import InputError
from gpuori.formats.genome import GenomeReader, Sequences
from gpuori.formats.pieces import whole_records
from gpuori.models.windowed import LONGEST_WINDOW, SHORTEST_FRAGMENT
from gpuori.training.papers.table import Labels

LEAST_PER_CLASS, MOST_SEQUENCES = 20, 10_000
LONGEST_SEQUENCE = 5 * LONGEST_WINDOW

# Two sequences are near-identical if they share this part of the shorter one's words, on either strand. At 16 bases
# a word, that is about 85% identity throughout, or one exact stretch of 37 bp in 300.
WORD_LENGTH, SHARED_PART, LEAST_SHARED = 16, 0.075, 8


@dataclass(frozen=True, eq=False)
class Sets:
    sequences: list[Codes]
    labels: Labels
    groups: NDArray[np.int32]

    @classmethod
    def read(cls, positives: Sequences, negatives: Sequences) -> Self:
        origins, others = _read(positives, "the positives"), _read(negatives, "the negatives")
        if len(origins) + len(others) > MOST_SEQUENCES:
            raise InputError(f"the two sets are over the limit of {MOST_SEQUENCES:,} sequences")
        sequences = origins + others
        return cls(sequences, np.arange(len(sequences)) < len(origins), group_similar(sequences))

    def shuffled(self, seed: int) -> Self:
        return replace(self, labels=np.random.default_rng(seed).permutation(self.labels))

    def rows(self, kept: Labels) -> Self:
        sequences = [self.sequences[row] for row in np.flatnonzero(kept)]
        return replace(self, sequences=sequences, labels=self.labels[kept], groups=self.groups[kept])

    def deal(self, count: int, seed: int) -> NDArray[np.int64]:
        """Each sequence's fold. Every fold has both classes, in about their overall shares."""
        folds = np.zeros(len(self.labels), np.int64)
        if min(len(np.unique(self.groups[self.labels == label])) for label in (False, True)) >= count:
            splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
            for fold, (_, held) in enumerate(splitter.split(folds, self.labels, self.groups)):
                folds[held] = fold
        if len(np.unique(2 * folds + self.labels)) < 2 * count:
            raise InputError(
                f"the sequences cannot be dealt into {count} folds that each have both classes: "
                f"near-identical ones stay together, and they form only {len(np.unique(self.groups))} groups"
            )
        return folds


def _read(source: Sequences, role: str) -> list[Codes]:
    reader, sequences = GenomeReader(source, unique=False), []
    label = role if isinstance(source, dict) else reader.label
    for name, codes in whole_records(reader):
        if not SHORTEST_FRAGMENT <= np.count_nonzero(codes != UNKNOWN) <= len(codes) <= LONGEST_SEQUENCE:
            raise InputError(f"{label}: {name!r} must have from {SHORTEST_FRAGMENT} to {LONGEST_SEQUENCE:,} bases")
        sequences.append(codes)
        if len(sequences) > MOST_SEQUENCES:
            break
    if len(sequences) < LEAST_PER_CLASS:
        raise InputError(f"{label}: training needs at least {LEAST_PER_CLASS} sequences, and has {len(sequences)}")
    return sequences


def _words(codes: Codes) -> NDArray[np.int64]:
    places = 4 ** np.arange(WORD_LENGTH)
    forward, reverse = (sliding_window_view(strand, WORD_LENGTH) for strand in (codes, reverse_complement(codes)))
    return np.unique(np.minimum(forward @ places, (reverse @ places)[::-1])[forward.max(axis=1) < UNKNOWN])


def group_similar(sequences: Sequence[Codes]) -> NDArray[np.int32]:
    words = [*map(_words, sequences)]
    counts = np.array([*map(len, words)])
    distinct, columns = np.unique(np.concatenate(words), return_inverse=True)
    layout = np.ones(len(columns), np.int32), columns, np.r_[0, np.cumsum(counts)]
    holds = sparse.csr_array(layout, shape=(len(words), len(distinct) + 1))
    shared = (holds @ holds.T).tocoo()
    fewer, more = np.sort([counts[shared.row], counts[shared.col]], axis=0)
    shared.data = shared.data >= np.maximum(SHARED_PART * fewer, np.minimum(LEAST_SHARED, more))
    shared.eliminate_zeros()
    return np.asarray(connected_components(shared, directed=False)[1])
