"""Learning from sets of origin and non-origin sequences, as the papers do, and measuring how well that goes."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

from gpuori.api.trainer import Trainer, TrainingProgress
from gpuori.defaults import COMPARED_COLUMNS, FOLDS
from gpuori.errors import UsageError
from gpuori.formats.genome import Sequences, named
from gpuori.methods import LOCATOR, WINDOW_METHODS, one_of
from gpuori.models.card import Card
from gpuori.models.windowed import WindowModel

MOST_FOLDS = 20

SequenceSet = Sequences | Iterable[str]


def train_on_sets(
    positives: SequenceSet,
    negatives: SequenceSet,
    *,
    method: str = "yoripred",
    search: str = "quick",
    stacker: str = "svm",
    seed: int = 0,
    name: str = "unnamed",
    device: str = "cpu",
    threads: int | None = None,
    progress: TrainingProgress | None = None,
) -> WindowModel:
    """Learn a model for `predict`. It knows no genome, so `scan` takes it only with a `min_score`.

    Each set is a FASTA file, a mapping of names to sequences, or a list of them. The rest is as for `train`.
    """
    method, trainer = _window_method(method), Trainer.of(search, stacker, seed, device, threads, progress)
    from gpuori.training.papers import models
    from gpuori.training.papers.sets import Sets

    sets = Sets.read(named(positives), named(negatives))
    with trainer.resumable(sets.sequences) as settings:
        return models.train_on_sets(method, sets, Card(name=name, seed=seed), settings, trainer.workers)


def crossval(
    positives: SequenceSet,
    negatives: SequenceSet,
    *,
    methods: str | Iterable[str] = "yoripred",
    folds: int = FOLDS,
    shuffle_labels: bool = False,
    search: str = "quick",
    stacker: str = "svm",
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = None,
    progress: TrainingProgress | None = None,
) -> dict[str, Any]:
    """Nested cross-validation: each fold is classified by a model whose whole training lacked it.

    Returns "methods", with each one's sn, sp, acc, bacc, mcc and auc and their 95% "intervals"; and "tests", with
    the two-tailed p-value between each two AUCs. With `shuffle_labels`, every AUC should be near 0.5.
    """
    names = list(dict.fromkeys(map(_window_method, [methods] if isinstance(methods, str) else methods)))
    trainer = Trainer.of(search, stacker, seed, device, threads, progress)
    from gpuori.training.papers.nested import held_out_probabilities
    from gpuori.training.papers.statistics import auc_p_value, intervals, point_figures

    sets, dealt, report = _dealt(positives, negatives, folds, shuffle_labels, trainer.settings.seed)
    found: dict[str, dict[str, Any]] = {}
    with trainer.resumable(sets.sequences) as settings:
        for name in names:
            scores = held_out_probabilities(name, sets, dealt, settings, trainer.workers.part(1 / len(names))) - 0.5
            found[name] = point_figures(scores, sets.labels) | {
                "intervals": intervals(scores, sets.labels, sets.groups)
            }
    sizes = report["positives"], report["negatives"]
    tests = [
        {"methods": [one, other], "p": auc_p_value(found[one]["auc"], found[other]["auc"], *sizes)}
        for one, other in combinations(names, 2)
    ]
    return report | {"methods": found, "tests": tests}


def compare(
    positives: SequenceSet,
    negatives: SequenceSet,
    *,
    columns: int = COMPARED_COLUMNS,
    folds: int = FOLDS,
    shuffle_labels: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: TrainingProgress | None = None,
) -> dict[str, Any]:
    """sefOri's six selectors by its seven classifiers, on its encoding. Each selector picks `columns` in each fold.

    Returns "pairs", each with its "selector", its "classifier" and the figures of `crossval`.
    """
    if not 1 <= columns <= 1000:
        raise UsageError(f"the number of columns must be from 1 to 1,000, not {columns}")
    trainer = Trainer.of("quick", "svm", seed, "cpu", threads, progress)
    from gpuori.training.papers import comparison
    from gpuori.training.papers.models import encoded
    from gpuori.training.papers.statistics import point_figures

    sets, dealt, report = _dealt(positives, negatives, folds, shuffle_labels, trainer.settings.seed)
    scores = comparison.compare(
        encoded("sefori", sets.sequences, sets.labels, dealt), columns, trainer.settings.seed, trainer.workers
    )
    pairs = [
        {"selector": selector, "classifier": classifier} | point_figures(unseen, sets.labels)
        for (selector, classifier), unseen in scores.items()
    ]
    return report | {"columns": columns, "pairs": pairs}


def _window_method(name: str) -> str:
    if name.lower() == LOCATOR:
        raise UsageError(
            "the locator learns from a genome and its origins, not from sets of sequences; "
            f"for these, choose a method from {', '.join(WINDOW_METHODS)}"
        )
    return one_of(WINDOW_METHODS, name, "method")


def _dealt(
    positives: SequenceSet, negatives: SequenceSet, folds: int, shuffle: bool, seed: int
) -> tuple[Any, Any, dict[str, Any]]:
    from gpuori.training.papers.sets import Sets

    if not 2 <= folds <= MOST_FOLDS:
        raise UsageError(f"the number of folds must be from 2 to {MOST_FOLDS}, not {folds}")
    sets = Sets.read(named(positives), named(negatives))
    sets = sets.shuffled(seed) if shuffle else sets
    counts = {"positives": int(sets.labels.sum()), "negatives": int((~sets.labels).sum())}
    report = counts | {"groups": int(sets.groups.max()) + 1, "folds": folds, "shuffled_labels": shuffle}
    return sets, sets.deal(folds, seed), report
