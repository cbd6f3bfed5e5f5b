"""Find DNA replication origins in yeast genomes.

>>> import gpuori
>>> for call in gpuori.scan("genome.fa", species="sc"):
...     print(call.chrom, call.start, call.end, call.probability)
"""

import importlib
from typing import TYPE_CHECKING, Any

from gpuori.errors import GpuoriError, InputError, OutputError, SetupError, SpeciesWarning, UsageError
from gpuori.version import __version__

if TYPE_CHECKING:
    from gpuori.api.doctor import doctor
    from gpuori.api.encoding import column_names, encode, encode_blocks, encode_to_file
    from gpuori.api.explaining import explain, variants
    from gpuori.api.prediction import predict
    from gpuori.api.scanning import scan
    from gpuori.api.sets import compare, crossval, train_on_sets
    from gpuori.api.throughput import bench
    from gpuori.api.training import cross_validate, evaluate, train
    from gpuori.cohort.run import batch
    from gpuori.formats.bed import Call
    from gpuori.formats.predictions import Prediction
    from gpuori.models.file import Model, load_model, save_model
    from gpuori.models.locator import Locator
    from gpuori.models.windowed import WindowModel
    from gpuori.scanning.scan import Scan
    from gpuori.views.outputs import scan_to_files

__all__ = [
    "Call",
    "GpuoriError",
    "InputError",
    "Locator",
    "Model",
    "OutputError",
    "Prediction",
    "Scan",
    "SetupError",
    "SpeciesWarning",
    "UsageError",
    "WindowModel",
    "__version__",
    "batch",
    "bench",
    "column_names",
    "compare",
    "cross_validate",
    "crossval",
    "doctor",
    "encode",
    "encode_blocks",
    "encode_to_file",
    "evaluate",
    "explain",
    "load_model",
    "predict",
    "save_model",
    "scan",
    "scan_to_files",
    "train",
    "train_on_sets",
    "variants",
]

_HOMES = {
    "api.doctor": ("doctor",),
    "api.encoding": ("column_names", "encode", "encode_blocks", "encode_to_file"),
    "api.explaining": ("explain", "variants"),
    "api.prediction": ("predict",),
    "api.scanning": ("scan",),
    "api.sets": ("compare", "crossval", "train_on_sets"),
    "api.throughput": ("bench",),
    "api.training": ("cross_validate", "evaluate", "train"),
    "cohort.run": ("batch",),
    "formats.bed": ("Call",),
    "formats.predictions": ("Prediction",),
    "models.file": ("Model", "load_model", "save_model"),
    "models.locator": ("Locator",),
    "models.windowed": ("WindowModel",),
    "scanning.scan": ("Scan",),
    "views.outputs": ("scan_to_files",),
}


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that `gpuori --help` does not wait for Numba."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"gpuori.{module}"), name)
    raise AttributeError(f"module 'gpuori' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
