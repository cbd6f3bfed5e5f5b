"""The built-in scorers beside XGBoost's and scikit-learn's own prediction: the same models and rows, on one thread."""

import numpy as np
import xgboost
from sklearn.ensemble import RandomForestClassifier

import gpuori
from bench.common import median_seconds
from gpuori.backends.boosters import train_booster
from gpuori.backends.rapids import as_scikit_svm
from gpuori.training.papers import export
from gpuori.training.papers.job import Settings
from gpuori.training.papers.learners import fit_svm, standardised
from gpuori.training.papers.table import Table, score_rows

TREES, DEPTH = 200, 6
SEEN, SCORED, SCORED_BY_SLOW_PEER = 2000, 20_000, 500


def throughput(bases: bytes) -> dict[str, object]:
    """The labels are AT content with noise, which gives full trees and many support vectors."""
    kmers = gpuori.encode({"a": bases[: 300 * (SEEN + SCORED)]}, "kmer", window=300)
    weak = kmers[:SEEN, [0, 3, 12, 15]].sum(axis=1) + np.random.default_rng(0).normal(0, 0.08, SEEN)
    labels, seen, rows = weak > np.median(weak), kmers[:SEEN], kmers[SEEN:]
    short_seen, short_rows = (np.ascontiguousarray(part[:, :336]) for part in (seen, rows))  # 2- to 4-mers

    booster = train_booster({"max_depth": DEPTH, "eta": 0.05}, xgboost.DMatrix(short_seen, labels), TREES, "cpu")
    forest = RandomForestClassifier(TREES, max_depth=10, random_state=0).fit(short_seen, labels)
    ours = {"boosted": export.from_booster(booster), "random_forest": export.from_random_forest(forest)}
    svm = fit_svm(Table(seen, labels, np.zeros(SEEN, int)), Settings(), 0, C=1)
    scikit_svm, few = as_scikit_svm(svm), standardised(rows[:SCORED_BY_SLOW_PEER], svm.inputs)
    seconds = median_seconds(
        {
            "boosted": lambda: score_rows(ours["boosted"], short_rows),
            "boosted_peer": lambda: booster.inplace_predict(short_rows, predict_type="margin"),
            "random_forest": lambda: score_rows(ours["random_forest"], short_rows),
            "random_forest_peer": lambda: forest.predict_proba(short_rows),
            "svm": lambda: [score_rows(svm, part) for part in np.split(rows, SCORED // 500)],
            "svm_peer": lambda: scikit_svm.decision_function(few),
        }
    )
    rates = {name: len(few if name == "svm_peer" else rows) / time for name, time in seconds.items()}
    return {
        "svm_inputs_and_vectors": svm.vectors.shape,
        "rows_per_s": {name: round(rate) for name, rate in rates.items()},
        "times_peer": {name: round(rates[name] / rates[f"{name}_peer"], 2) for name in (*ours, "svm")},
    }
