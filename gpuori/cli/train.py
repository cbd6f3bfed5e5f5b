import time
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import say, training_bar
from gpuori.defaults import CONTEXT
from gpuori.errors import UsageError
from gpuori.methods import METHODS


def train(
    output: Annotated[str, Option("-o", "--output", metavar="FILE", help="The model file to write.")],
    genome: Annotated[str | None, Option(metavar="FASTA", help="The genome.")] = None,
    origins: Annotated[str | None, Option(metavar="BED", help="Its known origins.")] = None,
    ignore: options.Ignore = None,
    exclude: options.Exclude = None,
    positives: Annotated[str | None, Option(metavar="FASTA", help="In place of a genome: origin sequences.")] = None,
    negatives: Annotated[str | None, Option(metavar="FASTA", help="With them: non-origin sequences.")] = None,
    method: Annotated[str | None, options.method_option(METHODS, " [default: locator; for sets, yoripred]")] = None,
    context: options.Context = CONTEXT,
    window: options.Window = None,
    search: options.SearchOption = options.Search.quick,
    stacker: options.Stacker = "svm",
    seed: options.Seed = 0,
    name: Annotated[str | None, Option(help="What scans call the model.  [default: after the first file]")] = None,
    device: options.TrainingDevice = options.Device.cpu,
    threads: options.Threads = None,
) -> None:
    """Learn a model from a genome, or from sets of sequences."""
    started = time.perf_counter()
    from gpuori.formats.output import open_output
    from gpuori.models.file import Model, model_bytes

    from_sets = positives and negatives and not (genome or origins or ignore or exclude)
    if not (from_sets or (genome and origins and not (positives or negatives))):
        raise UsageError("give either --genome and --origins, or --positives and --negatives with no genome's options")
    # Opened first, so that a bad path is refused before the work and not after it.
    with open_output(output, (genome, origins, ignore, positives, negatives)) as stream, training_bar() as progress:
        shared: dict[str, Any] = {"search": search, "stacker": stacker, "seed": seed, "device": device}
        shared |= {"name": name or Path(genome or positives or "").name.split(".")[0]}
        shared |= {"threads": threads, "progress": progress} | ({"method": method} if method else {})
        model: Model
        if genome and origins:
            model = gpuori.train(
                genome, origins, ignore=ignore, exclude=exclude or (), context=context, window=window, **shared
            )
        else:
            model = gpuori.train_on_sets(str(positives), str(negatives), **shared)
        stream.write(model_bytes(model))

    figures = model.card.out_of_fold
    if from_sets:
        accuracy = f"accuracy {figures['acc']:.2f} and AUC {figures['auc']:.2f} (`crossval` gives unbiased figures)"
    else:
        accuracy = (
            f"precision {figures['precision']:.2f} and recall {figures['recall']:.2f} "
            f"at the threshold {model.min_score:.2f}, average precision {figures['average_precision']:.2f}"
        )
    say(
        f"trained on {model.card.origins:,} origins in {model.card.bases:,} bases; out of fold, {accuracy}; "
        f"{time.perf_counter() - started:.0f} s"
    )
