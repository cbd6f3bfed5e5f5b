"""Where gpuori keeps what it can always make again."""

import os
from pathlib import Path


def cache_folder(*parts: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gpuori", *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
