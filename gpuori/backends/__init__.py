"""The devices that compute sites, features and scores, and the choice between them."""

import os
from typing import Any

from gpuori.backends.interface import Backend
from gpuori.errors import SetupError, UsageError

MAX_THREADS = 1024

# The CPU scans this many bases in about the time that CuPy takes to import and start. An estimate: see docs/gpu.md.
GPU_BREAK_EVEN = 2_000_000_000


def thread_count(threads: int | None) -> int:
    """The number asked for, or else every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def select_backend(device: str = "auto", threads: int | None = None, bases: int = 0) -> Backend[Any]:
    if device not in ("auto", "cpu", "cuda"):
        raise UsageError(f"the device must be auto, cpu or cuda, not {device!r}")
    workers = thread_count(threads)
    if device == "cuda" or (device == "auto" and bases >= GPU_BREAK_EVEN):
        from gpuori.backends.cuda import CudaBackend

        try:
            return CudaBackend(workers)
        except SetupError:
            if device == "cuda":
                raise
    from gpuori.backends.cpu import CpuBackend

    return CpuBackend(workers)
