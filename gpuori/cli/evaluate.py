import json
from typing import Annotated

from typer import Argument, Option

import gpuori
from gpuori.cli.options import Context, Exclude, Ignore, Json, Origins, Threads, Window, method_option
from gpuori.cli.terminal import show_result, training_bar
from gpuori.defaults import CONTEXT
from gpuori.errors import UsageError
from gpuori.methods import LOCATOR, METHODS


def evaluate(
    origins: Origins,
    calls: Annotated[
        str | None, Argument(metavar="[CALLS]", help="BED file of calls, or - for standard input.")
    ] = None,
    holdout: Annotated[bool, Option("--holdout", help="In place of CALLS, cross-validate by chromosome.")] = False,
    genome: Annotated[
        str | None, Option(metavar="FASTA", help="Needed by --holdout; else checks names and ends.")
    ] = None,
    ignore: Ignore = None,
    exclude: Exclude = None,
    tolerance: Annotated[
        int | None,
        Option(
            metavar="BP", help="How far from an origin a hit may be.  [default: half the median origin, 250 or more]"
        ),
    ] = None,
    apart_from: Annotated[
        str | None, Option(metavar="BED", help="Also give average precision for origins over 1 kb from these.")
    ] = None,
    method: Annotated[str, method_option(METHODS, "For --holdout.")] = LOCATOR,
    context: Context = CONTEXT,
    window: Window = None,
    seed: Annotated[int, Option(metavar="N", help="Deal the chromosomes into other folds.")] = 0,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Compare calls with known origins, or cross-validate a model."""
    if calls is not None and not holdout:
        figures = gpuori.evaluate(
            calls,
            origins,
            ignore=ignore,
            exclude=exclude or (),
            tolerance=tolerance,
            apart_from=apart_from,
            genome=genome,
        )
    elif calls is None and holdout and genome is not None:
        with training_bar() as progress:
            figures = gpuori.cross_validate(
                genome,
                origins,
                ignore=ignore,
                exclude=exclude or (),
                method=method,
                context=context,
                window=window,
                seed=seed,
                tolerance=tolerance,
                apart_from=apart_from,
                threads=threads,
                progress=progress,
            )
    else:
        raise UsageError("give either a BED file of calls, or --holdout with --genome")
    show_result(json.dumps(figures) if as_json else "\n".join(f"{name}\t{value}" for name, value in figures.items()))
