"""Which model a call to the API means."""

from gpuori.errors import UsageError
from gpuori.formats.source import PathLike
from gpuori.methods import LOCATOR, METHODS, one_of
from gpuori.models.catalogue import find_species, species_choices
from gpuori.models.file import Model, load_model


def choose_model(
    species: str | None, model: Model | PathLike | None, method: str | None, for_fragments: bool = False
) -> Model:
    method = None if method is None else one_of(METHODS, method, "method")
    if species is not None and model is not None:
        raise UsageError("give a species or a model, not both")
    if species is not None:
        found = find_species(species)
        return load_model(found.model_path(method or (found.fragment_method if for_fragments else LOCATOR)))
    if model is None:
        raise UsageError(f"give a species or a model; the species are {species_choices()}")
    chosen = model if isinstance(model, Model) else load_model(model)
    if method not in (None, chosen.method):
        raise UsageError(f"the model {chosen.card.name} has the method {chosen.method}, not {method}")
    return chosen
