import json
from typing import Annotated

from typer import Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import show_result, show_table
from gpuori.methods import BUNDLED_METHODS


def bench(
    species: Annotated[str, Option(metavar="S", help="Whose models to time.")] = "sc",
    method: Annotated[list[str] | None, options.method_option(BUNDLED_METHODS, "Repeatable.  [default: all]")] = None,
    device: Annotated[
        options.Device, Option(case_sensitive=False, help="auto is every device that works.")
    ] = options.Device.auto,
    scorer: options.ScorerOption = options.Scorer.builtin,
    threads: options.Threads = None,
    seconds: Annotated[float, Option(metavar="S", help="About how long each timed scan lasts.")] = 0.5,
    as_json: options.Json = False,
) -> None:
    """Measure this machine's throughput, by method, device and stage."""
    rows = gpuori.bench(
        species=species,
        methods=method or BUNDLED_METHODS,
        device=device,
        scorer=scorer,
        threads=threads,
        seconds=seconds,
    )
    if as_json:
        show_result(json.dumps([row._asdict() | {"mbp_per_s": row.mbp_per_s} for row in rows]))
        return
    show_table([["method", "device", "stage", "threads", "Mbp/s"]])
    for row in rows:
        show_table([[*row[:4], f"{row.mbp_per_s:.{0 if row.mbp_per_s >= 100 else 2}f}"]])
