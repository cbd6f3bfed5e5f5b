"""Whole sequences to classes, as in the papers."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from gpuori.api.models import choose_model
from gpuori.backends import select_backend
from gpuori.backends.interface import Backend
from gpuori.bases import UNKNOWN, Codes
from gpuori.formats.genome import GenomeReader, Sequences, named
from gpuori.formats.pieces import whole_records
from gpuori.formats.predictions import Prediction
from gpuori.formats.source import PathLike
from gpuori.models.file import Model
from gpuori.models.windowed import SHORTEST_FRAGMENT
from gpuori.scanning.finders import finder_of
from gpuori.scanning.fragments import fragment_probabilities
from gpuori.scanning.parallel import grouped


def predict(
    sequences: Sequences | Iterable[str],
    *,
    species: str | None = None,
    model: Model | PathLike | None = None,
    method: str | None = None,
    device: str = "auto",
    scorer: str = "builtin",
    threads: int | None = None,
    progress: Callable[[int], None] = lambda bases: None,
) -> Iterator[Prediction]:
    """Classify each record as origin or not, with its probability at even odds. Either strand gives the same answer.

    A record with too few known bases has the probability None. `sequences` is a FASTA file, a mapping of names to
    sequences, or a list of sequences. The default `method` is the species' best on held-out fragments. The other
    arguments are those of `scan`.
    """
    chosen, reader = (
        choose_model(species, model, method, for_fragments=True),
        GenomeReader(named(sequences), unique=False),
    )
    backend = select_backend(device, threads, scorer=scorer, model=chosen, bases=reader.size_hint)
    enough = finder_of(chosen).batch_size(backend) * backend.workers

    def classify_all() -> Iterator[Prediction]:
        done = 0
        for group in grouped(whole_records(reader), lambda record: len(record[1]) + SHORTEST_FRAGMENT, enough):
            yield from _classify(group, chosen, backend)
            done += sum(len(codes) for _, codes in group)
            progress(done)

    return classify_all()


def _classify(records: list[tuple[str, Codes]], model: Model, backend: Backend[Any]) -> Iterator[Prediction]:
    enough = [np.count_nonzero(codes != UNKNOWN) >= SHORTEST_FRAGMENT for _, codes in records]
    scored = [codes for (_, codes), is_scored in zip(records, enough, strict=True) if is_scored]
    probabilities = iter(fragment_probabilities(model, backend, scored).tolist() if scored else ())
    for (name, codes), is_scored in zip(records, enough, strict=True):
        probability = next(probabilities) if is_scored else math.nan
        yield Prediction(name, len(codes), None if math.isnan(probability) else probability)
