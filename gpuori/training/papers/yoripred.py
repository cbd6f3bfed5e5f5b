"""yORIpred: five classifiers on each of eight encodings, then rounds of one classifier on their probabilities."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gpuori.features.encodings import YORIPRED, columns_of
from gpuori.methods import PAPER_CLASSIFIERS
from gpuori.models.calibration import logistic
from gpuori.models.classifiers import Columns, Member, Rows, Stack
from gpuori.training.papers import checkpoints
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.learners import MEMBER_TREES
from gpuori.training.papers.search import Search, Trial, Tuned, calibrated, merit, rank_columns
from gpuori.training.papers.table import Doubles, Table, score_rows

ROUNDS = 11
UNSELECTED = "psednc"  # The paper leaves its 18 columns whole.


class Part(NamedTuple):
    """One encoding's share of the table."""

    columns: Columns
    table: Table
    rankings: Sequence[Columns]


def fit_yoripred(table: Table, settings: Settings, workers: Workers) -> list[Stack]:
    bases = fit_bases(parts_of(table, settings, workers.part(0.1)), settings, workers.part(0.8))
    probabilities = Table(np.column_stack([one.unseen for one in bases]).astype(np.float32), table.labels, table.folds)
    trial = Search(settings.stacker, probabilities, (), settings, MEMBER_TREES).best().trial
    chains = workers.part(0.1).map(partial(_chain_without, probabilities, trial, settings), table.splits)

    by_round = np.empty((ROUNDS, len(table.labels)))
    for fold, chain in zip(table.splits[:-1], chains, strict=False):
        by_round[:, table.folds == fold] = [*_log_odds_by_round(chain, probabilities.values[table.folds == fold])]
    rounds = 1 + int(np.argmax([merit(scores, table.labels, settings) for scores in by_round]))
    return [Stack(tuple(one.members[split] for one in bases), chain[:rounds]) for split, chain in enumerate(chains)]


def parts_of(table: Table, settings: Settings, workers: Workers) -> list[Part]:
    widths = [len(columns_of(name)) for name in YORIPRED]
    spans = np.split(np.arange(sum(widths), dtype=np.int32), np.cumsum(widths)[:-1])
    return workers.map(partial(_part, table, settings), list(zip(YORIPRED, spans, strict=True)))


def _part(table: Table, settings: Settings, encoding: tuple[str, Columns]) -> Part:
    name, columns = encoding
    own = table.only(columns)
    return Part(columns, own, [] if name == UNSELECTED else [rank_columns(own, settings, one) for one in own.splits])


def fit_bases(parts: Sequence[Part], settings: Settings, workers: Workers) -> list[Tuned]:
    return workers.map(partial(_base, settings), [(part, name) for part in parts for name in PAPER_CLASSIFIERS])


def _base(settings: Settings, task: tuple[Part, str]) -> Tuned:
    (columns, table, rankings), learner = task
    search = Search(learner, table, rankings, settings, MEMBER_TREES)
    tuned = checkpoints.tuned(search) if settings.thorough else search.tune()
    return Tuned(tuple(member.reading(columns) for member in tuned.members), tuned.unseen)


def iterate(table: Table, trial: Trial, settings: Settings) -> Iterator[Tuned]:
    """Each round's out-of-fold probability becomes one more feature of the next."""
    for _ in range(ROUNDS):
        search = Search(settings.stacker, table, (), settings, MEMBER_TREES)
        fits = [search.fit(trial, split) for split in table.splits]
        tuned = calibrated(fits, table.unseen_scores(fits[:-1]), table.labels)
        yield tuned
        table = Table(_with_column(table.values, tuned.unseen), table.labels, table.folds)


def _chain_without(table: Table, trial: Trial, settings: Settings, fold: int | None) -> tuple[Member, ...]:
    """All rounds are run anew without the fold. Else its labels would reach later rounds through the new features."""
    return tuple(tuned.members[-1] for tuned in iterate(table.without(fold), trial, settings))


def _log_odds_by_round(chain: Sequence[Member], values: Rows) -> Iterator[Doubles]:
    for member in chain:
        log_odds = member.slope * score_rows(member.classifier, values) + member.intercept
        yield log_odds
        values = _with_column(values, logistic(log_odds))


def _with_column(values: Rows, column: Doubles) -> Rows:
    return np.column_stack([values, column.astype(np.float32)])
