"""sefOri: SVM-RFE on PseKNC, two screenings by the SVM's weights, and a network with dropout."""

from functools import partial

import numpy as np

from gpuori.models.classifiers import Classifier, Columns, Stack
from gpuori.training.papers.dropout import fit_dropout_network
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.search import calibrated
from gpuori.training.papers.selectors import svm_rfe, svm_weights
from gpuori.training.papers.table import Table

RFE_COLUMNS = 400
SCREENS = (0.3, 0.8)  # The least weight that a column keeps its place with, in percent of all the weights.


def fit_sefori(table: Table, settings: Settings, workers: Workers) -> list[Stack]:
    fits = workers.map(partial(_fit_without, table, settings.seed), table.splits)
    return [Stack((member,)) for member in calibrated(fits, table.unseen_scores(fits[:-1]), table.labels).members]


def select_columns(table: Table, seed: int) -> Columns:
    columns = svm_rfe(table, RFE_COLUMNS, seed)
    for percent in SCREENS:
        weights = svm_weights(table.only(columns), seed)
        kept = weights >= percent / 100 * weights.sum()
        if not kept.any():  # The weights are all alike, so the threshold tells no column from another.
            break
        columns = np.extract(kept, columns)
    return columns


def _fit_without(table: Table, seed: int, fold: int | None) -> Classifier:
    table = table.without(fold)
    columns = select_columns(table, seed)
    return fit_dropout_network(table.only(columns), seed).reading(columns)
