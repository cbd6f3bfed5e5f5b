"""The devices that compute sites, features and scores, and the choice between them."""

import os
from typing import Any

from gpuori.backends.interface import Backend
from gpuori.errors import SetupError, UsageError
from gpuori.methods import one_of
from gpuori.models.file import Model
from gpuori.models.windowed import WindowModel

MAX_THREADS = 1024

# What a GPU has to repay: CuPy's import and start. An estimate: see docs/gpu.md.
GPU_START_SECONDS = 3.0
# One CPU thread's pace, from docs/speed.md.
_SECONDS_PER_BASE = 4e-9
_SECONDS_PER_WINDOW, _SECONDS_PER_PRODUCT = 2e-6, 2e-11


def thread_count(threads: int | None) -> int:
    """The number asked for, or else every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def cpu_seconds(model: Model | None, step: int | None, bases: int, threads: int) -> float:
    """About how long the CPU takes over a scan."""
    if not isinstance(model, WindowModel):
        return bases * _SECONDS_PER_BASE / min(threads, 3)  # Beyond that, reading sets the pace.
    stack = model.scorer.stack
    per_window = _SECONDS_PER_WINDOW * len(stack.members) ** 0.7 + _SECONDS_PER_PRODUCT * stack.products_per_row
    return float(bases / max(step or model.step, 1) * per_window / threads)


def select_backend(
    device: str = "auto",
    threads: int | None = None,
    *,
    scorer: str = "builtin",
    model: Model | None = None,
    step: int | None = None,
    bases: int = 0,
) -> Backend[Any]:
    """`model`, `step` and `bases` describe the job, for "auto" to choose by."""
    device, workers = one_of(("auto", "cpu", "cuda"), device, "device"), thread_count(threads)
    if one_of(("builtin", "rapids"), scorer, "scorer") == "rapids":
        if device == "cpu":
            raise UsageError("the rapids scorer runs on a GPU; choose the cuda device, or the builtin scorer")
        from gpuori.backends.rapids import RapidsBackend

        return RapidsBackend(workers)
    if device == "cuda" or (device == "auto" and cpu_seconds(model, step, bases, workers) >= GPU_START_SECONDS):
        from gpuori.backends.cuda import CudaBackend

        try:
            return CudaBackend(workers)
        except SetupError:
            if device == "cuda":
                raise
    from gpuori.backends.cpu import CpuBackend

    return CpuBackend(workers)
