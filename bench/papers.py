"""The papers' methods on the four benchmark sets, nested; and what the papers' own protocol makes of the sc set.

Prints a line of JSON for each run.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

import gpuori
from bench.species import RECIPES
from gpuori.backends import thread_count
from gpuori.bases import LETTERS
from gpuori.methods import BUNDLED_METHODS
from gpuori.training.papers import sefori, yoripred
from gpuori.training.papers.dropout import fit_dropout_network
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.learners import MEMBER_TREES
from gpuori.training.papers.models import encoded
from gpuori.training.papers.search import Search
from gpuori.training.papers.sets import Sets
from gpuori.training.papers.statistics import point_figures
from gpuori.training.papers.table import Table

METHODS = BUNDLED_METHODS[1:]
FOLDS = 5


def plain_svm(sets: Sets) -> dict[str, float]:
    """scikit-learn's defaults on the 1360 k-mer columns, in the folds that `crossval` deals."""
    values = gpuori.encode([LETTERS[codes].tobytes().decode() for codes in sets.sequences], "kmer")
    folds = sets.deal(FOLDS, 0)
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(FOLDS)]
    scores = cross_val_predict(SVC(), values, sets.labels, cv=splits, method="decision_function")
    return point_figures(scores, sets.labels)


def yoripred_as_published(sets: Sets) -> dict[str, float]:
    """Ranked on all the data; selected, tuned and stacked on the very folds whose best figure is then reported."""
    table = encoded("yoripred", sets.sequences, sets.labels, sets.deal(FOLDS, 0))
    settings, workers = Settings(), Workers(thread_count(None))
    parts = yoripred.parts_of(table, settings, workers)
    parts = [part._replace(rankings=part.rankings[-1:] * len(table.splits)) for part in parts]
    columns = [one.unseen for one in yoripred.fit_bases(parts, settings, workers)]
    table = Table(np.column_stack(columns).astype(np.float32), table.labels, table.folds)
    trial = Search(settings.stacker, table, (), settings, MEMBER_TREES).best().trial
    rounds = (point_figures(one.unseen - 0.5, table.labels) for one in yoripred.iterate(table, trial, settings))
    return max(rounds, key=lambda figures: figures["acc"])


def sefori_as_published(sets: Sets) -> dict[str, float]:
    """Selected on all the data, and then cross-validated."""
    table = encoded("sefori", sets.sequences, sets.labels, sets.deal(FOLDS, 0))
    table = table.only(sefori.select_columns(table, 0))
    networks = (fit_dropout_network(table.without(fold), 0) for fold in range(FOLDS))
    return point_figures(table.unseen_scores(networks), table.labels)


def report(name: str, run: Callable[..., object], *arguments: object, **options: object) -> None:
    started = time.perf_counter()
    found = run(*arguments, **options)
    print(json.dumps({"run": name, "seconds": round(time.perf_counter() - started), "found": found}), flush=True)


def main() -> None:
    files: dict[str, tuple[Path, Path]] = {
        recipe.code: (recipe.folder / "benchmark_ori.fa", recipe.folder / "benchmark_non_ori.fa") for recipe in RECIPES
    }
    for code, both in files.items():
        report(f"{code} plain SVM", plain_svm, Sets.read(*both))
        report(f"{code} nested", gpuori.crossval, *both, methods=METHODS)
    report("sc nested, shuffled", gpuori.crossval, *files["sc"], methods=METHODS, shuffle_labels=True)
    real = Sets.read(*files["sc"])
    for labels, sets in (("real", real), ("shuffled", real.shuffled(0))):
        report(f"sc yoripred as published, {labels}", yoripred_as_published, sets)
        report(f"sc sefori as published, {labels}", sefori_as_published, sets)
    report("sc compare", gpuori.compare, *files["sc"])


if __name__ == "__main__":
    main()
