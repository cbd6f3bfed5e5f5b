"""The encodings of one sequence in plain Python, as docs/encodings.md words them."""

from collections import Counter
from itertools import product

import numpy as np

from gpuori.features import properties as tables


def words(length):
    return ["".join(bases) for bases in product("ACGT", repeat=length)]


def pairs(sequence, length, lag):
    found = [(sequence[i : i + length], sequence[i + lag : i + lag + length]) for i in range(len(sequence))]
    return [(one, two) for one, two in found if len(two) == length and "N" not in one + two]


def frequencies(found, length):
    counts = Counter(found)
    return np.array([counts[word] for word in words(length)]) / max(len(found), 1)


def kmer(sequence, k):
    return frequencies([one for one, _ in pairs(sequence, k, 0)], k)


def cksnap(sequence, gap):
    return frequencies([one + two for one, two in pairs(sequence, 1, gap + 1)], 2)


def eiip(sequence):
    potential = {"A": 0.1260, "C": 0.1340, "G": 0.0806, "T": 0.1335}
    return kmer(sequence, 3) * [sum(map(potential.get, word)) for word in words(3)]


def weighted(sequence, length, names, raw=False):
    return (tables.property_values(names, raw) * kmer(sequence, length)).ravel()


def correlations(sequence, length, lag, names, combine):
    """The mean over the pairs, for each property."""
    values = dict(zip(words(length), tables.property_values(names).T, strict=True))
    found = pairs(sequence, length, lag)
    return sum((combine(values[one], values[two]) for one, two in found), np.zeros(len(names))) / max(len(found), 1)


def pseudo(composition, terms, weight):
    return np.concatenate([composition, weight * np.array(terms)]) / max(1 + weight * sum(terms), 0.1)


def pseknc(sequence, k, lags, weight, names=tables.PSEDNC, length=2):
    thetas = [correlations(sequence, length, j + 1, names, lambda a, b: (a - b) ** 2).mean() for j in range(lags)]
    return pseudo(kmer(sequence, k), thetas, weight)


def scpsetnc(sequence, lags, weight, names=tables.TPCP):
    taus = [tau for j in range(lags) for tau in correlations(sequence, 3, j + 1, names, np.multiply)]
    return pseudo(kmer(sequence, 3), taus, weight)


def all_eight(sequence):
    return np.concatenate(
        [
            *(kmer(sequence, k) for k in range(2, 6)),
            *(cksnap(sequence, gap) for gap in range(6)),
            eiip(sequence),
            weighted(sequence, 2, tables.DPCP),
            weighted(sequence, 3, tables.TPCP),
            pseknc(sequence, 2, 2, 1.0),
            pseknc(sequence, 5, 5, 0.8),
            scpsetnc(sequence, 2, 0.5),
        ]
    )
