"""The scan loop."""

import warnings
from collections.abc import Callable, Collection, Generator, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Backend, Batch, Sites
from gpuori.bases import UNKNOWN
from gpuori.errors import SpeciesWarning, UsageError
from gpuori.formats.bed import Call
from gpuori.formats.genome import GenomeReader, Sequences, started
from gpuori.formats.region import Region
from gpuori.models.calibration import Calibration, Scores
from gpuori.models.checks import MAX_DISTANCE
from gpuori.models.file import Model
from gpuori.models.locator import Locator
from gpuori.scanning.batching import Batcher
from gpuori.scanning.circles import Circles
from gpuori.scanning.finders import finder_of
from gpuori.scanning.memory import score_batch
from gpuori.scanning.parallel import map_in_order
from gpuori.scanning.peaks import core_centres, find_peaks, make_calls
from gpuori.scanning.repeats import LEAST_REPEAT, mask_repeats
from gpuori.scanning.species import count_words, describe_mismatch
from gpuori.scanning.track import TrackBuilder

# Told the bases read so far, and their share of the input where that is known.
ScanProgress = Callable[[int, float | None], None]

SMALL_INPUT = 100_000  # bases


class Scan(Iterator[Call]):
    """The calls of one scan, computed as they are asked for. The counts are complete once the last has been taken."""

    def __init__(
        self,
        genome: Sequences,
        model: Model,
        backend: Backend[Any],
        *,
        min_score: float | None = None,
        min_distance: int | None = None,
        step: int | None = None,
        region: Region | None = None,
        circular: bool | Collection[str] = False,
        progress: ScanProgress | None = None,
        track: TrackBuilder | None = None,
        warn: bool = True,
    ) -> None:
        """Without `warn`, a genome of another species shows in `species_warning` alone."""
        self.model = model
        self.device = backend.device
        self.min_score = model.min_score if min_score is None else min_score
        self.min_distance = model.min_distance if min_distance is None else min_distance
        if not 0 <= self.min_score <= 1:
            raise UsageError(f"the minimum score is a probability from 0 to 1, not {min_score}")
        if not 1 <= self.min_distance <= MAX_DISTANCE:
            raise UsageError(f"the minimum distance must be from 1 to {MAX_DISTANCE:,} bp, not {min_distance}")
        _check_step(model, step)
        self.calibration = model.calibration or _even_odds(model, min_score)
        self.calls = 0
        self._finder = finder = finder_of(model, step)
        self._as_trained = self.min_distance == model.min_distance and step is None
        self._backend = backend
        self.region = region
        self.track = track
        self.species_warning: str | None = None
        self._warn = warn
        self._progress = progress
        self._best: Call | None = None
        self._words = count_words(np.empty(0, np.uint8), 1)
        # From a call's start to its site, on to the furthest rival, and on to the last base that the rival sees.
        margin = int(finder.shapes.extents.max()) + self.min_distance + finder.reach + LEAST_REPEAT
        self._reader = GenomeReader(genome, region, margin, circular)
        self.circles = self._reader.circles
        self._circles = Circles(self.circles, margin, finder.shortest)
        self._batcher = Batcher(finder.batch_size(backend), margin, finder.shortest)
        self._calls = self._run()

    @property
    def bases(self) -> int:
        """Bases scanned. For a region, its margins count too."""
        return self._batcher.bases - self._circles.added_bases

    @property
    def records(self) -> int:
        return self._batcher.records

    @property
    def skipped_records(self) -> int:
        """Records that were empty, or shorter than the motif or the window."""
        return self._batcher.short_records

    @property
    def best_site(self) -> Call | None:
        """For an input of up to 100 kb, its best site, even if that is under the threshold."""
        return self._best if self.bases <= SMALL_INPUT else None

    def __next__(self) -> Call:
        return next(self._calls)

    def close(self) -> None:
        """Stop early, and release the input and the threads."""
        self._calls.close()

    def _run(self) -> Generator[Call, None, None]:
        region, model = self.region, self.model
        default_calls = 0
        for call in self._circles.fold(self._peaks()):
            default_calls += call.probability >= model.min_score
            if region and not region.start <= call.position < region.end:
                continue
            if not self._best or call.probability > self._best.probability:
                self._best = call
            if call.probability >= self.min_score:
                self.calls += 1
                yield call
        if region:
            region.check_start(self._reader.offset + self.bases)
        comparable = self._as_trained and not self.circles
        # What was added to the circles repeats their own sequence, and is no further evidence.
        words = self._words * self.bases / max(self._batcher.bases, 1)
        self.species_warning = describe_mismatch(model, words, default_calls if comparable else None)
        if self.species_warning and self._warn:
            warnings.warn(self.species_warning, SpeciesWarning, stacklevel=3)

    def _peaks(self) -> Iterator[Call]:
        pieces = started(self._reader)
        pieces = self._circles.unroll(pieces) if self.circles else pieces
        self._batcher.offset = self._reader.offset
        for peaks, words in map_in_order(
            self._scan_batch, enumerate(self._batcher.batches(pieces)), self._backend.workers
        ):
            self._words += words
            yield from peaks
            if self._progress:
                self._progress(self.bases, self._reader.fraction_read)

    def _scan_batch(self, numbered: tuple[int, Batch]) -> tuple[list[Call], NDArray[np.float64]]:
        (number, batch), shapes = numbered, self._finder.shapes
        mask_repeats(batch.codes)
        if self.circles:
            self._circles.mark(batch)
        sites, scores = score_batch(self._finder, self._backend, batch)
        if self.track:
            self._add_to_track(self.track, batch, sites, scores)
        if self.bases > 2 * SMALL_INPUT:
            # Only a better site can suppress another, so those under both thresholds play no part.
            good = self.calibration.probabilities(scores) >= min(self.min_score, self.model.min_score)
            sites, scores = sites[good], scores[good]
        peaks = find_peaks(batch, sites, scores, shapes, self.min_distance, self.circles)
        calls = make_calls(batch, sites[peaks], scores[peaks], shapes, self.calibration)
        # The composition settles early, so later batches are sampled ever more thinly, out of step with codons.
        return calls, count_words(batch.codes[batch.owned.start : batch.owned.stop], min(1 + 6 * number, 301))

    def _add_to_track(self, track: TrackBuilder, batch: Batch, sites: Sites, scores: Scores) -> None:
        centres, region = core_centres(sites, self._finder.shapes), self.region or Region("")
        records = batch.record_at(centres)
        positions = self._circles.fold_positions(batch, records, centres + batch.offsets[records])
        kept = batch.owns(centres) & (batch.codes[centres] != UNKNOWN)
        kept &= (region.start <= positions) & (positions < region.end)
        track.add(batch.names, records[kept], positions[kept], self.calibration.probabilities(scores[kept]))


def _check_step(model: Model, step: int | None) -> None:
    if step is None:
        return
    if isinstance(model, Locator):
        raise UsageError("a step is for the window methods; the locator looks at every base")
    if not 1 <= step <= model.window:
        raise UsageError(f"the step must be from 1 to the model's window, {model.window} bp; not {step}")


def _even_odds(model: Model, min_score: float | None) -> Calibration:
    if min_score is None:
        raise UsageError(
            f"the model {model.card.name} was trained on sets of sequences, so its probabilities suppose that half of "
            "all windows are origins, and it would call far too much of a genome. Train one from a genome and its "
            "origins, or give a minimum score (--min-score) to scan anyway"
        )
    slope, intercept = model.fragments.lines[0].tolist()
    return Calibration(min(max(slope, 1e-6), 1e6), intercept)
