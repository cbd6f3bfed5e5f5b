"""Held-out accuracy in depth, from the fold models that `make models` leaves. Prints JSON, and draws the plots."""

import json
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

from bench.common import ROOT
from bench.species import RECIPES, Recipe
from gpuori import Call
from gpuori.backends import thread_count
from gpuori.bases import A, T
from gpuori.features.tracks import FRAME_TRACKS, Track
from gpuori.formats.intervals import Neighbourhoods
from gpuori.models.calibration import UNCALIBRATED
from gpuori.models.card import Card
from gpuori.models.locator import Locator
from gpuori.scanning.parallel import map_in_order
from gpuori.training.corpus import Corpus
from gpuori.training.fitting import fit_locator
from gpuori.training.labelled import LabelledGenome
from gpuori.training.layout import Layout
from gpuori.training.metrics import Ranking
from gpuori.training.sites import context_windows
from gpuori.training.validation import RANKING_FLOOR, held_out_calls, train_folds

# Each row of the table adds a group of tracks to those before it.
FEATURE_GROUPS = {
    "motifs": (Track.KNOWN,),
    "+ bases": (Track.A, Track.C, Track.G, Track.T, Track.WEAK),
    "+ tracts and runs": tuple(set(Track) - set(FRAME_TRACKS)),
    "+ reading frames": FRAME_TRACKS,
}
AT_WINDOWS = (100, 300, 500, 1000)


def at_content(recipe: Recipe) -> Ranking:
    """Peaks of AT content, at whichever window length does best on the test itself, in the baseline's favour."""
    rankings = []
    for window in AT_WINDOWS:
        calls = []
        for name, codes in recipe.nuclear.records.items():
            share = uniform_filter1d(np.isin(codes, (A, T)).astype(float), window)
            share += 1e-7 * np.random.default_rng(0).random(len(share))  # One peak to a plateau.
            peaks = np.flatnonzero(share == maximum_filter1d(share, 4 * recipe.tolerance + 1)).tolist()
            calls += [Call(name, at, at + 1, share[at], ".", at, at + 1) for at in peaks]
        rankings.append(recipe.truth.rank(calls))
    return max(rankings, key=lambda ranking: ranking.average_precision)


def feature_groups(recipe: Recipe, template: Locator) -> dict[str, float]:
    """Average precision of single, uncalibrated fits with ever more of the features."""

    def with_tracks(tracks: list[Track]) -> Callable[[LabelledGenome], Locator]:
        def train(genome: LabelledGenome) -> Locator:
            windows, rng = context_windows(recipe.context), np.random.default_rng(0)
            layout = Layout.of(genome, folds=1)
            corpus = Corpus.of(genome.batch, layout.origins, rng)
            fit = fit_locator(corpus, layout.origins, layout.labels, windows[np.isin(windows[:, 0], tracks)], rng)
            parts = (fit.motifs, fit.features, fit.scorer, UNCALIBRATED)
            return Locator(*parts, 0.5, template.min_distance, Card(), template.baseline, template.fragments)

        return train

    def measure(groups: int) -> float:
        tracks = [track for group in list(FEATURE_GROUPS.values())[:groups] for track in group]
        folds = train_folds(recipe.nuclear, recipe.dealt, with_tracks(tracks))
        return round(recipe.truth.rank(held_out_calls(recipe.nuclear, folds, 0.001)).average_precision, 3)

    results = map_in_order(measure, range(1, len(FEATURE_GROUPS) + 1), thread_count(None))
    return dict(zip(FEATURE_GROUPS, results, strict=True))


def outside_evidence(recipe: Recipe, made: list[Call], everything: list[Call]) -> dict[str, float]:
    """ORC sites and firing efficiencies, which no model was trained on."""
    orc_sites = recipe.intervals("orc_sites.bed")
    found = {
        reach: {site for call in made for site in Neighbourhoods(orc_sites, reach).near(call.chrom, call.position)}
        for reach in (500, 20)
    }
    pairs = []
    for chrom, start, end, _, efficiency in map(str.split, (recipe.folder / "efficiency.bed").read_text().splitlines()):
        near = (
            c.probability for c in everything if c.chrom == chrom and int(start) - 250 <= c.position < int(end) + 250
        )
        pairs.append((max(near, default=0), float(efficiency)))
    return {
        "orc_sites_called": round(len(found[500]) / len(orc_sites), 3),
        "of_those_within_20_bp": round(len(found[20]) / len(found[500]), 3),
        "efficiency_sites": len(pairs),
        "spearman_with_efficiency": round(float(spearmanr(*zip(*pairs, strict=True)).statistic), 3),
    }


def draw(above: plt.Axes, below: plt.Axes, title: str, locator: Ranking, baseline: Ranking) -> None:
    for ranking, label, colour in ((locator, "locator", "#1b6ca8"), (baseline, "AT content", "#999999")):
        hits = np.cumsum(ranking.hits)
        precision = hits / np.arange(1, len(hits) + 1)
        above.plot(hits / ranking.origins, precision, color=colour, label=f"{label} {ranking.average_precision:.2f}")
    above.set(title=title, xlabel="recall", xlim=(0, 1), ylim=(0, 1.02))
    above.legend(title="average precision", frameon=False, fontsize=8, title_fontsize=8)

    bins = np.digitize(locator.scores, [0.05, 0.2, 0.4, 0.6, 0.8, 0.95])
    groups = [bins == number for number in np.unique(bins)]
    shares = np.array([locator.hits[group].mean() for group in groups])
    errors = np.sqrt(shares * (1 - shares) / [group.sum() for group in groups])
    below.plot([0, 1], [0, 1], color="#cccccc")
    below.errorbar([locator.scores[group].mean() for group in groups], shares, errors, fmt="o", color="#1b6ca8")
    below.set(xlabel="probability given", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def main() -> None:
    figure, axes = plt.subplots(2, len(RECIPES), figsize=(12, 6), sharey="row", layout="constrained")
    axes[0, 0].set_ylabel("precision")
    axes[1, 0].set_ylabel("share that are origins (± 1 SE)")
    report = {}
    for recipe, column in zip(RECIPES, axes.T, strict=True):
        folds = recipe.saved_folds()
        ranked, baseline = recipe.truth.rank(held_out_calls(recipe.nuclear, folds, RANKING_FLOOR)), at_content(recipe)
        draw(*column, recipe.code + " (surrogate)" * recipe.surrogate, ranked, baseline)
        everything = held_out_calls(recipe.nuclear, folds, 0)
        best = sorted(everything, key=lambda call: -call.probability)
        report[recipe.code] = {
            **{f"hits_in_top_{n}": round(recipe.truth.rank(best[:n]).hits.sum() / n, 3) for n in (300, 350)},
            "at_content": round(baseline.average_precision, 3),
            "feature_groups": feature_groups(recipe, folds[0].model),
        }
        if recipe.code == "sc":
            report["sc"] |= outside_evidence(recipe, held_out_calls(recipe.nuclear, folds), everything)
    figure.savefig(ROOT / "docs" / "accuracy.png", dpi=90)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
