import shlex
import time
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import counted, progress_bar, say
from gpuori.methods import LOCATOR

if TYPE_CHECKING:
    from gpuori.views.outputs import Written


def scan(
    context: Context,
    genome: Annotated[
        str, Argument(metavar="GENOME", help="FASTA or GenBank, compressed or not, or - for standard input.")
    ],
    species: options.Species = None,
    model: options.ModelFile = None,
    method: options.ScanMethod = None,
    output: Annotated[
        list[str] | None,
        Option(
            "-o",
            "--output",
            metavar="FILE",
            help="A .bed, .gff3, .tsv, .fa, .gb, .bedgraph, .bw or .html file; text may end in .gz. Repeatable.  "
            "[default: BED on standard output]",
        ),
    ] = None,
    min_score: options.MinScore = None,
    min_distance: options.MinDistance = None,
    top: options.Top = None,
    known: Annotated[
        str | None, Option(metavar="BED", help="Name each call after the known origin it falls on.")
    ] = None,
    flank: Annotated[int, Option(metavar="BP", help="Bases to add on each side of a call, in FASTA.")] = 0,
    bin_size: Annotated[
        int | None, Option("--bin", metavar="BP", help="Of a score track.  [default: 50, or the step]")
    ] = None,
    step: options.Step = None,
    region: Annotated[
        str | None, Option(metavar="CHR:START-END", help="Scan only this, 1-based and inclusive.")
    ] = None,
    circular: options.Circular = False,
    circular_record: options.CircularRecord = None,
    device: options.ScanDevice = options.Device.auto,
    scorer: options.ScorerOption = options.Scorer.builtin,
    threads: options.Threads = None,
) -> None:
    """Find the origins in a genome or a plasmid."""
    started = time.perf_counter()
    from gpuori.scanning.scan import SMALL_INPUT

    with progress_bar(output or ["-"]) as show:
        written = gpuori.scan_to_files(
            genome,
            output or "-",
            species=species,
            model=model,
            method=method,
            min_score=min_score,
            min_distance=min_distance,
            top=top,
            known=known,
            flank=flank,
            bin_size=bin_size,
            step=step,
            region=region,
            circular=circular or circular_record or False,
            device=device,
            scorer=scorer,
            threads=threads,
            progress=lambda bases, share: show(f"Scanned {bases / 1e6:,.0f} Mb", share),
            command=shlex.join(["gpuori", *context.obj]),
            warn=False,
        )

    done = written.scan
    if done.species_warning:
        say(f"warning: {done.species_warning}")
    if not done.calls and (best := done.best_site):
        say(
            f"no call, which does not rule out an origin; the best site is {best.chrom}:{best.position + 1} "
            f"(strand {best.strand}), with probability {best.probability:.3f}"
        )
    elif not done.calls and done.skipped_records < done.records and done.bases <= SMALL_INPUT:
        finding = (
            "nothing here matches the model's motifs" if done.model.method == LOCATOR else "too few bases are known"
        )
        say(f"no call, which does not rule out an origin; {finding}")
    for note in written.notes:
        say(note)
    say(f"{_summary(written)}, {time.perf_counter() - started:.2f} s")


def _summary(written: "Written") -> str:
    from gpuori.models.file import title_of

    done, model = written.scan, written.scan.model
    scanned = f"{counted(done.bases, 'base')} in {counted(done.records, 'record')}"
    if done.skipped_records:
        scanned += f" ({done.skipped_records:,} skipped: empty or too short to score)"
    calls = counted(done.calls, "call")
    if written.calls < done.calls:
        calls = f"the best {written.calls:,} of {calls}"
    if model.baseline:
        precision, recall = model.baseline.precision_and_recall(written.min_score)
        source = "held-out" if model.card.held_out else "out-of-fold"
        accuracy = f"{source} precision {precision:.2f} and recall {recall:.2f}"
    else:
        accuracy = "not calibrated on a genome,"
    title = model.card.title if model.method == LOCATOR else title_of(model)
    return f"{scanned}, {calls}, model {title}, {accuracy} at {written.min_score:.3g}, {done.device}"
