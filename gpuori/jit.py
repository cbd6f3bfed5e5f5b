"""How CPU kernels are compiled, and kept on disk."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

P = ParamSpec("P")
R = TypeVar("R")

# `_QuickCache` leans on Numba's internals. A later Numba gets its own cache until the tests have passed with it.
_NEWEST_TESTED_NUMBA = (0, 68)


@cache
def _sources_stamp() -> str:
    """Of the package's top level, and of the folders that kernels take constants from."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for pattern in ("*.py", "formats/*.py", "features/*.py", "models/*.py", "backends/*.py", "backends/cpu/*.py"):
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, changed in what matters to a short command that many processes run at once.

    It loads a kernel without first importing the whole compiler, which would be a third of a scan's time. Each
    signature has its own files: sharing one index, processes that start together can file one's code under another's
    name. A change in any source makes it stale, since kernels take constants from other files. And a damaged file or a
    full disk costs only time.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        self._turn_to(signature, context.codegen())
        try:
            return self._load_overload(signature, context)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._turn_to(signature, compiled.codegen)
        with suppress(OSError):
            self._cache_file.flush()
            self._save_overload(signature, compiled)

    def _turn_to(self, signature: Any, codegen: Any) -> None:
        variant = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:12]
        stamp = self._impl.locator.get_source_stamp(), _sources_stamp()
        self._cache_file = IndexDataCacheFile(self._cache_path, f"{self._impl.filename_base}.{variant}", stamp)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, keep the result on disk, and release the GIL so that threads can share the work."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        if numba.version_info.short <= _NEWEST_TESTED_NUMBA:
            compiled._cache = _QuickCache(function)
        else:
            compiled.enable_caching()
    return cast(Callable[P, R], compiled)


def cache_path_of(function: Callable[..., object]) -> str | None:
    """The folder in which a kernel is kept, if any is writable."""
    return cast(str | None, cast(Any, function).stats.cache_path)
