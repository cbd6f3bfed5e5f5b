"""The command line: a module for each command, and one place where failures become messages and exit statuses."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from gpuori.cli import (
    batch,
    bench,
    crossval,
    doctor,
    encode,
    evaluate,
    explain,
    models,
    predict,
    scan,
    serve,
    train,
    variants,
)
from gpuori.cli.terminal import say
from gpuori.errors import GpuoriError, UsageError
from gpuori.version import __version__

BAD_INPUT, BAD_USAGE, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    scan.scan,
    batch.batch,
    predict.predict,
    explain.explain,
    variants.variants,
    serve.serve,
    train.train,
    evaluate.evaluate,
    crossval.crossval,
    crossval.compare,
    encode.encode,
    models.models,
    bench.bench,
    doctor.doctor,
):
    app.command()(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gpuori {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find DNA replication origins in yeast genomes."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    try:
        app(arguments, prog_name="gpuori", obj=sys.argv[1:] if arguments is None else arguments)
    except SystemExit as stop:
        # Typer turns a broken pipe into status 1, which here means bad input.
        return BROKEN_PIPE if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except GpuoriError as error:
        say(f"error: {error}")
        return BAD_USAGE if isinstance(error, UsageError) else BAD_INPUT
    except MemoryError:
        say("error: out of memory")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def run() -> NoReturn:
    # A scheduler stops a job with SIGTERM. Unwinding from it removes a partial output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # One genome's scan is mostly imports. These spare it the collector's passes over them, and BLAS's idle threads.
    gc.set_threshold(500_000, 50, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = main()
    gc.freeze()
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again at exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = status or BROKEN_PIPE
    sys.exit(status)
