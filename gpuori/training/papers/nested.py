"""Nested cross-validation: a whole training, from selection to calibration, for each outer fold."""

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend
from gpuori.models.card import Card
from gpuori.scanning.fragments import fragment_probabilities
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.models import train_on_sets
from gpuori.training.papers.sets import Sets
from gpuori.training.papers.table import Doubles


def held_out_probabilities(
    method: str, sets: Sets, folds: NDArray[np.int64], settings: Settings, workers: Workers
) -> Doubles:
    """What `predict` says of each sequence, with a model that was trained without its fold."""
    probabilities, count = np.empty(len(folds)), int(folds.max()) + 1
    for fold in range(count):
        model = train_on_sets(method, sets.rows(folds != fold), Card(), settings, workers.part(1 / count))
        probabilities[folds == fold] = fragment_probabilities(model, CpuBackend(), sets.rows(folds == fold).sequences)
    return probabilities
