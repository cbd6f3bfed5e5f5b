"""Rebuild the bundled models from the folder that GPUORI_DATA names (docs/data.md), and measure each one held out."""

import argparse
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

import gpuori
from gpuori.defaults import CONTEXT
from gpuori.models.catalogue import find_species


@dataclass(frozen=True)
class Recipe:
    training_data: str
    tolerance: int
    exclude: tuple[str, ...] = ()
    apart_from: str = ""
    context: int = CONTEXT
    caveat: str = ""


RECIPES = {
    "sc": Recipe("S288C (R64), with the confirmed origins of OriDB (Siow et al. 2012)", 250, exclude=("chrM",)),
    "sp": Recipe("972h- (ASM294v2), with sites bound by Orc4 and Mcm2 (Masuda et al. 2020)", 500, exclude=("MT",)),
    "pp": Recipe(
        "GS115 (CP014715-18), with the origins of iORI-Euk (Dao et al. 2021) placed on it", 600, apart_from="trna.bed"
    ),
    "kl": Recipe(
        "a surrogate, the 300-bp K. lactis origins of iORI-Euk (Dao et al. 2021) set into the S. cerevisiae genome",
        250,
        context=150,  # Any further out, the surrogate is not K. lactis.
        caveat="tested and calibrated on a surrogate only",
    ),
}


def build(code: str, folder: Path) -> None:
    recipe, species, unsure = RECIPES[code], find_species(code), folder / "unsure.bed"
    inputs = (folder / "genome.fa.gz", folder / "origins.bed")
    options = {"ignore": unsure if unsure.exists() else None, "exclude": recipe.exclude, "context": recipe.context}
    apart_from = folder / recipe.apart_from if recipe.apart_from else None
    held_out = gpuori.cross_validate(*inputs, **options, tolerance=recipe.tolerance, apart_from=apart_from)
    model = gpuori.train(*inputs, **options, name=code)
    card = replace(
        model.card,
        organism=species.names[0],
        training_data=recipe.training_data,
        caveat=recipe.caveat,
        held_out=held_out,
    )
    gpuori.save_model(replace(model, card=card), species.model_path)
    print(code, json.dumps(held_out), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("species", nargs="*", default=list(RECIPES))
    arguments = parser.parse_args()
    if not os.environ.get("GPUORI_DATA"):
        parser.error("GPUORI_DATA must name the data folder")
    for code in arguments.species:
        build(code, Path(os.environ["GPUORI_DATA"], code))


if __name__ == "__main__":
    main()
