"""What a backend does, and the data that it does it on."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpuori.bases import Codes
from gpuori.features.plan import EncodingPlan
from gpuori.features.tracks import MIRROR, TRACK_COUNT, Track
from gpuori.models.calibration import Scores, as_scores
from gpuori.models.classifiers import Classifier, Forest, Layer, Member, Stack
from gpuori.models.locator import Motifs, Scorer, SiteFeatures
from gpuori.models.windowed import WindowScorer

WORD = 64  # Tracks hold a bit a base, in words of this size.
GUARD = 2 * WORD
NO_HORIZON = 1 << 30

# A site is one integer: position << SITE_SHIFT | motif << 1 | is on the reverse strand.
SITE_SHIFT = 4
Sites = NDArray[np.int64]
Indices = NDArray[np.int64]

DeviceArray = Any  # A NumPy or a CuPy array, as the backend has it.
Loaded = TypeVar("Loaded")


@dataclass(frozen=True, eq=False)
class Batch:
    """Records, or parts of records, side by side with one UNKNOWN between them.

    `codes` is a whole number of words, and has at least GUARD unknown codes at each end for kernels to overrun into.
    """

    codes: Codes
    starts: NDArray[np.int64]  # [record] its span in `codes`
    ends: NDArray[np.int64]
    offsets: NDArray[np.int64]  # [record] add to an index in `codes` for the coordinate on the record
    circles: NDArray[np.int64]  # [record] the length of the circle that it was unrolled from, or 0
    names: list[str]
    owned: range  # What starts here is this batch's to report; the rest overlaps its neighbours.

    @property
    def horizons(self) -> NDArray[np.int64]:
        """[record]. A site sees half way round a circle. Any further, and it would meet its own surroundings again."""
        return np.where(self.circles > 0, np.minimum(self.circles // 2, NO_HORIZON), NO_HORIZON)

    @property
    def turns(self) -> NDArray[np.int64]:
        """[record] after how many bases its coordinates start again. On a line, that is never reached."""
        return np.where(self.circles > 0, self.circles, 1 << 60)

    def owns(self, positions: NDArray[np.int64]) -> NDArray[np.bool_]:
        return (self.owned.start <= positions) & (positions < self.owned.stop)

    def record_at(self, positions: NDArray[np.int64]) -> NDArray[np.intp]:
        return np.searchsorted(self.starts, positions, side="right") - 1


def split_sites(sites: Sites) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """Position, motif, and whether on the reverse strand."""
    return sites >> SITE_SHIFT, (sites & ((1 << SITE_SHIFT) - 1)) >> 1, (sites & 1).astype(np.bool_)


@lru_cache(maxsize=16)
def window_plan(features: SiteFeatures) -> NDArray[np.uint32]:
    """[strand, window, 4]: each window as differences in a site's flat table of running counts, [edge, track].

    The four cells are the track at the window's two ends, then Track.KNOWN at the same two.
    """
    tracks, starts, stops = features.windows.T
    plan = []
    for track, ends in ((tracks, (starts, stops)), (MIRROR[tracks], (-stops, -starts))):
        first, last = (np.searchsorted(features.edges, end) * TRACK_COUNT for end in ends)
        plan.append(np.column_stack([first + track, last + track, first + Track.KNOWN, last + Track.KNOWN]))
    return np.array(plan, np.uint32)


class Backend(ABC, Generic[Loaded]):
    """The three steps of a model, on one kind of device. Threads may share a backend, each with its own batch."""

    device: str
    batch_size: int  # bases
    sites_per_pass: int  # how many sites have their features in memory at once
    block_bytes: int  # of encoded rows that are computed at once
    windows_per_batch: int
    pass_bytes: int  # of windows' features and working space, while they are scored
    largest_batch: int = 1 << 62  # A batch that was made before memory ran out is divided to this size.
    workers: int  # batches in progress at once

    def __init__(self, threads: int = 1) -> None:
        self.workers = threads

    def any_device(self) -> AbstractContextManager[None]:
        """Inside this, the calling thread's work may go to another of the machine's devices than the first."""
        return nullcontext()

    def keep_to_one_device(self) -> None:
        """From now on, `any_device` is always the first."""

    def shrink(self, failed_batch: int) -> bool:
        """Ask for half as much from now on, after memory ran out on a batch of that size. False if nothing is left
        to halve but the batch."""
        before = self.sites_per_pass, self.pass_bytes
        self.largest_batch = min(self.largest_batch, failed_batch * 3 // 4)
        self.sites_per_pass = max(self.sites_per_pass // 2, min(self.sites_per_pass, 256))
        self.pass_bytes = max(self.pass_bytes // 2, min(self.pass_bytes, 1 << 18))
        return before != (self.sites_per_pass, self.pass_bytes)

    def wait(self) -> None:
        """Until the calling thread's work is done."""

    @abstractmethod
    def load(self, batch: Batch) -> AbstractContextManager[Loaded]:
        """Put a batch on the device. The other steps run inside this context."""

    @abstractmethod
    def find_sites(self, loaded: Loaded, motifs: Motifs) -> DeviceArray:
        """Sites, in any order."""

    @abstractmethod
    def measure(self, loaded: Loaded, sites: DeviceArray, features: SiteFeatures) -> DeviceArray:
        """int16 [feature, site]."""

    @abstractmethod
    def score(self, values: DeviceArray, scorer: Scorer) -> DeviceArray:
        """int32 [site]."""

    @abstractmethod
    def encode(self, loaded: Loaded, starts: Indices, ends: Indices, plan: EncodingPlan, out: DeviceArray) -> None:
        """Fill `out`, float32 [window, column]. Each window lies in one record, and has under 2**24 bases."""

    @abstractmethod
    def sum_windows(self, loaded: Loaded, starts: Indices, ends: Indices, plan: EncodingPlan) -> DeviceArray:
        """int64 [window, sum]: what `encode` makes its columns from."""

    @abstractmethod
    def score_forest(self, values: DeviceArray, forest: Forest) -> DeviceArray:
        """float64 [row], of float32 [row, column]."""

    @abstractmethod
    def score_layer(self, values: DeviceArray, layer: Layer) -> DeviceArray:
        """float64 [row], of float32 [row, column]."""

    @abstractmethod
    def store_probabilities(self, scores: DeviceArray, member: Member, out: DeviceArray, column: int) -> None:
        """Fill a column of `out`, float32 [row, column], and zero those after it if it is the first."""

    @abstractmethod
    def empty(self, shape: tuple[int, int]) -> DeviceArray:
        """float32, for any thread to fill."""

    @abstractmethod
    def copy_in(self, array: NDArray[Any], out: DeviceArray) -> None: ...

    @abstractmethod
    def to_host(self, array: DeviceArray) -> NDArray[Any]: ...

    def score_sites(
        self, loaded: Loaded, motifs: Motifs, features: SiteFeatures, scorer: Scorer
    ) -> tuple[Sites, NDArray[np.int32]]:
        """All three steps. Only the sites and their scores leave the device."""
        sites = self.find_sites(loaded, motifs)
        scores = np.empty(len(sites), np.int32)
        most = self.sites_per_pass  # Another thread may shrink it.
        for start in range(0, len(sites), most):
            part = slice(start, start + most)
            scores[part] = self.to_host(self.score(self.measure(loaded, sites[part], features), scorer))
        return self.to_host(sites), scores

    def classify(self, values: DeviceArray, classifier: Classifier) -> DeviceArray:
        if isinstance(classifier, Forest):
            return self.score_forest(values, classifier)
        return self.score_layer(values, classifier.layer)

    def score_stack(self, values: DeviceArray, stack: Stack) -> Scores:
        """Only the last member's scores leave the device."""
        *earlier, last = stack.members
        probabilities = self.empty((len(values), max(len(earlier), 1)))
        for index, member in enumerate(earlier):
            scores = self.classify(values if index < len(stack.bases) else probabilities, member.classifier)
            self.store_probabilities(scores, member, probabilities, index)
        scores = self.to_host(self.classify(probabilities if stack.rounds else values, last.classifier))
        return as_scores(last.slope * scores + last.intercept)

    def passes(self, rows: int, scorer: WindowScorer) -> list[slice]:
        """So many windows, in parts whose features fit in memory."""
        most = max(self.pass_bytes // scorer.stack.bytes_per_row, 1)
        return [slice(first, first + most) for first in range(0, rows, most)]

    def window_features(self, loaded: Loaded, starts: Indices, ends: Indices, scorer: WindowScorer) -> DeviceArray:
        values = self.empty((len(starts), len(scorer.plan)))
        self.encode(loaded, starts, ends, scorer.plan, values)
        return values

    def score_windows(self, loaded: Loaded, starts: Indices, ends: Indices, scorer: WindowScorer) -> Scores:
        scores = np.empty(len(starts), np.int32)
        for part in self.passes(len(starts), scorer):
            scores[part] = self.score_stack(
                self.window_features(loaded, starts[part], ends[part], scorer), scorer.stack
            )
        return scores
