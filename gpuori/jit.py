"""How CPU kernels are compiled, and kept on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

P = ParamSpec("P")
R = TypeVar("R")

# `_QuickCache` leans on Numba's internals. A later Numba gets its own cache until the tests have passed with it.
_NEWEST_TESTED_NUMBA = (0, 68)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, with three changes.

    It loads a kernel without first importing the whole compiler, which would be a third of a scan's time. Each
    signature has its own files: sharing one index, processes that start together can file one's code under another's
    name. And a full disk costs only the next start's time.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        self._turn_to(signature, context.codegen())
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._turn_to(signature, compiled.codegen)
        with suppress(OSError):
            self._save_overload(signature, compiled)

    def _turn_to(self, signature: Any, codegen: Any) -> None:
        variant = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:12]
        name, stamp = f"{self._impl.filename_base}.{variant}", self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self._cache_path, name, stamp)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, keep the result on disk, and release the GIL so that threads can share the work."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles for itself.
        if numba.version_info.short <= _NEWEST_TESTED_NUMBA:
            compiled._cache = _QuickCache(function)
        else:
            compiled.enable_caching()
    return cast(Callable[P, R], compiled)


def cache_path_of(function: Callable[..., object]) -> str | None:
    """The folder in which a kernel is kept, if any is writable."""
    return cast(str | None, cast(Any, function).stats.cache_path)
