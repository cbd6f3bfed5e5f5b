"""yORIpred's two-step selection (XGBoost's ranking, then a forward search), and tuning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from gpuori.models.calibration import logistic
from gpuori.models.classifiers import Classifier, Columns, Member
from gpuori.training.calibration import even_odds_line
from gpuori.training.papers.job import InTurn, Settings, Workers
from gpuori.training.papers.learners import LEARNERS, Choice, boost
from gpuori.training.papers.table import Doubles, Labels, Table

RANKING_TREES = 100
QUICK_SIZES = (16, 48, 144, 432)
_AT_ONCE = 4  # trials for each worker; more would hold all their models in memory


@dataclass(frozen=True, eq=False)
class Tuned:
    members: tuple[Member, ...]  # one for each of the table's splits
    unseen: NDArray[np.float64]  # [row] its probability, from the member that did not see it


class Trial(NamedTuple):
    size: int | None  # How many of the ranked columns it takes. None is every column, ranked or not.
    choice: Choice


def rank_columns(table: Table, settings: Settings, split: int | None) -> Columns:
    """The columns that XGBoost used, most important first."""
    gains = boost(table.without(split), settings, RANKING_TREES, max_depth=4).get_score(importance_type="total_gain")
    return np.array([int(name[1:]) for name in sorted(gains, key=gains.__getitem__, reverse=True)], np.int32)


def merit(scores: Doubles, labels: Labels, settings: Settings) -> float:
    """The paper goes by accuracy. With the quick search's few folds, AUC is the steadier guide."""
    if not settings.thorough:
        return float(roc_auc_score(labels, scores))
    slope, intercept = even_odds_line(scores, labels)
    return float(np.mean((slope * scores + intercept > 0) == labels))


def calibrated(fits: Sequence[Classifier], unseen: Doubles, labels: Labels) -> Tuned:
    slope, intercept = even_odds_line(unseen, labels)
    return Tuned(tuple(Member(fit, slope, intercept) for fit in fits), logistic(slope * unseen + intercept))


@dataclass(frozen=True, eq=False)
class Search:
    """`rankings` has one ranking for each of the table's splits, or none for no selection.

    A fold is judged on columns that were ranked without it. Ranked once, on everything, a subset would always seem to
    beat the full set.
    """

    learner: str
    table: Table
    rankings: Sequence[Columns]
    settings: Settings
    trees: int

    def fit(self, trial: Trial, split: int | None) -> Classifier:
        table, fit = self.table.without(split), partial(LEARNERS[self.learner].fit, **trial.choice)
        if trial.size is None:
            return fit(table, self.settings, self.trees)
        columns = np.sort(self.rankings[self.table.splits.index(split)][: trial.size])
        return fit(table.only(columns), self.settings, self.trees).reading(columns)

    def attempt(self, trial: Trial) -> "_Outcome":
        fits = [self.fit(trial, split) for split in self.table.splits[:-1]]
        unseen = self.table.unseen_scores(fits)
        return _Outcome(merit(unseen, self.table.labels, self.settings), trial, fits, unseen)

    def best(self, workers: Workers = InTurn()) -> "_Outcome":  # noqa: B008
        """Of equals, the one with the fewest columns."""
        first, *others = LEARNERS[self.learner].choices(self.settings)
        ranked = min(map(len, self.rankings), default=0)
        sizes = range(2, ranked + 1, 2) if self.settings.thorough else sorted({min(n, ranked) for n in QUICK_SIZES})
        trials = [Trial(size, first) for size in sizes if size] + [Trial(None, first)]
        best = self._best_of(trials, None, workers.part(0.5))
        return self._best_of([Trial(best.trial.size, choice) for choice in others], best, workers.part(0.5))

    def tune(self, workers: Workers = InTurn()) -> Tuned:  # noqa: B008
        best = self.best(workers.part(0.9))
        final = workers.part(0.1).map(partial(self.fit, best.trial), [None])
        return calibrated([*best.fits, *final], best.unseen, self.table.labels)

    def _best_of(self, trials: list[Trial], best: "_Outcome | None", workers: Workers) -> "_Outcome":
        for first in range(0, len(trials), _AT_ONCE * workers.count):
            some = trials[first : first + _AT_ONCE * workers.count]
            for outcome in workers.part(len(some) / len(trials)).map(self.attempt, some):
                best = outcome if best is None or outcome.merit > best.merit else best
        assert best is not None
        return best


class _Outcome(NamedTuple):
    merit: float
    trial: Trial
    fits: list[Classifier]
    unseen: Doubles
