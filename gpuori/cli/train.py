import time
from pathlib import Path
from typing import Annotated

from typer import Option

import gpuori
from gpuori.cli.options import Context, Exclude, Ignore, Method, MethodOption, Origins, Threads
from gpuori.cli.terminal import say, training_bar
from gpuori.defaults import CONTEXT


def train(
    genome: Annotated[str, Option(metavar="FASTA", help="The genome.")],
    origins: Origins,
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="The model file to write.")],
    ignore: Ignore = None,
    exclude: Exclude = None,
    context: Context = CONTEXT,
    method: MethodOption = Method.locator,
    seed: Annotated[int, Option(metavar="N", help="The same seed and inputs give the same model.")] = 0,
    name: Annotated[str | None, Option(help="What scans call the model.  [default: after the genome's file]")] = None,
    threads: Threads = None,
) -> None:
    """Learn a model from a genome and its known origins."""
    started = time.perf_counter()
    from gpuori.formats.output import open_output
    from gpuori.models.file import model_bytes

    # Opened first, so that a bad path is refused before the work and not after it.
    with open_output(output, inputs=(genome, origins, ignore)) as stream, training_bar() as progress:
        model = gpuori.train(
            genome,
            origins,
            ignore=ignore,
            exclude=exclude or (),
            context=context,
            seed=seed,
            name=name or Path(genome).name.split(".")[0],
            threads=threads,
            progress=progress,
        )
        stream.write(model_bytes(model))

    figures = model.card.out_of_fold
    say(
        f"trained on {model.card.origins:,} origins in {model.card.bases:,} bases; out of fold, "
        f"precision {figures['precision']:.2f} and recall {figures['recall']:.2f} "
        f"at the threshold {model.min_score:.2f}, average precision {figures['average_precision']:.2f}; "
        f"{time.perf_counter() - started:.0f} s"
    )
