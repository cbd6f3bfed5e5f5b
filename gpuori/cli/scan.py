import sys
import time
from contextlib import closing
from typing import Annotated

from typer import Argument, Option

import gpuori
from gpuori.cli.options import Device, Method, MethodOption, Threads
from gpuori.cli.terminal import counted, progress_bar, say


def scan(
    genome: Annotated[str, Argument(metavar="GENOME", help="FASTA, compressed or not, or - for standard input.")],
    species: Annotated[
        str | None, Option(metavar="S", help="sc, sp, pp or kl (tested and calibrated on a surrogate only).")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="FILE", help="A model from `gpuori train`, in place of a species.")
    ] = None,
    method: MethodOption = Method.locator,
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="BED file, or - for standard output.")] = "-",
    min_score: Annotated[
        float | None, Option(metavar="P", help="Lowest probability to report.  [default: the model's]")
    ] = None,
    min_distance: Annotated[
        int | None, Option(metavar="BP", help="How close two calls may stand.  [default: the model's]")
    ] = None,
    region: Annotated[
        str | None, Option(metavar="CHR:START-END", help="Scan only this, 1-based and inclusive.")
    ] = None,
    device: Annotated[Device, Option(case_sensitive=False, help="auto takes a GPU for large inputs.")] = Device.auto,
    threads: Threads = None,
) -> None:
    """Find the origins in a genome and write them as BED."""
    started = time.perf_counter()
    from gpuori.formats.bed import write_calls
    from gpuori.formats.output import open_output

    # A bar would garble calls that are printed on the same terminal.
    with progress_bar(wanted=output != "-" or not sys.stdout.isatty()) as show:
        calls = gpuori.scan(
            genome,
            species=species,
            model=model,
            min_score=min_score,
            min_distance=min_distance,
            region=region,
            device=device.value,
            threads=threads,
            progress=lambda bases, share: show(f"Scanned {bases / 1e6:,.0f} Mb", share),
        )
        with closing(calls), open_output(output, inputs=(genome, model)) as stream:
            write_calls(calls, stream)

    scanned = f"{counted(calls.bases, 'base')} in {counted(calls.records, 'record')}"
    if calls.skipped_records:
        scanned += f" ({calls.skipped_records:,} skipped: empty or too short to score)"
    seconds = time.perf_counter() - started
    say(f"{scanned}, {counted(calls.calls, 'call')}, model {calls.model.card.title}, {calls.device}, {seconds:.2f} s")
