"""Scoring a record as it would be after an edit. Only the surroundings are scanned, with the whole scan's results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Backend, Batch, Sites
from gpuori.bases import UNKNOWN, Codes
from gpuori.formats.pieces import numbered_records
from gpuori.models.calibration import Scores
from gpuori.scanning.batching import as_one_batch
from gpuori.scanning.finders import Finder
from gpuori.scanning.memory import score_batch
from gpuori.scanning.parallel import grouped, map_in_order
from gpuori.scanning.peaks import core_centres
from gpuori.scanning.repeats import LEAST_REPEAT, mask_repeats


@dataclass(frozen=True, eq=False)
class Record:
    name: str
    codes: Codes
    circular: bool

    def distance(self, one: Any, other: Any) -> Any:
        apart = abs(one - other)
        return np.minimum(apart % len(self.codes), -apart % len(self.codes)) if self.circular else apart


class Edit(NamedTuple):
    """`codes` in place of the record's bases from `start` to `end`. By default, no change."""

    start: int = 0
    end: int = 0
    codes: Codes = np.empty(0, np.uint8)

    @property
    def growth(self) -> int:
        return len(self.codes) - (self.end - self.start)


class Question(NamedTuple):
    """What are the sites from `low` to `high` after this edit?

    On a circle the span may run over the junction. An edit that changes the length must lie inside it.
    """

    record: Record
    low: int
    high: int
    edit: Edit = Edit()


class Answer(NamedTuple):
    positions: NDArray[np.int64]  # of the sites' cores, on the unedited record
    scores: Scores
    sites: Sites  # in the batch that they were scored in


def _excerpt(question: Question, margin: int) -> tuple[Codes, int, int]:
    """The edited bases that matter, the coordinate of the first, and the length of the edited circle or 0."""
    record, low, high, (start, end, new) = question
    codes, growth = record.codes, question.edit.growth
    length, first, stop = len(codes) + growth, low - margin, high + growth + margin
    if record.circular and length and (first < 0 or stop > length):
        places = np.arange(first, stop) % length
        excerpt = codes[np.clip(np.where(places < start, places, places - growth), 0, len(codes) - 1)]
        inside = (start <= places) & (places < start + len(new))
        excerpt[inside] = new[places[inside] - start]
        return excerpt, first, length
    first = max(first, 0)
    if not first <= start <= end <= high + margin:
        return codes[first:stop], first, length * record.circular
    return np.concatenate([codes[first:start], new, codes[end : high + margin]]), first, length * record.circular


def batch_of(questions: list[Question], finder: Finder) -> Batch:
    excerpts, firsts, circles = zip(*(_excerpt(one, finder.reach + LEAST_REPEAT) for one in questions), strict=True)
    batch = as_one_batch([numbered_records(excerpts)])
    mask_repeats(batch.codes)
    return replace(batch, offsets=batch.offsets + firsts, circles=np.array(circles, np.int64))


def answers(questions: Iterable[Question], finder: Finder, backend: Backend[Any]) -> Iterator[Answer]:
    def answer(some: list[Question]) -> list[Answer]:
        batch = batch_of(some, finder)
        sites, scores = score_batch(finder, backend, batch)
        centres = core_centres(sites, finder.shapes)
        order = np.lexsort((sites, centres))
        order = order[batch.codes[centres[order]] != UNKNOWN]
        bounds = np.searchsorted(centres[order], [*batch.starts, len(batch.codes)]).tolist()
        return [
            _within(question, Answer(centres[own] + offset, scores[own], sites[own]))
            for question, offset, own in zip(
                some, batch.offsets, (order[a:b] for a, b in pairwise(bounds)), strict=True
            )
        ]

    groups = grouped(questions, lambda one: one.high - one.low + 2 * finder.reach, finder.batch_size(backend))
    for found in map_in_order(answer, groups, backend.workers):
        yield from found


def _within(question: Question, found: Answer) -> Answer:
    (record, low, high, edit), places = question, found.positions
    length = len(record.codes) + edit.growth
    kept = (low <= places) & (places < high + edit.growth)
    if record.circular and length:
        kept &= places < low + length  # Once round is enough.
        places = places % length
    if edit.growth:
        places = np.where(places < edit.start + len(edit.codes), np.minimum(places, edit.end - 1), places - edit.growth)
    return Answer(places[kept], found.scores[kept], found.sites[kept])
