"""Find DNA replication origins in yeast genomes.

>>> import gpuori
>>> for call in gpuori.scan("genome.fa", species="sc"):
...     print(call.chrom, call.start, call.end, call.probability)
"""

import importlib
from typing import TYPE_CHECKING, Any

from gpuori.errors import GpuoriError, InputError, OutputError, SetupError, UsageError
from gpuori.version import __version__

if TYPE_CHECKING:
    from gpuori.api import Call, Locator, Scan, cross_validate, evaluate, load_model, save_model, scan, train

__all__ = [
    "Call",
    "GpuoriError",
    "InputError",
    "Locator",
    "OutputError",
    "Scan",
    "SetupError",
    "UsageError",
    "__version__",
    "cross_validate",
    "evaluate",
    "load_model",
    "save_model",
    "scan",
    "train",
]


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `gpuori --help` does not wait for Numba."""
    if name in __all__:
        return getattr(importlib.import_module("gpuori.api"), name)
    raise AttributeError(f"module 'gpuori' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
