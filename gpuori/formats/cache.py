"""Where gpuori keeps what it can always make again."""

import os
from pathlib import Path

from gpuori.errors import OutputError


def cache_folder(*parts: str) -> Path:
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gpuori", *parts)
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:
        raise OutputError(f"cannot use the cache folder ({error}); set XDG_CACHE_HOME to a writable one") from error
    return folder
