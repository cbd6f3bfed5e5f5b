"""The CPU backend: Numba kernels that release the GIL, so that each thread works on a batch of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu.context import measure_sites, readouts_by_strand
from gpuori.backends.cpu.motifs import find_sites, lookup_tables
from gpuori.backends.cpu.scorer import score_sites
from gpuori.backends.cpu.tracks import mark_tracks
from gpuori.backends.interface import Backend, Batch, Sites, window_plan
from gpuori.models.locator import Motifs, Scorer, SiteFeatures


@dataclass(frozen=True, eq=False)
class MarkedBatch:
    batch: Batch
    bits: NDArray[np.uint64]  # [word, track]
    totals: NDArray[np.uint16]  # [word, track] bits set before the word


class CpuBackend(Backend[MarkedBatch]):
    device = "cpu"
    batch_size = 1 << 19
    sites_per_pass = 4000

    def __init__(self, threads: int = 1) -> None:
        self.workers = threads
        # Once glibc has freed a block this large, it keeps freed memory. Else each batch would fault its pages in anew.
        np.empty(30 << 20, np.uint8)

    @contextmanager
    def load(self, batch: Batch) -> Iterator[MarkedBatch]:
        yield MarkedBatch(batch, *mark_tracks(batch.codes))

    def find_sites(self, loaded: MarkedBatch, motifs: Motifs) -> Sites:
        batch = loaded.batch
        return find_sites(batch.codes, batch.starts, batch.ends, *lookup_tables(motifs), motifs.limits)

    def measure(self, loaded: MarkedBatch, sites: Sites, features: SiteFeatures) -> NDArray[np.int16]:
        batch = loaded.batch
        values = np.empty((len(features), len(sites)), np.int16)
        measure_sites(
            batch.codes, batch.starts, batch.ends, loaded.bits, loaded.totals, sites,
            readouts_by_strand(features), features.edges,
            window_plan(features), features.windows, features.fills, values,
        )  # fmt: skip
        return values

    def score(self, values: NDArray[np.int16], scorer: Scorer) -> NDArray[np.int32]:
        return score_sites(values, scorer.weights, scorer.split_features, scorer.split_thresholds, scorer.leaves)

    def to_host(self, array: NDArray[Any]) -> NDArray[Any]:
        return array
