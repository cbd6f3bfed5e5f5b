"""sefOri's comparison of six selectors and seven classifiers, with selection inside each fold."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MinMaxScaler

from gpuori.models.calibration import logistic
from gpuori.models.classifiers import Rows
from gpuori.training.papers.dropout import fit_dropout_network
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.learners import LEARNERS, fit_inputs, standardised
from gpuori.training.papers.selectors import SELECTORS
from gpuori.training.papers.table import Doubles, Table, score_rows

TREES = 100
ELM_UNITS, ELM_RIDGE = 500, 10.0

# Fits to a table, and scores other rows. A score over 0 is an origin.
Contestant = Callable[[Table, Rows, int], Doubles]


def _learner(name: str, even: float, table: Table, rows: Rows, seed: int) -> Doubles:
    learner = LEARNERS[name]
    return score_rows(learner.fit(table, Settings(seed=seed), TREES, **learner.quick[0]), rows) - even


def _bayes(table: Table, rows: Rows, seed: int) -> Doubles:
    scaler = MinMaxScaler(clip=True).fit(table.values)
    fit = MultinomialNB().fit(scaler.transform(table.values), table.labels)
    return np.ravel(np.diff(fit.predict_joint_log_proba(scaler.transform(rows))))


def _extreme_learning_machine(table: Table, rows: Rows, seed: int) -> Doubles:
    """Random logistic units, and ridge regression on their outputs."""
    rng, inputs = np.random.default_rng(seed), fit_inputs(table.values)
    matrix, offsets = rng.normal(0, len(inputs) ** -0.5, (len(inputs), ELM_UNITS)), rng.normal(size=ELM_UNITS)
    seen, unseen = (logistic(standardised(values, inputs) @ matrix + offsets) for values in (table.values, rows))
    return np.asarray(Ridge(ELM_RIDGE).fit(seen, 2.0 * table.labels - 1).predict(unseen))


CLASSIFIERS: dict[str, Contestant] = {
    "svm": partial(_learner, "svm", 0),
    "rf": partial(_learner, "rf", 0.5),
    "bayes": _bayes,
    "gbdt": partial(_learner, "gb", 0),
    "network": lambda table, rows, seed: score_rows(fit_dropout_network(table, seed), rows),
    "xgboost": partial(_learner, "xgboost", 0),
    "elm": _extreme_learning_machine,
}


def compare(table: Table, columns: int, seed: int, workers: Workers) -> dict[tuple[str, str], Doubles]:
    """Each row's out-of-fold score, by selector and classifier."""
    tasks = [(selector, fold) for selector in SELECTORS for fold in table.splits[:-1]]
    scores = {(selector, name): np.empty(len(table.labels)) for selector in SELECTORS for name in CLASSIFIERS}
    for (selector, fold), found in zip(
        tasks, workers.map(partial(_one_fold, table, columns, seed), tasks), strict=True
    ):
        for name in CLASSIFIERS:
            scores[selector, name][table.folds == fold] = found[name]
    return scores


def _one_fold(table: Table, count: int, seed: int, task: tuple[str, Any]) -> dict[str, Doubles]:
    selector, fold = task
    columns = SELECTORS[selector](table.without(fold), count, seed)
    table = table.only(columns if len(columns) else np.zeros(1, np.int32))
    seen, unseen = table.without(fold), table.values[table.folds == fold]
    return {name: contestant(seen, unseen, seed) for name, contestant in CLASSIFIERS.items()}
