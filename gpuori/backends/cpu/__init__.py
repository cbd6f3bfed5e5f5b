"""The CPU backend: Numba kernels that release the GIL, so that each thread works on a batch of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu.classifiers import panels_of, score_forest, score_layer
from gpuori.backends.cpu.context import measure_sites, readouts_by_strand
from gpuori.backends.cpu.encoder import encode_windows
from gpuori.backends.cpu.motifs import find_sites, lookup_tables
from gpuori.backends.cpu.scorer import score_sites
from gpuori.backends.cpu.tracks import mark_tracks
from gpuori.backends.interface import SITE_SHIFT, Backend, Batch, Indices, Sites, window_plan
from gpuori.features.plan import EncodingPlan
from gpuori.models.calibration import logistic
from gpuori.models.classifiers import Forest, Layer, Member, Rows
from gpuori.models.locator import Motifs, Scorer, SiteFeatures


@dataclass(eq=False)
class HostBatch:
    batch: Batch
    _tracks: tuple[NDArray[np.uint64], NDArray[np.uint16]] | None = None

    @property
    def tracks(self) -> tuple[NDArray[np.uint64], NDArray[np.uint16]]:
        # Not cached_property: in Python 3.11 that holds one lock for all instances, and the threads would queue.
        if self._tracks is None:
            self._tracks = mark_tracks(self.batch.codes)
        return self._tracks


class CpuBackend(Backend[HostBatch]):
    device = "cpu"
    batch_size = 1 << 20
    sites_per_pass = 4000
    block_bytes = 8 << 20
    windows_per_batch = 1 << 11
    pass_bytes = 12 << 20

    def __init__(self, threads: int = 1) -> None:
        super().__init__(threads)
        # Once glibc has freed a block this large, it keeps freed memory. Else each batch would fault its pages in anew.
        np.empty(30 << 20, np.uint8)

    @contextmanager
    def load(self, batch: Batch) -> Iterator[HostBatch]:
        yield HostBatch(batch)

    def find_sites(self, loaded: HostBatch, motifs: Motifs) -> Sites:
        batch = loaded.batch
        return find_sites(batch.codes, batch.starts, batch.ends, *lookup_tables(motifs), motifs.limits)

    def measure(self, loaded: HostBatch, sites: Sites, features: SiteFeatures) -> NDArray[np.int16]:
        batch = loaded.batch
        values = np.empty((len(features), len(sites)), np.int16)
        positions = sites >> SITE_SHIFT
        records = batch.record_at(positions)
        horizons = batch.horizons[records]
        starts = np.maximum(batch.starts[records], positions - horizons)
        ends = np.minimum(batch.ends[records], positions + horizons)
        measure_sites(
            batch.codes, starts, ends, *loaded.tracks, sites,
            readouts_by_strand(features), features.edges,
            window_plan(features), features.windows, features.fills, values,
        )  # fmt: skip
        return values

    def score(self, values: NDArray[np.int16], scorer: Scorer) -> NDArray[np.int32]:
        return score_sites(values, scorer.weights, scorer.split_features, scorer.split_thresholds, scorer.leaves)

    def encode(
        self, loaded: HostBatch, starts: Indices, ends: Indices, plan: EncodingPlan, out: NDArray[np.float32]
    ) -> None:
        _run_encoder(loaded.batch, starts, ends, plan, out, np.empty((0, 0), np.int64))

    def sum_windows(self, loaded: HostBatch, starts: Indices, ends: Indices, plan: EncodingPlan) -> Indices:
        sums = np.empty((len(starts), plan.count_cells + plan.tallies), np.int64)
        _run_encoder(loaded.batch, starts, ends, plan, self.empty((0, 0)), sums)
        return sums

    def score_forest(self, values: Rows, forest: Forest) -> NDArray[np.float64]:
        nodes, roots, depths = forest.walk
        return score_forest(values, nodes, nodes.view(np.float32), roots, depths, forest.bias)

    def score_layer(self, values: Rows, layer: Layer) -> NDArray[np.float64]:
        return score_layer(values, *panels_of(layer), layer.gamma) + layer.bias

    def store_probabilities(self, scores: NDArray[np.float64], member: Member, out: Rows, column: int) -> None:
        if column == 0:
            out[:] = 0
        out[:, column] = logistic(member.slope * scores + member.intercept)

    def empty(self, shape: tuple[int, int]) -> NDArray[np.float32]:
        return np.empty(shape, np.float32)

    def copy_in(self, array: NDArray[Any], out: NDArray[Any]) -> None:
        out[...] = array

    def to_host(self, array: NDArray[Any]) -> NDArray[Any]:
        return array


def _run_encoder(
    batch: Batch, starts: Indices, ends: Indices, plan: EncodingPlan, values: NDArray[np.float32], sums: Indices
) -> None:
    first = starts.min()
    encode_windows(
        batch.codes[first : ends.max()], starts - first, ends - first, plan.shapes, plan.tables, plan.count_cells,
        plan.scalers, plan.scaler_weights, plan.terms, plan.runs, plan.weights, values, sums,
    )  # fmt: skip
