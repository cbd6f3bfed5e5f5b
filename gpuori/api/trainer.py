"""The options of a training, checked, and turned into calls of the method's own code."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gpuori.backends import select_backend, thread_count
from gpuori.bases import Codes
from gpuori.errors import UsageError, needing
from gpuori.methods import LOCATOR, METHODS, PAPER_CLASSIFIERS, SEARCHES, one_of
from gpuori.models.card import Card
from gpuori.models.file import Model
from gpuori.models.locator import MAX_CONTEXT
from gpuori.models.windowed import LONGEST_WINDOW, SHORTEST_FRAGMENT
from gpuori.training.labelled import LabelledGenome

if TYPE_CHECKING:
    from gpuori.training.papers.job import Settings, Workers

# Told how much of the work is done, and of how much.
TrainingProgress = Callable[[int, int], None]

LEAST_CONTEXT = 60
_LIBRARY_SEEDS = 2**31  # scikit-learn takes no larger one; the locator takes any.


@dataclass(frozen=True)
class Trainer:
    settings: "Settings"
    workers: "Workers"

    @classmethod
    def of(
        cls, search: str, stacker: str, seed: int, device: str, threads: int | None, progress: TrainingProgress | None
    ) -> "Trainer":
        thorough = one_of(SEARCHES, search, "search") == "paper"
        stacker, count = one_of(PAPER_CLASSIFIERS, stacker, "stacker"), thread_count(threads)
        if seed < 0:
            raise UsageError(f"the seed cannot be negative ({seed})")
        with needing("train", "training"):
            import sklearn  # noqa: F401
            import xgboost  # noqa: F401

            from gpuori.training.papers.job import Settings, Workers
        device = select_backend(device).device  # A GPU that is missing is reported now, and not after the first fits.
        done = 0.0

        def advance(share: float) -> None:
            nonlocal done
            done += share
            if progress:
                progress(round(100 * done), 100)

        return cls(
            Settings(thorough, stacker, seed % _LIBRARY_SEEDS, device),
            Workers(1 if device == "cuda" else count, advance),
        )

    @contextmanager
    def resumable(self, data: Iterable[Codes]) -> Iterator["Settings"]:
        """The paper's search keeps checkpoints under a name that the same command finds again, until it is done."""
        if not self.settings.thorough:
            yield self.settings
            return
        from gpuori.training.papers.checkpoints import discard

        digest = hashlib.sha256(repr(self.settings).encode())
        for codes in data:
            digest.update(codes.tobytes())
        yield replace(self.settings, run=digest.hexdigest()[:16])
        discard(digest.hexdigest()[:16])

    def on_genomes(self, method: str, card: Card, window: int | None, models: int) -> Callable[[LabelledGenome], Model]:
        from gpuori.training.locator import train_locator
        from gpuori.training.papers.models import train_on_genome, usual_window

        method, workers = one_of(METHODS, method, "method"), self.workers.part(1 / models)
        if not LEAST_CONTEXT <= card.context <= MAX_CONTEXT:
            raise UsageError(f"the context must be from {LEAST_CONTEXT} to {MAX_CONTEXT:,} bp, not {card.context}")
        if window is not None and not SHORTEST_FRAGMENT <= window <= LONGEST_WINDOW:
            raise UsageError(f"the window must be from {SHORTEST_FRAGMENT} to {LONGEST_WINDOW:,} bp, not {window}")

        def train(genome: LabelledGenome) -> Model:
            if method == LOCATOR:
                return train_locator(genome, card, workers.count, workers.advance, self.settings.device)
            width = min(window or usual_window(genome), 2 * card.context)
            with self.resumable(genome.records.values()) as settings:
                return train_on_genome(method, genome, width, card, settings, workers)

        return train
