"""Scoring on whichever device is free, in smaller parts if that runs out of memory."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from gpuori.backends.interface import SITE_SHIFT, Backend, Batch, Sites
from gpuori.errors import SetupError
from gpuori.models.calibration import Scores
from gpuori.scanning.batching import cut_out
from gpuori.scanning.finders import Finder

Result = TypeVar("Result")

_SMALLEST_PART = 4  # times the finder's reach. Below that, halving leaves mostly overlap.


def attempt(work: Callable[[], Result], backend: Backend[Any], bases: int, divisible: bool) -> Result | None:
    """None if the work has to be divided."""
    while not (divisible and bases > backend.largest_batch):
        try:
            with backend.any_device():
                return work()
        except MemoryError as error:
            reason = str(error)
        # Out here, the failed attempt's arrays have been let go.
        if not backend.shrink(bases) and not divisible:
            raise SetupError(f"the {backend.device} device has too little free memory for any batch ({reason})")
    return None


def score_batch(finder: Finder, backend: Backend[Any], batch: Batch) -> tuple[Sites, Scores]:
    """The same sites and scores however it is divided, though not in the same order."""
    size = len(batch.codes)
    if whole := attempt(
        lambda: finder.score(backend, batch), backend, size, size > _SMALLEST_PART * finder.reach + 1024
    ):
        return whole
    sites, scores = [], []
    for start, stop in ((0, size // 2), (size // 2, size)):
        part, shift = cut_out(batch, start - finder.reach, stop + finder.reach)
        found, found_scores = score_batch(finder, backend, part)
        found = found - (shift << SITE_SHIFT)
        own = (start <= found >> SITE_SHIFT) & (found >> SITE_SHIFT < stop)
        sites.append(found[own])
        scores.append(found_scores[own])
    return np.concatenate(sites), np.concatenate(scores)
