import json
from typing import Annotated, Any

from typer import Option

import gpuori
from gpuori.cli import options
from gpuori.cli.terminal import say, show_result, show_table, training_bar
from gpuori.defaults import COMPARED_COLUMNS, FOLDS
from gpuori.methods import WINDOW_METHODS

_HEADINGS = {"sn": "Sn", "sp": "Sp", "acc": "ACC", "bacc": "BACC", "mcc": "MCC", "auc": "AUC"}


def crossval(
    positives: options.Positives,
    negatives: options.Negatives,
    method: Annotated[
        list[str] | None, options.method_option(WINDOW_METHODS, "Repeatable.  [default: yoripred]")
    ] = None,
    folds: options.Folds = FOLDS,
    shuffle_labels: options.ShuffleLabels = False,
    search: options.SearchOption = options.Search.quick,
    stacker: options.Stacker = "svm",
    seed: options.Seed = 0,
    device: options.TrainingDevice = options.Device.cpu,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Measure the papers' methods by nested cross-validation."""
    with training_bar() as progress:
        report = gpuori.crossval(
            positives,
            negatives,
            methods=method or "yoripred",
            folds=folds,
            shuffle_labels=shuffle_labels,
            search=search,
            stacker=stacker,
            seed=seed,
            device=device,
            threads=threads,
            progress=progress,
        )
    if as_json:
        show_result(json.dumps(report))
    else:
        rows = [
            [name, *("{:.3f} ({:.3f} to {:.3f})".format(found[key], *found["intervals"][key]) for key in _HEADINGS)]
            for name, found in report["methods"].items()
        ]
        tests = [[*test["methods"], f"{test['p']:.3g}"] for test in report["tests"]]
        show_table([["method", *_HEADINGS.values()], *rows])
        if tests:
            show_table([[], ["AUC of", "against", "two-tailed p"], *tests])
    _summarise(report)


def compare(
    positives: options.Positives,
    negatives: options.Negatives,
    columns: Annotated[int, Option(metavar="N", help="How many columns each selector keeps.")] = COMPARED_COLUMNS,
    folds: options.Folds = FOLDS,
    shuffle_labels: options.ShuffleLabels = False,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Compare sefOri's selectors and classifiers."""
    with training_bar() as progress:
        report = gpuori.compare(
            positives,
            negatives,
            columns=columns,
            folds=folds,
            shuffle_labels=shuffle_labels,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if as_json:
        show_result(json.dumps(report))
    else:
        pairs = report["pairs"]
        rows = [[one["selector"], one["classifier"], *(f"{one[key]:.3f}" for key in _HEADINGS)] for one in pairs]
        show_table([["selector", "classifier", *_HEADINGS.values()], *rows])
    _summarise(report)


def _summarise(report: dict[str, Any]) -> None:
    say(
        f"{report['positives']:,} origins and {report['negatives']:,} others, in {report['groups']:,} groups of "
        f"near-identical sequences and {report['folds']} folds{', with shuffled labels' * report['shuffled_labels']}"
    )
