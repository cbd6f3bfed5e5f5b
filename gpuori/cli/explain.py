import json
from dataclasses import fields
from typing import Annotated, Any

from typer import Argument, Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import printable, show_result
from gpuori.errors import UsageError


def explain(
    genome: Annotated[str | None, Argument(metavar="[GENOME]", help="FASTA or GenBank.")] = None,
    region: Annotated[
        str | None, Option(metavar="CHR:START-END", help="1-based and inclusive.  [default: the only record]")
    ] = None,
    sequence: Annotated[str | None, Option(metavar="BASES", help="A short sequence, in place of GENOME.")] = None,
    species: options.Species = None,
    model: options.ModelFile = None,
    output: Annotated[
        list[str] | None,
        Option(
            "-o", "--output", metavar="FILE", help="Every substitution, as a .tsv table or an .svg plot. Repeatable."
        ),
    ] = None,
    off_below: Annotated[
        float | None, Option(metavar="P", help="A site under this is off.  [default: half the threshold]")
    ] = None,
    circular: options.Circular = False,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Say why a site scores so, and how to switch it off."""
    from gpuori.formats.output import open_outputs
    from gpuori.views.explanation import describe, writer_for

    if (genome is None) == (sequence is None):
        raise UsageError("give either a genome's file, or --sequence")
    paths = output or []
    writers = [*map(writer_for, paths)]
    with open_outputs(paths, (genome, model)) as streams:
        source = {"sequence": sequence or ""} if genome is None else genome
        found = gpuori.explain(
            source, region, species=species, model=model, circular=circular, off_below=off_below, threads=threads
        )
        for write, stream in zip(writers, streams, strict=True):
            write(found, stream)
    if "-" not in paths:
        plain = {field.name: _plain(getattr(found, field.name)) for field in fields(found)}
        show_result(json.dumps(plain) if as_json else "\n".join(map(printable, describe(found))))


def _plain(value: Any) -> Any:
    if isinstance(value, range):
        return [value.start, value.stop]
    if isinstance(value, list):
        return [*map(_plain, value)]
    return value._asdict() if hasattr(value, "_asdict") else value
