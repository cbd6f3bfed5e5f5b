"""Cross-validation by chromosome: nothing of a fold reaches the model that scans it."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from gpuori.backends.cpu import CpuBackend
from gpuori.errors import InputError
from gpuori.formats.bed import Call
from gpuori.models.file import Model
from gpuori.scanning.scan import Scan
from gpuori.training.labelled import LabelledGenome

MOST_FOLDS = 4
RANKING_FLOOR = 0.005  # Average precision is taken over the calls from this probability up.


@dataclass(frozen=True)
class Fold:
    held: list[str]
    model: Model


def deal_records(names: list[str], seed: int) -> list[list[str]]:
    """Records go to the folds in turn: in the genome's order for seed 0, and shuffled for any other."""
    if len(names) < 2:
        raise InputError("cross-validation by chromosome needs at least two sequences")
    names = list(names)
    if seed:
        random.Random(seed).shuffle(names)
    folds = min(MOST_FOLDS, len(names))
    return [names[fold::folds] for fold in range(folds)]


def train_folds(genome: LabelledGenome, folds: list[list[str]], train: Callable[[LabelledGenome], Model]) -> list[Fold]:
    return [Fold(held, train(genome.only(genome.records.keys() - held))) for held in folds]


def held_out_calls(genome: LabelledGenome, folds: list[Fold], min_score: float | None = None) -> list[Call]:
    """By default, at each model's own threshold."""
    # The species is right, however odd one fold may be.
    scans = (
        Scan(genome.only(one.held).letters(), one.model, CpuBackend(), min_score=min_score, warn=False) for one in folds
    )
    return [call for scan in scans for call in scan]
