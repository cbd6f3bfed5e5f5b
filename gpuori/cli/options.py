"""Options that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Annotated, Any

from typer import Option

from gpuori.methods import BUNDLED_METHODS, PAPER_CLASSIFIERS
from gpuori.models.catalogue import SPECIES


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


class Scorer(StrEnum):
    builtin = "builtin"
    rapids = "rapids"


class Search(StrEnum):
    quick = "quick"
    paper = "paper"


def offering(choices: Iterable[str]) -> Callable[[str], list[str]]:
    """For shell completion."""

    def complete(incomplete: str) -> list[str]:
        return [choice for choice in choices if choice.startswith(incomplete)]

    return complete


def method_option(choices: Sequence[str], more: str) -> Any:
    return Option(metavar="M", help=f"{', '.join(choices)}. {more}", autocompletion=offering(choices))


Species = Annotated[
    str | None,
    Option(
        metavar="S",
        help="sc, sp, pp or kl (tested and calibrated on a surrogate only).",
        autocompletion=offering([one.code for one in SPECIES]),
    ),
]
ModelFile = Annotated[str | None, Option(metavar="FILE", help="A model from `gpuori train`, in place of a species.")]
ScanMethod = Annotated[str | None, method_option(BUNDLED_METHODS, " [default: locator]")]
ScanDevice = Annotated[Device, Option(case_sensitive=False, help="auto takes a GPU where it is the faster.")]
ScorerOption = Annotated[Scorer, Option(case_sensitive=False, help="rapids scores with cuML and GPU XGBoost.")]
MinScore = Annotated[float | None, Option(metavar="P", help="Lowest probability to report.  [default: the model's]")]
MinDistance = Annotated[int | None, Option(metavar="BP", help="How close two calls may stand.  [default: the model's]")]
Step = Annotated[
    int | None, Option(metavar="BP", help="How far a window method's window moves.  [default: the model's]")
]
Circular = Annotated[bool, Option("--circular", help="Every record is a circle, such as a plasmid.")]
CircularRecord = Annotated[list[str] | None, Option(metavar="NAME", help="This record is a circle. Repeatable.")]
Top = Annotated[int | None, Option(metavar="N", help="Keep only the best N of the calls.")]
TableOutput = Annotated[str, Option("-o", "--output", metavar="FILE", help="A TSV file, or - for standard output.")]
Threads = Annotated[int | None, Option(metavar="N", help="CPU threads.  [default: every core]")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

Origins = Annotated[str, Option(metavar="BED", help="Known origins.")]
Ignore = Annotated[str | None, Option(metavar="BED", help="Intervals that are neither origin nor background.")]
Exclude = Annotated[list[str] | None, Option(metavar="NAME", help="A record to leave out, such as chrM. Repeatable.")]
Context = Annotated[int, Option(metavar="BP", help="How far from a site the features may reach.")]
Window = Annotated[
    int | None, Option(metavar="BP", help="A window method's window.  [default: the median origin, 300 to 1000]")
]
Positives = Annotated[str, Option(metavar="FASTA", help="Origin sequences.")]
Negatives = Annotated[str, Option(metavar="FASTA", help="Non-origin sequences.")]
Folds = Annotated[int, Option(metavar="N", help="Outer folds.")]
ShuffleLabels = Annotated[bool, Option("--shuffle-labels", help="The control: every AUC should be near 0.5.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed and inputs give the same result.")]
SearchOption = Annotated[Search, Option(case_sensitive=False, help="paper is yORIpred's own, and far slower.")]
Stacker = Annotated[
    str, Option(metavar="C", help=f"The classifier of yORIpred's rounds: {', '.join(PAPER_CLASSIFIERS)}.")
]
TrainingDevice = Annotated[Device, Option(case_sensitive=False, help="cuda fits with cuML and GPU XGBoost.")]
