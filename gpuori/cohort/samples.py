"""From files, folders and sheets to a list of samples."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gpuori.errors import InputError, UsageError
from gpuori.formats.endings import FASTA, GENBANK, ending_of
from gpuori.formats.sheet import read_sheet
from gpuori.formats.source import PathLike, is_file, open_source
from gpuori.models.catalogue import species_choices


class ModelChoice(NamedTuple):
    species: str | None
    model: str | None
    method: str | None


class Sample(NamedTuple):
    name: str  # From a sheet; or "", for one to be made from the path.
    path: str
    choice: ModelChoice

    @property
    def source(self) -> str:
        return os.path.abspath(self.path)


def list_samples(inputs: Iterable[PathLike], default: ModelChoice) -> tuple[list[Sample], list[str]]:
    """The samples, each once, and the sheets that were read. A missing genome is a sample too, and will fail."""
    samples: list[Sample] = []
    sheets = []
    for path in [os.fspath(one) for one in inputs]:
        if _is_sheet(path):
            sheets.append(path)
            samples += _of_sheet(path, default)
        else:
            if not (default.species or default.model):
                raise UsageError(f"give a species or a model for {path}; the species are {species_choices()}")
            samples += [Sample("", genome, default) for genome in (_in_folder(path) if os.path.isdir(path) else [path])]
    distinct: dict[object, Sample] = {}
    for sample in samples:
        distinct.setdefault((sample.name, sample.source, sample.choice), sample)
    return list(distinct.values()), sheets


def _is_sheet(path: str) -> bool:
    if path.lower().endswith((".xlsx", ".xls", ".ods")):
        raise InputError(f"{path} is a workbook; save the sheet as 'CSV UTF-8'")
    if path.lower().endswith(".txt") and is_file(path) and os.path.getsize(path):
        with open_source(path) as source:
            return not (source.opens_with(b">") or source.opens_with(b"LOCUS"))
    return path.lower().endswith((".csv", ".tsv"))


def _in_folder(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if os.path.realpath(parent) in visited:  # A link may lead back.
            folders.clear()
            continue
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [
            os.path.join(parent, name) for name in files if ending_of(name)[0] in FASTA + GENBANK and name[0] != "."
        ]
    if not found:
        raise InputError(f"{folder} holds no genome: no name ends in .fa, .fasta, .fna, .gb or the like")
    return sorted(found)


def _of_sheet(sheet: str, default: ModelChoice) -> Iterator[Sample]:
    def beside(path: str) -> str:
        return str(Path(sheet).parent / os.path.expanduser(path))

    for line, name, path, species, model, method in read_sheet(sheet):
        if species or model:
            method_of_row = method or (None if model else default.method)
            yield Sample(
                name, beside(path), ModelChoice(species or None, beside(model) if model else None, method_of_row)
            )
        elif default.species or default.model:
            yield Sample(name, beside(path), default._replace(method=method or default.method))
        else:
            raise InputError(f"{sheet}, line {line}: there is no species or model, here or on the command line")
