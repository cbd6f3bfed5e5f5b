"""The settings of one training, and the processes that share its work."""

import signal
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from gpuori.errors import SetupError

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Settings:
    """All that the result depends on, beside the data."""

    thorough: bool = False  # yORIpred's own search, in place of the quick one
    stacker: str = "svm"
    seed: int = 0
    device: str = "cpu"
    run: str = ""  # Names the checkpoints of one command, so that they can be removed together.

    @property
    def folds(self) -> int:
        return 10 if self.thorough else 4


@dataclass(frozen=True)
class Workers:
    """Processes, since scikit-learn holds Python's lock for much of a small fit.

    Each has one thread: sums in parallel would round differently from one machine to the next.
    """

    count: int = 1
    advance: Callable[[float], None] = lambda share: None  # Told of each share of the work as it is done.

    def part(self, share: float) -> "Workers":
        return replace(self, advance=lambda done: self.advance(share * done))

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        results = []
        try:
            with (
                threadpool_limits(1),
                parallel_config("loky", inner_max_num_threads=1, initializer=_leave_interrupts),
                warnings.catch_warnings(),
            ):
                warnings.filterwarnings("ignore", "A worker stopped")  # joblib renews one that has grown, and says so.
                for result in Parallel(self.count, return_as="generator", batch_size=1)(map(delayed(work), items)):
                    results.append(result)
                    self.advance(1 / len(items))
        except BrokenProcessPool as error:
            raise SetupError("a worker process was killed, probably for lack of memory; use fewer threads") from error
        return results


@dataclass(frozen=True)
class InTurn(Workers):
    """For work that is already inside a worker."""

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return [*map(work, items)]


def _leave_interrupts() -> None:
    """Ctrl-C reaches every process. The parent alone answers it, and ends the workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
