"""Finished base models of the long search, kept in the cache folder so that an interrupted training can resume."""

import hashlib
from contextlib import suppress
from pathlib import Path

from gpuori.errors import InputError
from gpuori.formats.cache import cache_folder
from gpuori.formats.output import open_output
from gpuori.formats.source import read_all
from gpuori.models.file import MAX_FILE_BYTES, Arrays, flatten, pack, restore, unpack_checked
from gpuori.training.papers.search import Search, Tuned
from gpuori.version import __version__


def _path(search: Search) -> Path:
    """Named after all that the model depends on, so that other data or options never meet it."""
    table = search.table
    digest = hashlib.sha256(repr((__version__, search.learner, search.settings)).encode())
    for array in (table.values, table.labels, table.folds, *search.rankings):
        digest.update(array.tobytes())
    return cache_folder("checkpoints") / f"{search.settings.run}.{digest.hexdigest()[:32]}"


def tuned(search: Search) -> Tuned:
    path = _path(search)
    with suppress(InputError):  # Not there yet, or damaged.
        header, saved = unpack_checked(read_all(path, MAX_FILE_BYTES, "a checkpoint"), path.name)
        found: Tuned = restore(Tuned, header["tuned"], "", saved)
        return found
    result = search.tune()
    arrays: Arrays = {}
    with open_output(path) as stream:
        stream.write(pack({"tuned": flatten(result, "", arrays)}, arrays))
    return result


def discard(run: str) -> None:
    for path in cache_folder("checkpoints").glob(f"{run}.*"):
        path.unlink(missing_ok=True)
