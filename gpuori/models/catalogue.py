"""The species that have a bundled model, and the names that people give them."""

import re
from dataclasses import dataclass
from pathlib import Path

from gpuori.errors import UsageError


@dataclass(frozen=True)
class Species:
    code: str
    names: tuple[str, ...]  # Binomials, the current one first.
    nicknames: tuple[str, ...] = ()

    @property
    def model_path(self) -> Path:
        return Path(__file__).parent / "bundled" / f"{self.code}.locator.safetensors"

    @property
    def spellings(self) -> set[str]:
        spellings = {self.code, *self.nicknames}
        for genus, epithet in map(str.split, self.names):
            spellings |= {genus + epithet, genus[0] + epithet, epithet, genus[0] + epithet[:3]}
        return set(map(_letters, spellings))


SPECIES = (
    Species("sc", ("Saccharomyces cerevisiae",), ("sacCer3", "S288C", "budding yeast", "baker's yeast")),
    Species("sp", ("Schizosaccharomyces pombe",), ("Sz. pombe", "fission yeast")),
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
