import logging
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import counted, progress_bar, say
from gpuori.methods import BATCH_FORMATS

if TYPE_CHECKING:
    from gpuori.cohort.run import SampleResult


def batch(
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Genomes, folders of them, or sample sheets.")],
    output: Annotated[str, Option("-o", "--output", metavar="FOLDER", help="For the results and summary.tsv.")],
    species: options.Species = None,
    model: options.ModelFile = None,
    method: options.ScanMethod = None,
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            metavar="F",
            help=f"{', '.join(BATCH_FORMATS)}. Repeatable.  [default: bed]",
            autocompletion=options.offering(BATCH_FORMATS),
        ),
    ] = None,
    min_score: options.MinScore = None,
    min_distance: options.MinDistance = None,
    top: options.Top = None,
    step: options.Step = None,
    circular: options.Circular = False,
    device: options.ScanDevice = options.Device.auto,
    scorer: options.ScorerOption = options.Scorer.builtin,
    threads: options.Threads = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this dask.distributed cluster.")] = None,
) -> None:
    """Scan many genomes. Run again, it does only what is missing or has changed."""
    started, counts = time.perf_counter(), Counter[str]()
    if scheduler:
        logging.disable(logging.ERROR)  # Dask would log a traceback before the error that says the same.
        say(f"sending the work to {scheduler}, where it waits until there is a worker")
    with progress_bar() as show:

        def tell(result: "SampleResult", total: int) -> None:
            counts[result.status] += 1
            if result.error:
                say(f"error: sample {result.sample}: {result.error}")
            elif result.figures and result.figures.warning:
                say(f"warning: sample {result.sample}: {result.figures.warning}")
            show(f"{counts.total():,} of {total:,} genomes", counts.total() / total)

        gpuori.batch(
            inputs,
            output,
            species=species,
            model=model,
            method=method,
            formats=formats or "bed",
            min_score=min_score,
            min_distance=min_distance,
            top=top,
            step=step,
            circular=circular,
            device=device.value,
            scorer=scorer.value,
            threads=threads,
            scheduler=scheduler,
            progress=tell,
        )
    say(
        f"{counted(counts.total(), 'genome')}: {counts['done']:,} scanned, {counts['unchanged']:,} up to date, "
        f"{counts['failed']:,} failed; see {Path(output, 'summary.tsv')}; {time.perf_counter() - started:.2f} s"
    )
    if counts["failed"]:
        raise Exit(1)
