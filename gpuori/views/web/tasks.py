"""What a job does with its upload."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from gpuori.api.prediction import predict
from gpuori.api.scanning import scan
from gpuori.bases import LETTERS
from gpuori.errors import InputError
from gpuori.formats.genome import GenomeReader
from gpuori.formats.output import open_output
from gpuori.formats.pieces import PIECE_SIZE, whole_records
from gpuori.formats.predictions import write_predictions
from gpuori.formats.source import PathLike, open_source
from gpuori.formats.tables import readable
from gpuori.models.file import Model
from gpuori.resources import EXAMPLE
from gpuori.views.outputs import scan_to_files
from gpuori.views.web.jobs import Limits, Result

Task = Literal["scan", "predict"]

SCAN_FILES = ("report.html", "origins.bed", "origins.gff3", "origins.tsv", "origins.fa", "scores.bedgraph")


class TooLarge(InputError):
    pass


def check_upload(upload: PathLike, limits: Limits) -> tuple[int, bool]:
    """How many bases it has, and whether it is GenBank. Unpacking stops at the limit."""
    size = records = bases = 0
    with open_source(upload) as source:
        while block := source.read(PIECE_SIZE):
            size += len(block)
            if size > limits.bytes:
                raise TooLarge(f"{upload} unpacks to over the limit of {limits.bytes / 1e6:g} MB")
    reader = GenomeReader(upload)
    for piece in reader:
        records, bases = records + len(piece.names), bases + len(piece.codes) - len(piece.names)
        if records > limits.records:
            raise TooLarge(f"{upload} is over the limit of {limits.records:,} records")
    return bases, bool(reader.entries)


def run_scan(
    upload: PathLike,
    folder: Path,
    model: Model,
    circular: bool,
    size: tuple[int, bool],
    threads: int,
    report: Callable[[float], None],
) -> Result:
    bases, is_genbank = size
    paths = [folder / name for name in SCAN_FILES + ("annotated.gb",) * is_genbank]
    written = scan_to_files(
        upload,
        paths,
        model=model,
        circular=circular,
        threads=threads,
        progress=lambda done, _: report(done / max(bases, 1)),
        command=f"gpuori scan {upload} --species {model.card.name} --method {model.method}" + " --circular" * circular,
        warn=False,
    )
    calls = [
        {"chrom": readable(call.chrom), "start": call.start, "end": call.end, "name": readable(call.name)}
        | {"probability": call.probability, "strand": call.strand, "summit": call.position}
        for call in written.kept
    ]
    done = written.scan
    return _about(model) | {
        "bases": done.bases,
        "records": done.records,
        "warning": done.species_warning,
        "calls": calls,
    }


def run_predict(
    upload: PathLike, folder: Path, model: Model, bases: int, threads: int, report: Callable[[float], None]
) -> Result:
    predictions = list(
        predict(upload, model=model, threads=threads, progress=lambda done: report(done / max(bases, 1)))
    )
    with open_output(folder / "predictions.tsv") as stream:
        counts = write_predictions(predictions, stream)
    rows = [
        {"number": number, "name": readable(one.name), "length": one.length}
        | {"class": one.label, "probability": one.probability}
        for number, one in enumerate(predictions, 1)
    ]
    return _about(model) | {"origins": counts["origin"], "rows": rows}


def _about(model: Model) -> Result:
    return {"model": model.card.title, "method": model.method}


def example(task: Task) -> str:
    """S. cerevisiae chromosome VI; or, to classify, its best calls and a stretch beside each."""
    ((name, codes),) = whole_records(GenomeReader(EXAMPLE))
    records = {name: codes}
    if task == "predict":
        best = sorted(scan(EXAMPLE, species="sc"), key=lambda call: -call.probability)[:4]
        middles = sorted(call.position - away for call in best for away in (0, 3000))
        records = {f"{name}:{middle - 149}-{middle + 150}": codes[middle - 150 : middle + 150] for middle in middles}
    return "".join(
        f">{name}\n"
        + "".join(LETTERS[codes[at : at + 80]].tobytes().decode() + "\n" for at in range(0, len(codes), 80))
        for name, codes in records.items()
    )
