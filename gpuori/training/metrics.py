"""Comparing calls with known origins (docs/accuracy.md has the rules in words)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpuori.formats.bed import Call, Interval
from gpuori.formats.intervals import Neighbourhoods
from gpuori.models.baseline import CURVE_THRESHOLDS


@dataclass(frozen=True, eq=False)
class Ranking:
    """The calls that count, best first."""

    scores: NDArray[np.float64]
    hits: NDArray[np.bool_]
    origins: int

    def _cuts(self) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """Calls and hits at or above each distinct score. Equal scores are taken together, so their order is moot."""
        calls = np.flatnonzero(np.diff(self.scores, append=-np.inf)) + 1
        return calls, np.cumsum(self.hits, dtype=np.int64)[calls - 1]

    @property
    def average_precision(self) -> float:
        calls, hits = self._cuts()
        return float(np.sum(np.diff(hits, prepend=0) * hits / calls) / self.origins)

    @property
    def best_threshold(self) -> float:
        """The lowest score that is kept where F1 is highest."""
        calls, hits = self._cuts()
        return float(self.scores[calls[np.argmax(hits / (calls + self.origins))] - 1])

    def curve(self) -> NDArray[np.float64]:
        """[CURVE_THRESHOLDS, (precision, recall)]. Near the top, the best ten calls stand in for the precision."""
        calls = np.searchsorted(-self.scores, -CURVE_THRESHOLDS, side="right")
        hits = np.cumsum(np.r_[0, self.hits])
        enough = np.clip(calls, min(10, len(self.hits)), None)
        return np.column_stack([hits[enough] / np.maximum(enough, 1), hits[calls] / self.origins])


@dataclass(frozen=True)
class Truth:
    origins: Sequence[Interval]
    ignored: Sequence[Interval]
    tolerance: int

    def rank(self, calls: Iterable[Call]) -> Ranking:
        """Best first, a call is a hit if it is near an origin that no better call has found.

        Each ignored interval excuses one call that is near no origin. Every other call is a miss.
        """
        origins, ignored = Neighbourhoods(self.origins, self.tolerance), Neighbourhoods(self.ignored, self.tolerance)
        found: set[Interval] = set()
        spent: set[Interval] = set()
        scores, hits = [], []
        for call in sorted(calls, key=lambda call: (-call.probability, call)):
            around = origins.near(call.chrom, call.position)
            if not around and _claim(ignored.near(call.chrom, call.position), spent):
                continue
            scores.append(call.probability)
            hits.append(_claim(around, found))
        return Ranking(np.array(scores, np.float64), np.array(hits, np.bool_), len(self.origins))

    def apart_from(self, landmarks: Sequence[Interval], distance: int = 1000) -> "Truth":
        """Only the origins whose middle is far from every landmark. The others, and the landmarks, are ignored."""
        nearby = Neighbourhoods(landmarks, distance)
        apart = [one for one in self.origins if not nearby.near(one.chrom, (one.start + one.end) // 2)]
        return Truth(apart, [*self.ignored, *set(self.origins).difference(apart), *landmarks], self.tolerance)

    def figures(self, calls: Sequence[Call], ranked: Sequence[Call], apart: "Truth | None" = None) -> dict[str, float]:
        """Of the calls as made. Average precision comes from `ranked`, which may be a longer list."""
        made = self.rank(calls)
        hits, judged = int(made.hits.sum()), len(made.hits)
        return {
            "origins": len(self.origins),
            "tolerance": self.tolerance,
            "calls": len(calls),
            "calls_judged": judged,
            "hits": hits,
            "precision": round(hits / max(judged, 1), 3),
            "recall": round(hits / len(self.origins), 3),
            "f1": round(2 * hits / (judged + len(self.origins)), 3),
            "mean_probability": round(float(made.scores.sum()) / max(judged, 1), 3),
            "average_precision": round(self.rank(ranked).average_precision, 3),
        } | ({"average_precision_apart": round(apart.rank(ranked).average_precision, 3)} if apart else {})


def _claim(intervals: list[Interval], taken: set[Interval]) -> bool:
    for interval in intervals:
        if interval not in taken:
            taken.add(interval)
            return True
    return False
