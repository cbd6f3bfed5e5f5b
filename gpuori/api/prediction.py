"""Whole sequences to classes, as in the papers."""

from collections.abc import Iterable, Iterator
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
from gpuori.scanning.fragments import fragment_probabilities

_GROUP_BASES = 1 << 21  # Records are scored together until they have so many.


def predict(
    sequences: Sequences | Iterable[str],
    *,
    species: str | None = None,
    model: Model | PathLike | None = None,
    method: str | None = None,
    device: str = "auto",
    scorer: str = "builtin",
    threads: int | None = None,
) -> Iterator[Prediction]:
    """Classify each record as origin or not, with its probability at even odds. Either strand gives the same answer.

    A record with under 50 known bases has the probability None. `sequences` is a FASTA file, a mapping of names to
    sequences, or a list of sequences. The default `method` is the species' best on held-out fragments. The other
    arguments are those of `scan`.
    """
    chosen, reader = choose_model(species, model, method, for_fragments=True), GenomeReader(named(sequences))
    backend = select_backend(device, threads, scorer=scorer, model=chosen, bases=reader.size_hint)
    return (one for group in _groups(whole_records(reader)) for one in _classify(group, chosen, backend))


def _groups(records: Iterable[tuple[str, Codes]]) -> Iterator[list[tuple[str, Codes]]]:
    group, bases = [], 0
    for name, codes in records:
        group.append((name, codes))
        bases += len(codes) + SHORTEST_FRAGMENT
        if bases >= _GROUP_BASES:
            yield group
            group, bases = [], 0
    yield group


def _classify(records: list[tuple[str, Codes]], model: Model, backend: Backend[Any]) -> Iterator[Prediction]:
    enough = [np.count_nonzero(codes != UNKNOWN) >= SHORTEST_FRAGMENT for _, codes in records]
    scored = [codes for (_, codes), is_scored in zip(records, enough, strict=True) if is_scored]
    probabilities = iter(fragment_probabilities(model, backend, scored).tolist() if scored else ())
    for (name, codes), is_scored in zip(records, enough, strict=True):
        yield Prediction(name, len(codes), next(probabilities) if is_scored else None)
