"""The table of `gpuori predict`."""

from collections import Counter
from collections.abc import Iterable
from typing import BinaryIO, Literal, NamedTuple

from gpuori.formats.tables import text_line

Label = Literal["origin", "non-origin", "unscored"]


class Prediction(NamedTuple):
    name: str
    length: int
    probability: float | None  # at even odds; None for a record with too few known bases

    @property
    def label(self) -> Label:
        return "unscored" if self.probability is None else "origin" if self.probability > 0.5 else "non-origin"


def write_predictions(predictions: Iterable[Prediction], stream: BinaryIO) -> Counter[Label]:
    counts: Counter[Label] = Counter()
    header = text_line("name", "length", "class", "probability")
    for one in predictions:
        probability = "NA" if one.probability is None else f"{one.probability:.4f}"
        # The header waits for the first row, so that an input that cannot be read leaves no output.
        stream.write(header + text_line(one.name, one.length, one.label, probability))
        header = b""
        counts[one.label] += 1
    return counts
