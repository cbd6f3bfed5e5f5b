"""Cross-validation by chromosome: nothing of a fold reaches the model that scans it."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from gpuori.backends.cpu import CpuBackend
from gpuori.errors import InputError
from gpuori.formats.bed import Call
from gpuori.models.locator import Locator
from gpuori.scanning.scan import Scan
from gpuori.training.labelled import LabelledGenome

MOST_FOLDS = 4
RANKING_FLOOR = 0.005  # Average precision is taken over the calls from this probability up.


@dataclass(frozen=True)
class HeldOutCalls:
    made: list[Call]  # at each model's own threshold
    ranked: list[Call]  # down to RANKING_FLOOR


def deal_records(names: list[str], seed: int) -> list[list[str]]:
    """Records go to the folds in turn: in the genome's order for seed 0, and shuffled for any other."""
    if len(names) < 2:
        raise InputError("cross-validation by chromosome needs at least two sequences")
    names = list(names)
    if seed:
        random.Random(seed).shuffle(names)
    folds = min(MOST_FOLDS, len(names))
    return [names[fold::folds] for fold in range(folds)]


def hold_out(
    genome: LabelledGenome, folds: list[list[str]], train: Callable[[LabelledGenome], Locator]
) -> HeldOutCalls:
    result = HeldOutCalls([], [])
    for held in folds:
        model = train(genome.only(genome.records.keys() - held))
        floor = min(RANKING_FLOOR, model.min_score)
        calls = list(Scan(genome.only(held).letters(), model, CpuBackend(), min_score=floor))
        result.made.extend(call for call in calls if call.probability >= model.min_score)
        result.ranked.extend(calls)
    return result
