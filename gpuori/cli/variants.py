import time
from typing import Annotated

from typer import Argument, Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import counted, say


def variants(
    genome: Annotated[str, Argument(metavar="GENOME", help="The reference that the variants were called against.")],
    vcf: Annotated[str, Argument(metavar="VCF", help="VCF or BCF, compressed or not, or - for standard input.")],
    species: options.Species = None,
    model: options.ModelFile = None,
    method: options.ScanMethod = None,
    output: options.TableOutput = "-",
    sample: Annotated[
        str | None, Option(metavar="NAME", help="Only the alleles that this sample has.  [default: every ALT]")
    ] = None,
    circular: options.Circular = False,
    circular_record: options.CircularRecord = None,
    device: options.ScanDevice = options.Device.auto,
    threads: options.Threads = None,
) -> None:
    """Give each variant's effect on origins, scored alone."""
    started = time.perf_counter()
    from gpuori.formats.output import open_output
    from gpuori.views.explanation import write_effects

    with open_output(output, inputs=(genome, vcf, model)) as stream:
        effects = gpuori.variants(
            genome,
            vcf,
            species=species,
            model=model,
            method=method,
            sample=sample,
            circular=circular or circular_record or False,
            device=device,
            threads=threads,
        )
        counts = write_effects(effects, stream)
    kinds = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("lost", "gained", "weakened", "strengthened"))
    unscored = f"; {counts['unscored']:,} unscored: symbolic, or over 1,000 bp" if counts["unscored"] else ""
    seconds = time.perf_counter() - started
    say(f"{counted(counts.total(), 'allele')}, each scored alone: {kinds}{unscored}; {seconds:.2f} s")
