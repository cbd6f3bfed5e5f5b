"""How each bundled model is trained, from the folder that GPUORI_DATA names (docs/data.md)."""

import os
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import gpuori
from bench.common import ROOT
from gpuori.defaults import CONTEXT
from gpuori.formats.bed import Interval, read_intervals
from gpuori.methods import LOCATOR
from gpuori.training.labelled import LabelledGenome, read_labelled
from gpuori.training.metrics import Truth
from gpuori.training.validation import Fold, deal_records

FOLD_MODELS = ROOT / "build" / "folds"


@dataclass(frozen=True)
class Recipe:
    code: str
    training_data: str
    tolerance: int
    organelle: str = ""
    context: int = CONTEXT
    surrogate: bool = False

    @property
    def folder(self) -> Path:
        return Path(os.environ.get("GPUORI_DATA") or sys.exit("GPUORI_DATA must name the data folder"), self.code)

    def intervals(self, name: str) -> list[Interval]:
        """Empty where the species has no such file."""
        return read_intervals(self.folder / name) if (self.folder / name).exists() else []

    @cached_property
    def whole(self) -> LabelledGenome:
        return read_labelled(self.folder / "genome.fa.gz", self.folder / "origins.bed", self.intervals("unsure.bed"))

    @cached_property
    def nuclear(self) -> LabelledGenome:
        return self.whole.only(self.whole.records.keys() - {self.organelle})

    @property
    def truth(self) -> Truth:
        return Truth(self.nuclear.origins, self.nuclear.ignored, self.tolerance)

    @property
    def dealt(self) -> list[list[str]]:
        return deal_records(list(self.nuclear.records), seed=0)

    def fold_paths(self, method: str) -> dict[Path, list[str]]:
        """Each held-out model's file, and the records that it lacks. The window methods are slow to train, so outside
        sc they have the first fold alone."""
        dealt = self.dealt if method == LOCATOR or self.code == "sc" else self.dealt[:1]
        return {FOLD_MODELS / f"{self.code}.{method}.{number}.safetensors": held for number, held in enumerate(dealt)}

    def saved_folds(self, method: str = LOCATOR) -> list[Fold]:
        """The held-out models that `make models` left."""
        return [Fold(held, gpuori.load_model(path)) for path, held in self.fold_paths(method).items()]


RECIPES = (
    Recipe("sc", "S288C (R64), with the confirmed origins of OriDB (Siow et al. 2012)", 250, "chrM"),
    Recipe("sp", "972h- (ASM294v2), with sites bound by Orc4 and Mcm2 (Masuda et al. 2020)", 500, "MT"),
    Recipe("pp", "GS115 (CP014715-18), with the origins of iORI-Euk (Dao et al. 2021) placed on it", 600),
    Recipe(
        "kl",
        "a surrogate, the 300-bp K. lactis origins of iORI-Euk (Dao et al. 2021) set into the S. cerevisiae genome",
        250,
        context=150,  # Any further out, the surrogate is not K. lactis.
        surrogate=True,
    ),
)
