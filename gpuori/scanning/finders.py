"""The two ways of finding and scoring a batch's sites: a locator's motifs, or a grid of windows."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import SITE_SHIFT, Backend, Batch, Sites
from gpuori.bases import UNKNOWN
from gpuori.models.calibration import Scores
from gpuori.models.file import Model
from gpuori.models.locator import MOTIF_WIDTH, Locator, Motifs, Scorer, SiteFeatures
from gpuori.models.windowed import WindowScorer
from gpuori.scanning.peaks import SiteShapes
from gpuori.scanning.windows import Grid, Windows

MOST_UNKNOWN = 0.2  # The share of unknown bases above which a window is not scored.


class Finder(Protocol):
    @property
    def shapes(self) -> SiteShapes: ...

    @property
    def shortest(self) -> int:
        """A record of fewer bases has no site."""

    @property
    def reach(self) -> int:
        """How far from a site's core a base can matter."""

    def batch_size(self, backend: Backend[Any]) -> int: ...

    def score(self, backend: Backend[Any], batch: Batch) -> tuple[Sites, Scores]: ...


@dataclass(frozen=True, eq=False)
class MotifFinder:
    shapes: Motifs
    features: SiteFeatures
    scorer: Scorer
    shortest: int = MOTIF_WIDTH

    @property
    def reach(self) -> int:
        return MOTIF_WIDTH + self.features.reach

    def batch_size(self, backend: Backend[Any]) -> int:
        return backend.batch_size

    def score(self, backend: Backend[Any], batch: Batch) -> tuple[Sites, Scores]:
        with backend.load(batch) as loaded:
            return backend.score_sites(loaded, self.shapes, self.features, self.scorer)


@dataclass(frozen=True, eq=False)
class _WindowShapes:
    """A window is a site with no strand, which stands at its middle."""

    cores: NDArray[np.int32]
    extents: NDArray[np.int32]
    stranded: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class WindowFinder:
    scorer: WindowScorer
    grid: Grid
    short_records: bool = False  # Whether a record that is shorter than the window is scored whole.

    @property
    def shapes(self) -> _WindowShapes:
        before = self.grid.window // 2
        extents = np.array([[before, self.grid.window - before - 1]], np.int32)
        return _WindowShapes(np.zeros(1, np.int32), extents, np.zeros(1, np.bool_))

    @property
    def shortest(self) -> int:
        return self.grid.window

    @property
    def reach(self) -> int:
        return self.grid.window

    def batch_size(self, backend: Backend[Any]) -> int:
        """With a small step it has more windows than usual, or it would be mostly overlap."""
        return min(backend.windows_per_batch * max(self.grid.step, self.grid.window // 15), backend.batch_size)

    def score(self, backend: Backend[Any], batch: Batch) -> tuple[Sites, Scores]:
        _, starts, ends = self.windows(batch)
        return self.score_windows(backend, batch, starts, ends)

    def windows(self, batch: Batch) -> Windows:
        """All that the batch holds, in its margins too."""
        windows = self.grid.windows(replace(batch, owned=range(len(batch.codes))))
        if self.short_records:
            short = np.flatnonzero((batch.starts < batch.ends) & (batch.ends - batch.starts < self.grid.window))
            windows = windows.joined(Windows(short, batch.starts[short], batch.ends[short]))
        gaps = np.flatnonzero(batch.codes == UNKNOWN)
        unknown = np.searchsorted(gaps, windows.ends) - np.searchsorted(gaps, windows.starts)
        return windows.part(unknown <= MOST_UNKNOWN * (windows.ends - windows.starts))

    def score_windows(self, backend: Backend[Any], batch: Batch, starts: Sites, ends: Sites) -> tuple[Sites, Scores]:
        with backend.load(batch) as loaded:
            return (starts + ends) // 2 << SITE_SHIFT, backend.score_windows(loaded, starts, ends, self.scorer)


def finder_of(model: Model, step: int | None = None, short_records: bool = False) -> Finder:
    if isinstance(model, Locator):
        return MotifFinder(model.motifs, model.features, model.scorer)
    return WindowFinder(model.scorer, Grid(model.window, model.step if step is None else step), short_records)
