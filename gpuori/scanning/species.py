"""Noticing that a genome is not of the model's species. Its calls would look plausible, and be wrong."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from gpuori.bases import UNKNOWN, Codes
from gpuori.jit import kernel
from gpuori.models.baseline import WORD_LENGTH
from gpuori.models.catalogue import SPECIES
from gpuori.models.file import Model, load_model

LEAST_BASES = 200_000  # Less says more about the locus than about the species.
LEAST_EXPECTED_CALLS = 30
CALL_RATE_FACTOR = 3


@kernel
def _count_forward(codes: Codes, stride: int) -> NDArray[np.float64]:
    counts = np.zeros(4**WORD_LENGTH)
    for start in range(0, len(codes) - WORD_LENGTH + 1, stride):
        word = seen = 0
        for offset in range(WORD_LENGTH):
            code = codes[np.uint64(start + offset)]
            word, seen = 4 * word + (code & 3), seen | code
        counts[np.uint64(word)] += stride * (seen < UNKNOWN)
    return counts


def count_words(codes: Codes, stride: int) -> NDArray[np.float64]:
    """The 4-mers of known bases, averaged over both strands, and estimated from every `stride`th."""
    counts = _count_forward(codes, stride)
    return (counts + np.flip(counts.reshape([4] * WORD_LENGTH)).T.ravel()) / 2


@cache
def _bundled_locators() -> list[Model]:
    return [load_model(species.model_path()) for species in SPECIES]


def describe_mismatch(model: Model, words: NDArray[np.float64], calls: int | None) -> str | None:
    """`calls` is the number at the model's default settings, where that is known."""
    bases = float(words.sum())
    if bases < LEAST_BASES or model.baseline is None:
        return None
    # In total variation, the bundled species are 0.05 or more apart, and 1 Mb of each is within 0.015 of its whole.
    tolerance = 0.022 + 0.02 * (1e6 / bases) ** 0.5

    def distance(other: Model) -> float:
        return float(np.abs(words / bases - other.baseline.composition).sum() / 2) if other.baseline else 1.0

    expected = model.baseline.calls_per_mb * bases / 1e6
    odd_rate = (
        calls is not None
        and expected >= LEAST_EXPECTED_CALLS
        and not 1 / CALL_RATE_FACTOR <= calls / expected <= CALL_RATE_FACTOR
    )
    if not odd_rate and distance(model) <= tolerance:
        return None

    others = [other for other in _bundled_locators() if other.card.name != model.card.name]
    best = min((other for other in others if not other.card.surrogate), key=distance)
    fits = distance(best) <= tolerance
    if model.card.surrogate and not (odd_rate or fits):
        return None
    if odd_rate:
        sign = f"it gets {calls:,} calls where about {expected:,.0f} would be usual"
    else:
        sign = "its composition differs"
    if fits:
        advice = f"The species {best.card.name} ({best.card.organism}) fits it better"
    else:
        advice = "Check the species, or train a model on this one"
    return f"this does not look like the genome that the model {model.card.name} was made for: {sign}. {advice}"
