"""The failures that a user can mend. Each message names the cause."""

from collections.abc import Iterable
from itertools import islice


class GpuoriError(Exception):
    """Base of every error that gpuori raises on purpose."""


class InputError(GpuoriError):
    """A genome, BED file or model file cannot be used."""


class OutputError(GpuoriError):
    """A result cannot be written."""


class UsageError(GpuoriError, ValueError):
    """An option has a value that makes no sense, or two options conflict."""


class SetupError(GpuoriError):
    """A device or an optional package is missing."""


class SpeciesWarning(UserWarning):
    """A genome is plainly not of the species that the model was made for."""


def sample_of(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    shown = [repr(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most)) or "none"
