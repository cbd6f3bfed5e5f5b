"""Searching for a small edit that leaves no good site in a stretch. The search is a beam, so smaller ones may exist."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gpuori.backends.interface import Backend
from gpuori.bases import UNKNOWN
from gpuori.models.locator import HALF_CORE, MOTIF_WIDTH, Locator
from gpuori.scanning.edits import Answer, Edit, Question, Record, answers
from gpuori.scanning.finders import finder_of

MOST_SUBSTITUTIONS = 12
BEAM = 3
SITES_AIMED_AT = 3
DELETION_LENGTHS = (10, 20, 30, 50, 75, 100, 150, 200, 300, 400, 600, 800, 1200, 1600, 2400)

Substitutions = frozenset[tuple[int, int]]  # position and new base


class Knockout(NamedTuple):
    edits: list[Edit]
    probability: float  # of the best site that is left


def substitutions_at(record: Record, positions: Iterable[int]) -> Iterator[Edit]:
    """On a circle, positions wrap. Unknown bases, and positions off a linear record, have none."""
    for position in dict.fromkeys(at % len(record.codes) if record.circular else at for at in positions):
        if 0 <= position < len(record.codes) and record.codes[position] != UNKNOWN:
            others = (base for base in range(4) if base != record.codes[position])
            yield from (Edit(position, position + 1, np.array([base], np.uint8)) for base in others)


@dataclass(frozen=True, eq=False)
class Search:
    model: Locator
    backend: Backend[Any]
    stretch: Question
    limit: float  # Every site has to fall under this probability.

    def run(self) -> Knockout | None:
        """Substitutions if few enough do it, and else a deletion."""
        return self._substitute() or self._delete()

    def _ask(self, questions: Iterable[Question]) -> Iterator[Answer]:
        return answers(questions, finder_of(self.model), self.backend)

    def _best(self, found: Answer) -> float:
        return float(self.model.calibration.probabilities(found.scores).max(initial=0))

    def _excess(self, found: Answer) -> tuple[float, float]:
        """How far the sites are over the limit in all, in log-odds; and then the best of them."""
        over = self.model.calibration.log_odds(found.scores) - np.log(self.limit / (1 - self.limit))
        return float((over[over >= 0] + 0.1).sum()), self._best(found)

    def _after(self, made: Substitutions) -> Question:
        codes = self.stretch.record.codes.copy()
        for position, base in made:
            codes[position] = base
        return self.stretch._replace(record=replace(self.stretch.record, codes=codes))

    def _substitute(self) -> Knockout | None:
        beam: dict[Substitutions, Answer] = {frozenset(): next(self._ask([self.stretch]))}
        for _ in range(MOST_SUBSTITUTIONS):
            tried: dict[Substitutions, Answer] = {}
            for made, found in beam.items():
                question, reach = self._after(made), MOTIF_WIDTH - HALF_CORE
                targets = found.positions[np.argsort(-found.scores, kind="stable")[:SITES_AIMED_AT]].tolist()
                nearby = (at for centre in targets for at in range(centre - reach, centre + reach + 1))
                edits = [edit for edit in substitutions_at(question.record, nearby) if edit.start not in dict(made)]
                results = self._ask(question._replace(edit=edit) for edit in edits)
                tried |= zip((made | {(edit.start, int(edit.codes[0]))} for edit in edits), results, strict=True)
            beam = dict(sorted(tried.items(), key=lambda item: self._excess(item[1]))[:BEAM])
            for made, found in beam.items():
                if self._best(found) < self.limit:
                    return self._pruned(made, found)
        return None

    def _pruned(self, made: Substitutions, found: Answer) -> Knockout:
        """A later substitution can make an earlier one needless."""
        for one in sorted(made):
            without = next(self._ask([self._after(made - {one})]))
            if self._best(without) < self.limit:
                made, found = made - {one}, without
        return Knockout([Edit(at, at + 1, np.array([base], np.uint8)) for at, base in sorted(made)], self._best(found))

    def _delete(self) -> Knockout | None:
        low, high = max(self.stretch.low, 0), min(self.stretch.high, len(self.stretch.record.codes))
        for length in DELETION_LENGTHS:
            edits = [Edit(start, start + length) for start in range(low, high - length + 1, max(length // 10, 2))]
            left = [*map(self._best, self._ask(self.stretch._replace(edit=edit) for edit in edits))]
            if left and min(left) < self.limit:
                return Knockout([edits[int(np.argmin(left))]], min(left))
        return None
