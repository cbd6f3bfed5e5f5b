"""The species that have a bundled model, and the names that people give them."""

import re
from dataclasses import dataclass
from pathlib import Path

from gpuori.errors import UsageError
from gpuori.methods import BUNDLED_METHODS, LOCATOR


@dataclass(frozen=True)
class Species:
    code: str
    names: tuple[str, ...]  # Binomials, the current one first.
    nicknames: tuple[str, ...] = ()
    fragment_method: str = LOCATOR  # The best on held-out fragments (docs/papers.md), and so `predict`'s default.

    def model_path(self, method: str = LOCATOR) -> Path:
        if method not in BUNDLED_METHODS:
            raise UsageError(f"no {method} model is bundled; choose {', '.join(BUNDLED_METHODS)}, or train your own")
        packing = "" if method == LOCATOR else ".xz"
        return Path(__file__).parent / "bundled" / f"{self.code}.{method}.safetensors{packing}"

    @property
    def spellings(self) -> set[str]:
        spellings = {self.code, *self.nicknames}
        for genus, epithet in map(str.split, self.names):
            spellings |= {genus + epithet, genus[0] + epithet, epithet, genus[0] + epithet[:3]}
        return set(map(_letters, spellings))


SPECIES = (
    Species("sc", ("Saccharomyces cerevisiae",), ("sacCer3", "S288C", "budding yeast", "baker's yeast")),
    Species("sp", ("Schizosaccharomyces pombe",), ("Sz. pombe", "fission yeast"), "svm"),
    Species("pp", ("Komagataella phaffii", "Pichia pastoris"), ("Pichia",)),
    Species("kl", ("Kluyveromyces lactis",)),
)


def find_species(name: str) -> Species:
    for species in SPECIES:
        if _letters(name) in species.spellings:
            return species
    raise UsageError(f"there is no model for the species {name!r}; choose {species_choices()}, or train your own")


def species_choices() -> str:
    return ", ".join(f"{species.code} ({species.names[0]})" for species in SPECIES)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
