import time
from typing import Annotated

from typer import Argument

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import counted, progress_bar, say
from gpuori.methods import BUNDLED_METHODS


def predict(
    fasta: Annotated[str, Argument(metavar="FASTA", help="Compressed or not, or - for standard input.")],
    species: options.Species = None,
    model: options.ModelFile = None,
    method: Annotated[str | None, options.method_option(BUNDLED_METHODS, " [default: the species' best]")] = None,
    output: options.TableOutput = "-",
    device: options.ScanDevice = options.Device.auto,
    scorer: options.ScorerOption = options.Scorer.builtin,
    threads: options.Threads = None,
) -> None:
    """Classify each record as origin or not, as the papers do."""
    started = time.perf_counter()
    from gpuori.api.models import choose_model
    from gpuori.formats.output import open_output
    from gpuori.formats.predictions import write_predictions
    from gpuori.models.file import title_of

    chosen = choose_model(species, model, method, for_fragments=True)
    with progress_bar([output]) as show, open_output(output, inputs=(fasta, model)) as stream:
        predictions = gpuori.predict(
            fasta,
            model=chosen,
            device=device,
            scorer=scorer,
            threads=threads,
            progress=lambda bases: show(f"Classified {bases / 1e6:,.1f} Mb", None),
        )
        counts = write_predictions(predictions, stream)
    records = counted(counts.total(), "record")
    if counts["unscored"]:
        records += f" ({counts['unscored']:,} unscored: too few known bases)"
    say(
        f"{records}, {counted(counts['origin'], 'origin')} at even odds, model {title_of(chosen)}, "
        f"{time.perf_counter() - started:.2f} s"
    )
