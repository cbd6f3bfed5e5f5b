"""The papers' figures for a classifier, with intervals, and their test between two AUCs."""

import math

import numpy as np
from numpy.typing import NDArray

from gpuori.training.papers.table import Doubles, Labels

FIGURES = ("sn", "sp", "acc", "bacc", "mcc", "auc")
RESAMPLES = 2000


def _figures(scores: Doubles, labels: Labels, weights: NDArray[np.float64]) -> Doubles:
    """[sample, figure], for `weights` of [sample, row]. A score over 0 is called an origin."""
    called = scores > 0
    tp, fn, fp, tn = (weights @ ((labels == is_one) & (called == says)) for is_one in (1, 0) for says in (1, 0))
    positives, negatives = np.maximum(tp + fn, 1), np.maximum(fp + tn, 1)
    sn, sp = tp / positives, tn / negatives
    mcc = (tp * tn - fp * fn) / np.sqrt(np.maximum(positives * negatives * (tp + fp) * (tn + fn), 1))

    order = np.flatnonzero(~labels)[np.argsort(scores[~labels])]
    below = np.pad(np.cumsum(weights[:, order], axis=1), ((0, 0), (1, 0)))
    beaten = sum(below[:, np.searchsorted(scores[order], scores[labels], side)] for side in ("left", "right")) / 2
    auc = (weights[:, labels] * beaten).sum(axis=1) / (positives * negatives)
    return np.column_stack([sn, sp, (tp + tn) / (positives + negatives), (sn + sp) / 2, mcc, auc])


def point_figures(scores: Doubles, labels: Labels) -> dict[str, float]:
    return dict(zip(FIGURES, _figures(scores, labels, np.ones((1, len(labels))))[0].round(4).tolist(), strict=True))


def intervals(scores: Doubles, labels: Labels, groups: NDArray[np.int32]) -> dict[str, tuple[float, float]]:
    """95%, from a bootstrap over groups: near-identical sequences are no independent evidence."""
    distinct, group_of = np.unique(groups, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), RESAMPLES)
    lows, highs = np.quantile(_figures(scores, labels, draws[:, group_of].astype(float)), [0.025, 0.975], axis=0).round(
        4
    )
    return dict(zip(FIGURES, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))


def auc_p_value(first: float, second: float, positives: int, negatives: int) -> float:
    """Two-tailed, by Hanley and McNeil (1982). It takes the curves as independent, so it is conservative."""

    def variance(auc: float) -> float:
        among_positives, among_negatives = auc / (2 - auc) - auc**2, 2 * auc**2 / (1 + auc) - auc**2
        spread = auc * (1 - auc) + (positives - 1) * among_positives + (negatives - 1) * among_negatives
        return spread / (positives * negatives)

    return math.erfc(abs(first - second) / math.sqrt(2 * max(variance(first) + variance(second), 1e-30)))
