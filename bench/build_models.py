"""Rebuild the bundled models, each with the figures of its recipe on held-out chromosomes."""

import json
from dataclasses import replace

import gpuori
from bench.species import FOLD_MODELS, RECIPES, Recipe
from gpuori.backends import thread_count
from gpuori.models.card import Card
from gpuori.models.catalogue import find_species
from gpuori.training.labelled import LabelledGenome
from gpuori.training.locator import train_locator
from gpuori.training.validation import RANKING_FLOOR, held_out_calls, train_folds


def build(recipe: Recipe) -> None:
    species, genome, truth = find_species(recipe.code), recipe.nuclear, recipe.truth
    card = Card(
        name=recipe.code,
        organism=species.names[0],
        training_data=recipe.training_data,
        caveat="tested and calibrated on a surrogate only" if recipe.surrogate else "",
        surrogate=recipe.surrogate,
        context=recipe.context,
    )

    def train(part: LabelledGenome) -> gpuori.Locator:
        return train_locator(part, card, thread_count(None))

    folds = train_folds(genome, recipe.dealt, train)
    for number, fold in enumerate(folds):
        gpuori.save_model(fold.model, recipe.fold_path(number))
    trna = recipe.intervals("trna.bed")
    held_out = truth.figures(
        held_out_calls(genome, folds),
        held_out_calls(genome, folds, RANKING_FLOOR),
        truth.apart_from(trna) if trna else None,
    )
    model = train(genome)
    baseline = replace(model.baseline, curve=truth.rank(held_out_calls(genome, folds, 0)).curve())
    gpuori.save_model(
        replace(model, card=replace(model.card, held_out=held_out), baseline=baseline), species.model_path
    )
    print(recipe.code, json.dumps(held_out), flush=True)


if __name__ == "__main__":
    FOLD_MODELS.mkdir(parents=True, exist_ok=True)
    for one in RECIPES:
        build(one)
