"""Rebuild the bundled models, and the models without some chromosomes that measure them. Name species to do only those.

A held-out model that is already in build/folds is used again, so an interrupted run carries on.
"""

import json
import sys
from dataclasses import replace

import gpuori
from bench.species import FOLD_MODELS, RECIPES, Recipe
from gpuori.api.trainer import Trainer
from gpuori.methods import BUNDLED_METHODS
from gpuori.models.card import Card
from gpuori.models.catalogue import find_species
from gpuori.training.validation import RANKING_FLOOR, held_out_calls


def build(recipe: Recipe, method: str) -> None:
    species, genome, truth = find_species(recipe.code), recipe.nuclear, recipe.truth
    card = Card(
        name=recipe.code,
        organism=species.names[0],
        training_data=recipe.training_data,
        caveat="tested and calibrated on a surrogate only" if recipe.surrogate else "",
        surrogate=recipe.surrogate,
        context=recipe.context,
    )
    train = Trainer.of("quick", "svm", 0, "cpu", None, None).on_genomes(method, card, None, models=1)
    for path, held in recipe.fold_paths(method).items():
        if not path.exists():
            gpuori.save_model(train(genome.only(genome.records.keys() - held)), path)

    model, folds = train(genome.only(genome.records)), recipe.saved_folds(method)
    if len(folds) == len(recipe.dealt):
        calls, trna = held_out_calls(genome, folds, 0), recipe.intervals("trna.bed")
        least = {name: fold.model.min_score for fold in folds for name in fold.held}
        held_out = truth.figures(
            [call for call in calls if call.probability >= least[call.chrom]],
            [call for call in calls if call.probability >= RANKING_FLOOR],
            truth.apart_from(trna) if trna else None,
        )
        baseline = replace(model.baseline, curve=truth.rank(calls).curve())
        model = replace(model, card=replace(model.card, held_out=held_out), baseline=baseline)
    gpuori.save_model(model, species.model_path(method))
    print(recipe.code, method, json.dumps(model.card.held_out or {"out_of_fold": model.card.out_of_fold}), flush=True)


if __name__ == "__main__":
    FOLD_MODELS.mkdir(parents=True, exist_ok=True)
    for one in RECIPES:
        for name in BUNDLED_METHODS if one.code in (sys.argv[1:] or [one.code]) else ():
            build(one, name)
