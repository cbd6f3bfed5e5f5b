"""The names of the methods, and of other choices. Kept apart so that `--help` can show them without NumPy."""

from gpuori.errors import UsageError

LOCATOR = "locator"
BUNDLED_METHODS = (LOCATOR, "yoripred", "sefori", "svm", "rf", "xgboost")
PAPER_CLASSIFIERS = ("svm", "ann", "rf", "gb", "ert")  # yORIpred's five
FUSION_METHODS = (*PAPER_CLASSIFIERS, "xgboost")
WINDOW_METHODS = ("yoripred", "sefori", *FUSION_METHODS)
METHODS = (LOCATOR, *WINDOW_METHODS)
BATCH_FORMATS = (*(kind + gz for kind in ("bed", "gff3", "tsv", "bedgraph") for gz in ("", ".gz")), "bw", "html")
SEARCHES = ("quick", "paper")


def one_of(choices: tuple[str, ...], name: str, role: str) -> str:
    """`name` as it is spelt among the choices."""
    if name.lower() not in choices:
        raise UsageError(f"the {role} must be one of {', '.join(choices)}; not {name!r}")
    return name.lower()
