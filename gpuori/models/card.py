"""What a model says about itself."""

from dataclasses import dataclass, field

from gpuori.version import __version__


@dataclass(frozen=True)
class Card:
    name: str = "unnamed"
    organism: str = ""
    training_data: str = ""
    caveat: str = ""  # Shown wherever the model is named.
    surrogate: bool = False  # The training genome is not the species' own, so its composition says nothing.
    origins: int = 0
    bases: int = 0
    context: int = 0
    seed: int = 0
    gpuori_version: str = __version__
    out_of_fold: dict[str, float] = field(default_factory=dict)  # From the folds that also set the threshold.
    held_out: dict[str, float] = field(default_factory=dict)  # From chromosomes that no step of training saw.

    @property
    def title(self) -> str:
        return f"{self.name} ({self.caveat})" if self.caveat else self.name
