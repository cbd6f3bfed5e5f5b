"""The output folder: results, and a receipt for each sample that says what they were made from.

A receipt is written after its results, and holds their checksums. So whenever a batch is killed, a sample either has
a receipt that fits, or is done again.
"""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gpuori.cohort.work import Figures, digest_of
from gpuori.errors import InputError, OutputError
from gpuori.formats.output import DRAFTS, open_output, open_outputs
from gpuori.formats.source import PathLike

SUMMARY = "summary.tsv"
_RECEIPTS = ".gpuori"


class Receipt(NamedTuple):
    source: str
    genome: str  # checksums
    recipe: str
    results: dict[str, str]  # by format
    figures: Figures


class Folder:
    def __init__(self, path: PathLike, inputs: Sequence[str]) -> None:
        self.path = Path(path)
        self._inputs = {os.path.realpath(one) for one in inputs}
        self.receipts: dict[str, Receipt] = {}

    @contextmanager
    def held(self) -> Iterator[None]:
        """Against another batch. What a killed one left unfinished is cleared away."""
        own = self.path / _RECEIPTS
        try:
            self.path.mkdir(exist_ok=True, parents=True)
            own.mkdir(exist_ok=True)
            lock = (own / "lock").open("a")
        except OSError as error:
            raise OutputError(f"cannot write to the folder {self.path}: {error.strerror}") from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise OutputError(f"another batch is writing to {self.path}") from error
            except OSError:  # Some cluster file systems have no locks.
                pass
            for draft in (*self.path.glob(DRAFTS), *own.glob(DRAFTS)):
                draft.unlink()
            for path in own.glob("*.json"):
                with suppress(OSError, TypeError, ValueError):  # A damaged receipt only means doing its sample again.
                    source, genome, recipe, results, figures = json.loads(path.read_bytes())
                    self.receipts[path.stem] = Receipt(source, genome, recipe, dict(results), Figures(*figures))
            yield

    def result(self, stem: str, kind: str) -> Path:
        return self.output(f"{stem}.{kind}")

    def output(self, name: str) -> Path:
        if os.path.realpath(self.path / name) in self._inputs:
            raise OutputError(f"{self.path / name} is also an input; choose another folder")
        return self.path / name

    def finished_with(self, stem: str, recipe: str, kinds: Sequence[str]) -> str | None:
        """The checksum of the genome that gave a sample's results, if they are all there, untouched, by this recipe."""
        receipt = self.receipts.get(stem)
        with suppress(InputError):
            if receipt and receipt.recipe == recipe:
                intact = all(digest_of(self.result(stem, kind)) == receipt.results.get(kind) for kind in kinds)
                return receipt.genome if intact else None
        return None

    def store(self, stem: str, receipt: Receipt, files: Mapping[str, bytes]) -> None:
        with open_outputs([self.result(stem, kind) for kind in files]) as streams:
            for stream, data in zip(streams, files.values(), strict=True):
                stream.write(data)
        earlier = self.receipts.get(stem)
        results = earlier.results if earlier and earlier[1:3] == receipt[1:3] else {}
        results = results | {kind: digest_of(self.result(stem, kind)) for kind in files}
        with open_output(self.path / _RECEIPTS / f"{stem}.json") as stream:
            stream.write(json.dumps(receipt._replace(results=results)).encode())
