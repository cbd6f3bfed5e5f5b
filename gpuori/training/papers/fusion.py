"""Feature fusion: all eight encodings side by side, the two-step selection, and one classifier."""

from functools import partial

from gpuori.models.classifiers import Stack
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.learners import LONE_TREES
from gpuori.training.papers.search import Search, rank_columns
from gpuori.training.papers.table import Table


def fit_fusion(learner: str, table: Table, settings: Settings, workers: Workers) -> list[Stack]:
    rankings = workers.part(0.2).map(partial(rank_columns, table, settings), table.splits)
    tuned = Search(learner, table, rankings, settings, LONE_TREES).tune(workers.part(0.8))
    return [Stack((member,)) for member in tuned.members]
