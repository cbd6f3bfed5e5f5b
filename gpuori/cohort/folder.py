"""The output folder: results, and a receipt for each sample that says what they were made from.

A receipt claims a result's name before it is written, and gets its checksum afterwards. So whenever a batch is killed,
a sample either has a receipt that fits or is done again; and a file that no receipt claims is someone else's.
"""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gpuori.cohort.work import Figures, digest_of
from gpuori.errors import InputError, OutputError
from gpuori.formats.output import DRAFTS, open_outputs
from gpuori.formats.source import PathLike
from gpuori.formats.tables import text_line

SUMMARY = "summary.tsv"
_SUMMARY_HEADER = text_line("sample", "status", "records", "bases", "calls", "model", "result", "path", "message")


class Receipt(NamedTuple):
    sample: str  # its name in a sheet, if it has one
    source: str  # From the folder, so that a project can be moved or copied whole.
    genome: str  # checksums
    recipe: str
    results: dict[str, str]  # by format; "" for one that is claimed, or out of date
    figures: Figures


class Folder:
    def __init__(self, path: PathLike, inputs: Iterable[str]) -> None:
        self.path = Path(path)
        self._own = self.path / ".gpuori"
        self._inputs = {os.path.realpath(one) for one in inputs}
        self.receipts: dict[str, Receipt] = {}

    @contextmanager
    def held(self) -> Iterator[None]:
        """Against another batch. What a killed one left unfinished is cleared away."""
        try:
            summary = self.path / SUMMARY
            self._check_own(summary, summary.is_file() and summary.read_bytes().startswith(_SUMMARY_HEADER))
            self._own.mkdir(exist_ok=True, parents=True)
            lock = (self._own / "lock").open("a")
        except OSError as error:
            raise OutputError(f"cannot write to the folder {self.path}: {error.strerror}") from error
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise OutputError(f"another batch is writing to {self.path}") from error
            except OSError:  # Some cluster file systems have no locks.
                pass
            for draft in self._own.glob(DRAFTS):
                draft.unlink()
            for path in self._own.glob("*.json"):
                with suppress(OSError, TypeError, ValueError):  # A damaged receipt only means doing its sample again.
                    sample, source, genome, recipe, results, figures = json.loads(path.read_bytes())
                    self.receipts[path.stem] = Receipt(sample, source, genome, recipe, dict(results), Figures(*figures))
            yield

    def relative(self, source: str) -> str:
        return os.path.relpath(source, self.path)

    def absolute(self, receipt: Receipt) -> str:
        return os.path.abspath(self.path / receipt.source)

    def _result(self, stem: str, kind: str) -> Path:
        return self.path / f"{stem}.{kind}"

    def _receipt(self, stem: str) -> Path:
        return self._own / f"{stem}.json"

    def _check_own(self, path: Path, is_own: bool) -> None:
        if os.path.realpath(path) in self._inputs:
            raise OutputError(f"{path} is also an input; choose another folder")
        if os.path.lexists(path) and not is_own:
            raise OutputError(f"{path} is in the way, and no batch wrote it; move it, or choose another folder")

    def finished_with(self, stem: str, recipe: str, kinds: Sequence[str]) -> str | None:
        """The checksum of the genome that gave a sample's results, if they are all there, untouched, by this recipe.

        It is an error if another's file has the name of one.
        """
        receipt = self.receipts.get(stem)
        for kind in kinds:
            self._check_own(
                self._result(stem, kind), kind in receipt.results if receipt else self._receipt(stem).exists()
            )
        with suppress(InputError):
            if receipt and receipt.recipe == recipe:
                intact = all(digest_of(self._result(stem, kind)) == receipt.results.get(kind) for kind in kinds)
                return receipt.genome if intact else None
        return None

    def store(self, stem: str, receipt: Receipt, files: Mapping[str, bytes]) -> None:
        earlier = self.receipts.get(stem, receipt)
        still_right = (earlier.genome, earlier.recipe) == (receipt.genome, receipt.recipe)
        results = earlier.results if still_right else dict.fromkeys(earlier.results, "")
        self._write_receipt(stem, receipt._replace(results=results | dict.fromkeys(files, "")))
        self._write({self._result(stem, kind): data for kind, data in files.items()})
        checksums = {kind: digest_of(self._result(stem, kind)) for kind in files}
        self._write_receipt(stem, receipt._replace(results=results | checksums))

    def write_summary(self, rows: Iterable[bytes]) -> None:
        self._write({self.path / SUMMARY: b"".join([_SUMMARY_HEADER, *rows])})

    def _write_receipt(self, stem: str, receipt: Receipt) -> None:
        self._write({self._receipt(stem): json.dumps(receipt).encode()})

    def _write(self, files: Mapping[Path, bytes]) -> None:
        with open_outputs(list(files), drafts=self._own) as streams:
            for stream, data in zip(streams, files.values(), strict=True):
                stream.write(data)
