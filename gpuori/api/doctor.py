"""What works on this machine, found by trying it."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from gpuori.api.scanning import scan
from gpuori.backends import thread_count
from gpuori.errors import SetupError, needing
from gpuori.jit import cache_path_of
from gpuori.resources import EXAMPLE
from gpuori.scanning.repeats import mask_repeats
from gpuori.simd import vector_instructions

_EXTRAS = {
    "train": ("training", "sklearn", "xgboost"),
    "parquet": ("Parquet", "pyarrow"),
    "web": ("`gpuori serve`", "fastapi", "uvicorn"),
    "cluster": ("`gpuori batch --scheduler`", "distributed"),
}


class Finding(NamedTuple):
    part: str
    works: bool
    detail: str  # What was found, or what to do.


def doctor() -> Iterator[Finding]:
    """Try each backend on a piece of a real chromosome, and look for each optional package."""
    checks: dict[str, Callable[[], str]] = {"cpu": _cpu, "kernel cache": _cache, "cuda": _cuda, "rapids": _rapids}
    checks |= {extra: partial(_extra, extra) for extra in _EXTRAS}
    for part, check in checks.items():
        try:
            yield Finding(part, True, check())
        except Exception as error:  # A broken install fails in ways of its own, and the other parts are still to try.
            yield Finding(part, False, str(error) if isinstance(error, SetupError) else repr(error))


def _best_call(method: str, device: str, scorer: str = "builtin") -> tuple[int, float]:
    calls = scan(EXAMPLE, species="sc", method=method, min_score=0, device=device, scorer=scorer)
    best = max(calls, key=lambda call: call.probability)
    return best.position, best.probability


def _compare_with_cpu(scorer: str) -> None:
    for method in ("locator", "yoripred"):
        found, expected = _best_call(method, "cuda", scorer), _best_call(method, "cpu")
        if abs(found[1] - expected[1]) > 1e-3:
            raise SetupError(f"it runs, but {method}'s best call is {found} where the CPU has {expected}; use the CPU")


def _cpu() -> str:
    _best_call("locator", "cpu")
    return f"{thread_count(None)} threads, {vector_instructions()}, Numba {version('numba')}"


def _cache() -> str:
    if path := cache_path_of(mask_repeats):
        return path
    raise SetupError("no folder is writable, so every run compiles the kernels anew; set NUMBA_CACHE_DIR to one")


def _cuda() -> str:
    from gpuori.backends.cuda import CudaBackend

    _compare_with_cpu("builtin")
    return CudaBackend().describe()


def _rapids() -> str:
    with needing("rapids13", "`--scorer rapids`"):
        importlib.import_module("cuml")
    _compare_with_cpu("rapids")
    return "cuML, nvForest and XGBoost give the CPU's scores"


def _extra(extra: str) -> str:
    purpose, *modules = _EXTRAS[extra]
    with needing(extra, purpose):
        return ", ".join(f"{name} {importlib.import_module(name).__version__}" for name in modules)
