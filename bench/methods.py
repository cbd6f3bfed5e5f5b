"""Every method on chromosomes that its model never saw, from the fold models that `make models` leaves. Prints JSON."""

import json

import numpy as np

import gpuori
from bench.species import RECIPES, Recipe
from gpuori.backends import select_backend
from gpuori.bases import Codes, reverse_complement
from gpuori.formats.genome import GenomeReader
from gpuori.formats.pieces import whole_records
from gpuori.methods import BUNDLED_METHODS
from gpuori.models.catalogue import find_species
from gpuori.scanning.fragments import fragment_probabilities
from gpuori.training.calibration import draw_fragments
from gpuori.training.layout import Layout
from gpuori.training.papers.statistics import point_figures
from gpuori.training.validation import Fold

LENGTHS = (100, 300, 1000)

Placed = list[tuple[str, Codes]]  # sequences, each with its chromosome


def held_out_probabilities(folds: list[Fold], placed: Placed) -> np.ndarray:
    probabilities = np.full(len(placed), np.nan)
    for fold in folds:
        own = [row for row, (chrom, _) in enumerate(placed) if chrom in fold.held]
        probabilities[own] = fragment_probabilities(fold.model, select_backend("cpu"), [placed[row][1] for row in own])
    return probabilities


def fragments(recipe: Recipe) -> dict[str, object]:
    """Fragments that hold an origin, against as many random ones, on the chromosomes that all methods held out."""
    layout, batch = Layout.of(recipe.nuclear, folds=1), recipe.nuclear.batch
    count = len(recipe.fold_paths("svm"))
    folds = {method: recipe.saved_folds(method)[:count] for method in BUNDLED_METHODS}
    report: dict[str, object] = {}
    for length in LENGTHS:
        starts, labels = draw_fragments(layout, length, np.random.default_rng(1))
        placed = [(batch.names[batch.record_at(start)], batch.codes[start : start + length]) for start in starts]
        for method in BUNDLED_METHODS:
            probabilities = held_out_probabilities(folds[method], placed)
            held = ~np.isnan(probabilities)
            figures = point_figures(probabilities[held] - 0.5, labels[held])
            mean = (probabilities[held & labels].mean() + probabilities[held & ~labels].mean()) / 2
            report[f"{method} {length}"] = {"auc": figures["auc"], "bacc": figures["bacc"], "mean": round(mean, 3)}
        report[f"origins {length}"] = int((held & labels).sum())
    return report


def decoys(recipe: Recipe) -> dict[str, object]:
    """The share of recombination hot and cold ORFs that `predict` calls non-origin."""
    genome = {name: codes.tobytes() for name, codes in recipe.nuclear.records.items()}
    placed, total = [], 0
    for path in sorted((recipe.folder.parent / "decoys").glob("*.fa.gz")):
        for _, codes in whole_records(GenomeReader(path, unique=False)):
            probes = codes[30:90].tobytes(), reverse_complement(codes[30:90]).tobytes()
            homes = (name for name, bases in genome.items() if any(probe in bases for probe in probes))
            placed += [(home, codes) for home in [next(homes, None)] if home]
            total += 1
    shares = {
        method: round(float(np.mean(held_out_probabilities(recipe.saved_folds(method), placed) <= 0.5)), 3)
        for method in BUNDLED_METHODS
    }
    return {"decoys": total, "placed": len(placed), "rejected": shares}


def main() -> None:
    cards = {method: gpuori.load_model(find_species("sc").model_path(method)).card for method in BUNDLED_METHODS}
    report = {"sc genome": {method: card.held_out for method, card in cards.items()}, "sc decoys": decoys(RECIPES[0])}
    print(json.dumps(report | {f"{recipe.code} fragments": fragments(recipe) for recipe in RECIPES}))


if __name__ == "__main__":
    main()
