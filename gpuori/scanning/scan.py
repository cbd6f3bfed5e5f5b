"""The scan loop."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

from gpuori.backends.interface import Backend, Batch
from gpuori.errors import UsageError
from gpuori.formats.bed import Call
from gpuori.formats.genome import GenomeReader, Sequences
from gpuori.formats.region import Region
from gpuori.models.locator import MAX_DISTANCE, MOTIF_WIDTH, Locator
from gpuori.scanning.batching import Batcher
from gpuori.scanning.parallel import map_in_order
from gpuori.scanning.peaks import find_peaks, make_calls

# Told the bases read so far, and their share of the input where that is known.
ScanProgress = Callable[[int, float | None], None]


class Scan(Iterator[Call]):
    """The calls of one scan, computed as they are asked for. The counts are complete once the last has been taken."""

    def __init__(
        self,
        genome: Sequences,
        model: Locator,
        backend: Backend[Any],
        *,
        min_score: float | None = None,
        min_distance: int | None = None,
        region: Region | None = None,
        progress: ScanProgress | None = None,
    ) -> None:
        self.model = model
        self.device = backend.device
        self.min_score = model.min_score if min_score is None else min_score
        self.min_distance = model.min_distance if min_distance is None else min_distance
        if not 0 <= self.min_score <= 1:
            raise UsageError(f"the minimum score is a probability from 0 to 1, not {min_score}")
        if not 1 <= self.min_distance <= MAX_DISTANCE:
            raise UsageError(f"the minimum distance must be from 1 to {MAX_DISTANCE:,} bp, not {min_distance}")
        self.calls = 0
        self._backend = backend
        self._region = region
        self._progress = progress
        # From a call's start to its site, on to the furthest rival, and on to the last base that the rival sees.
        margin = int(model.motifs.extents.max()) + self.min_distance + MOTIF_WIDTH + model.features.reach
        self._reader = GenomeReader(genome, region, margin)
        self._batcher = Batcher(backend.batch_size, margin, shortest=MOTIF_WIDTH)
        self._calls = self._run()

    @property
    def bases(self) -> int:
        """Bases scanned. For a region, its margins count too."""
        return self._batcher.bases

    @property
    def records(self) -> int:
        return self._batcher.records

    @property
    def skipped_records(self) -> int:
        """Records that were empty, or shorter than the motif."""
        return self._batcher.short_records

    def __next__(self) -> Call:
        return next(self._calls)

    def close(self) -> None:
        """Stop early, and release the input and the threads."""
        self._calls.close()

    def _run(self) -> Generator[Call, None, None]:
        region = self._region
        for calls in map_in_order(self._scan_batch, self._batcher.batches(self._reader), self._backend.workers):
            for call in calls:
                if region is None or region.start <= call.position < region.end:
                    self.calls += 1
                    yield call
            if self._progress:
                self._progress(self.bases, self._reader.fraction_read)

    def _scan_batch(self, batch: Batch) -> list[Call]:
        model = self.model
        with self._backend.load(batch) as loaded:
            sites, scores = self._backend.score_sites(loaded, model.motifs, model.features, model.scorer)
        # Only a better site can suppress another, so those under the threshold play no part.
        good = model.calibration.probabilities(scores) >= self.min_score
        sites, scores = sites[good], scores[good]
        peaks = find_peaks(batch, sites, scores, model.motifs, self.min_distance)
        return make_calls(batch, sites[peaks], scores[peaks], model.motifs, model.calibration, self._reader.offset)
