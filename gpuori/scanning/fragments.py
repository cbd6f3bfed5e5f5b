"""One score for each whole sequence, the same for either strand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Backend, Batch
from gpuori.bases import UNKNOWN, Codes, reverse_complement
from gpuori.formats.pieces import numbered_records
from gpuori.models.calibration import NO_SCORE, Scores
from gpuori.models.file import Model
from gpuori.models.windowed import WindowModel, WindowScorer
from gpuori.scanning.batching import Batcher
from gpuori.scanning.encoding import Encoder
from gpuori.scanning.finders import MOST_UNKNOWN, Finder, MotifFinder, finder_of
from gpuori.scanning.memory import attempt, score_batch
from gpuori.scanning.parallel import map_in_order
from gpuori.scanning.peaks import core_centres
from gpuori.scanning.repeats import LEAST_REPEAT, mask_repeats


def fragment_probabilities(model: Model, backend: Backend[Any], sequences: Sequence[Codes]) -> NDArray[np.float64]:
    """A model sees a sequence as it saw its training data: whole, or else site by site, of which the best counts.

    A sequence whose own unknown bases leave it no site has the probability NaN.
    """
    if isinstance(model, WindowModel) and model.calibration is None:
        scores = whole_scores(model.scorer, backend, sequences)
    else:
        scores = best_scores(finder_of(model, short_records=True), backend, sequences)
    probabilities = model.fragments.probabilities(scores, [len(codes) for codes in sequences])
    for row in np.flatnonzero(scores == NO_SCORE).tolist():
        if np.mean(sequences[row] == UNKNOWN) > MOST_UNKNOWN:
            probabilities[row] = np.nan
    return probabilities


def whole_scores(scorer: WindowScorer, backend: Backend[Any], sequences: Sequence[Codes]) -> Scores:
    both, encoder = [*sequences, *map(reverse_complement, sequences)], Encoder(scorer.plan, backend, workers=1)

    def score(some: list[Codes]) -> Scores:
        def work() -> Scores:
            return backend.score_stack(encoder.matrix(some), scorer.stack)

        found, half = attempt(work, backend, sum(map(len, some)), len(some) > 1), len(some) // 2
        return np.concatenate([score(some[:half]), score(some[half:])]) if found is None else found

    parts = (both[part] for part in backend.passes(len(both), scorer))
    scores = np.concatenate([*map_in_order(score, parts, backend.workers)])
    return _over_strands(*np.split(scores, 2))


def best_scores(finder: Finder, backend: Backend[Any], sequences: Sequence[Codes]) -> Scores:
    forward = _best_forward(finder, backend, sequences)
    if isinstance(finder, MotifFinder):  # It looks at both strands itself.
        return forward
    return _over_strands(forward, _best_forward(finder, backend, [*map(reverse_complement, sequences)]))


def _over_strands(one: Scores, other: Scores) -> Scores:
    mean = ((one.astype(np.int64) + other) // 2).astype(np.int32)
    return np.where(np.minimum(one, other) == NO_SCORE, np.maximum(one, other), mean)


def _best_forward(finder: Finder, backend: Backend[Any], sequences: Sequence[Codes]) -> Scores:
    def score(batch: Batch) -> tuple[NDArray[np.intp], Scores]:
        mask_repeats(batch.codes)
        sites, scores = score_batch(finder, backend, batch)
        centres = core_centres(sites, finder.shapes)
        own = batch.owns(centres)
        return int(batch.names[0]) + batch.record_at(centres[own]), scores[own]

    best = np.full(len(sequences), NO_SCORE, np.int32)
    batches = Batcher(finder.batch_size(backend), finder.reach + LEAST_REPEAT).batches([numbered_records(sequences)])
    for records, scores in map_in_order(score, batches, backend.workers):
        np.maximum.at(best, records, scores)
    return best
