import sys
import time
import warnings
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
    circular: Annotated[bool, Option("--circular", help="Every record is a circle, such as a plasmid.")] = False,
    circular_record: Annotated[
        list[str] | None, Option(metavar="NAME", help="This record is a circle. Repeatable.")
    ] = None,
    device: Annotated[Device, Option(case_sensitive=False, help="auto takes a GPU for large inputs.")] = Device.auto,
    threads: Threads = None,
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
            min_score=min_score,
            min_distance=min_distance,
            region=region,
            circular=circular or circular_record or False,
            device=device.value,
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
        say("no call, which does not rule out an origin; nothing here matches the model's motifs")
    say(f"{_summary(calls)}, {time.perf_counter() - started:.2f} s")


def _summary(done: "gpuori.Scan") -> str:
    scanned = f"{counted(done.bases, 'base')} in {counted(done.records, 'record')}"
    if done.skipped_records:
        scanned += f" ({done.skipped_records:,} skipped: empty or too short to score)"
    card = done.model.card
    precision, recall = done.model.baseline.precision_and_recall(done.min_score)
    accuracy = f"{'held-out' if card.held_out else 'out-of-fold'} precision {precision:.2f} and recall {recall:.2f}"
    calls = counted(done.calls, "call")
    return f"{scanned}, {calls}, model {card.title}, {accuracy} at {done.min_score:.3g}, {done.device}"
