import time
from typing import Annotated

from typer import Argument, Option

import gpuori
from gpuori.cli.options import Device, Threads
from gpuori.cli.terminal import counted, progress_bar, say


def encode(
    fasta: Annotated[str, Argument(metavar="FASTA", help="Compressed or not, or - for standard input.")],
    encoding: Annotated[
        list[str],
        Option(
            metavar="NAME",
            help="all, kmer, cksnap, eiip, dpcp, tpcp, psednc, pseknc, scpsetnc or sefori, with any parameters as in "
            "pseknc:k=4:lambda=3. Repeatable.",
        ),
    ],
    window: Annotated[int | None, Option(metavar="W", help="Slide a window.  [default: whole records]")] = None,
    step: Annotated[int | None, Option(metavar="S", help="How far the window moves.  [default: W]")] = None,
    output: Annotated[
        str, Option("-o", "--output", metavar="FILE", help="A .tsv, .tsv.gz, .npy or .parquet file, or - for TSV.")
    ] = "-",
    device: Annotated[
        Device, Option(case_sensitive=False, help="auto is the CPU, which outruns a disk.")
    ] = Device.auto,
    threads: Threads = None,
) -> None:
    """Turn records or sliding windows into named feature columns."""
    started = time.perf_counter()
    with progress_bar([output]) as show:
        done = gpuori.encode_to_file(
            fasta,
            output,
            encoding,
            window=window,
            step=step,
            device=device.value,
            threads=threads,
            progress=lambda rows, total: show(f"Encoded {rows:,} rows", rows / total),
        )
    source = f"{counted(done.bases, 'base')} in {counted(done.records, 'record')}"
    if done.short_records:
        fate = "skipped: shorter than the window" if window else "too short for some columns, which are 0"
        source += f" ({done.short_records:,} {fate})"
    seconds = time.perf_counter() - started
    say(f"{source}, {counted(done.rows, 'row')} of {counted(done.columns, 'column')}, {done.device}, {seconds:.2f} s")
