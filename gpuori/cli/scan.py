import sys
import time
import warnings
from contextlib import closing
from typing import Annotated

from typer import Argument, Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import counted, progress_bar, say
from gpuori.methods import LOCATOR


def scan(
    genome: Annotated[str, Argument(metavar="GENOME", help="FASTA, compressed or not, or - for standard input.")],
    species: options.Species = None,
    model: options.ModelFile = None,
    method: options.ScanMethod = None,
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="BED file, or - for standard output.")] = "-",
    min_score: options.MinScore = None,
    min_distance: options.MinDistance = None,
    step: options.Step = None,
    region: Annotated[
        str | None, Option(metavar="CHR:START-END", help="Scan only this, 1-based and inclusive.")
    ] = None,
    circular: options.Circular = False,
    circular_record: Annotated[
        list[str] | None, Option(metavar="NAME", help="This record is a circle. Repeatable.")
    ] = None,
    device: options.ScanDevice = options.Device.auto,
    scorer: options.ScorerOption = options.Scorer.builtin,
    threads: options.Threads = None,
) -> None:
    """Find the origins in a genome and write them as BED."""
    started = time.perf_counter()
    from gpuori.formats.bed import write_calls
    from gpuori.formats.output import open_output
    from gpuori.scanning.scan import SMALL_INPUT

    # A bar would garble calls that are printed on the same terminal.
    with (
        progress_bar(wanted=output != "-" or not sys.stdout.isatty()) as show,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always", gpuori.SpeciesWarning)
        calls = gpuori.scan(
            genome,
            species=species,
            model=model,
            method=method,
            min_score=min_score,
            min_distance=min_distance,
            step=step,
            region=region,
            circular=circular or circular_record or False,
            device=device,
            scorer=scorer,
            threads=threads,
            progress=lambda bases, share: show(f"Scanned {bases / 1e6:,.0f} Mb", share),
        )
        with closing(calls), open_output(output, inputs=(genome, model)) as stream:
            write_calls(calls, stream)

    for warning in caught:
        say(f"warning: {warning.message}")
    if not calls.calls and (best := calls.best_site):
        say(
            f"no call, which does not rule out an origin; the best site is {best.chrom}:{best.position + 1} "
            f"(strand {best.strand}), with probability {best.probability:.3f}"
        )
    elif not calls.calls and calls.skipped_records < calls.records and calls.bases <= SMALL_INPUT:
        say("no call, which does not rule out an origin; the model finds no site here to score")
    say(f"{_summary(calls)}, {time.perf_counter() - started:.2f} s")


def _summary(done: "gpuori.Scan") -> str:
    scanned = f"{counted(done.bases, 'base')} in {counted(done.records, 'record')}"
    if done.skipped_records:
        scanned += f" ({done.skipped_records:,} skipped: empty or too short to score)"
    model = done.model
    if model.baseline:
        precision, recall = model.baseline.precision_and_recall(done.min_score)
        source = "held-out" if model.card.held_out else "out-of-fold"
        accuracy = f"{source} precision {precision:.2f} and recall {recall:.2f}"
    else:
        accuracy = "not calibrated on a genome,"
    title = model.card.title if model.method == LOCATOR else f"{model.card.title}, {model.method}"
    return f"{scanned}, {counted(done.calls, 'call')}, model {title}, {accuracy} at {done.min_score:.3g}, {done.device}"
