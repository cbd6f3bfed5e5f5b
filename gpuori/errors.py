"""The failures that a user can mend. Each message names the cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an optional package."""
    try:
        yield
    except ImportError as error:
        advice = f"in gpuori's folder, run pip install '.[{extra}]'"
        raise SetupError(f"{purpose} needs {(error.name or 'a package').partition('.')[0]}: {advice}") from error


def sample_of(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    shown = [repr(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most)) or "none"
