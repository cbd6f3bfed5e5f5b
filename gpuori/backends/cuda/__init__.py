"""The CUDA backend: launchers for the sources in kernels/. Each batch in progress has a host thread and a stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cuda.device import Gpu
from gpuori.backends.cuda.sources import MOTIF_TILE, SCORER_TILE, TRACK_TILE
from gpuori.backends.interface import WORD, Backend, Batch, DeviceArray, window_plan
from gpuori.features.tracks import TRACK_COUNT
from gpuori.models.locator import SITE_RADIUS, Motifs, Scorer, SiteFeatures

_SITES_PER_BLOCK = 8


@dataclass(frozen=True, eq=False)
class DeviceBatch:
    codes: DeviceArray
    starts: DeviceArray
    ends: DeviceArray
    bits: DeviceArray  # uint64 [word, track]


@lru_cache(maxsize=16)
def _pair_tables(motifs: Motifs) -> NDArray[np.uint32]:
    """[motif, step, code, code], with the forward strand's penalty in the low half and the reverse's in the high."""
    both = motifs.by_strand.astype(np.uint32)
    packed = both[:, 0] | both[:, 1] << 16
    return np.ascontiguousarray(packed[:, 0::2, :, None] + packed[:, 1::2, None, :], np.uint32)


class CudaBackend(Backend[DeviceBatch]):
    device = "cuda"
    batch_size = 1 << 23
    sites_per_pass = 1 << 16
    workers = 3  # One batch uploads while another computes and a third is turned into calls.

    def __init__(self) -> None:
        self.gpu = Gpu()

    @contextmanager
    def load(self, batch: Batch) -> Iterator[DeviceBatch]:
        with self.gpu.stream() as upload:
            codes = upload(batch.codes)
            yield DeviceBatch(codes, upload(batch.starts), upload(batch.ends), self.mark_tracks(codes))

    def mark_tracks(self, codes: DeviceArray) -> DeviceArray:
        words = len(codes) // WORD
        bits = self.gpu.cupy.empty((words, TRACK_COUNT), np.uint64)
        self.gpu.launch("mark_tracks", words, TRACK_TILE, codes, words, bits)
        return bits

    def find_sites(self, loaded: DeviceBatch, motifs: Motifs) -> DeviceArray:
        length = len(loaded.codes)
        # Sites of one kind stand over SITE_RADIUS apart, so this cannot overflow.
        sites = self.gpu.cupy.empty(2 * len(motifs) * (length // SITE_RADIUS + 1), np.int64)
        count = self.gpu.cupy.zeros(1, np.int32)
        self.gpu.launch(
            "find_sites", length, MOTIF_TILE,
            loaded.codes, length, loaded.starts, loaded.ends, len(loaded.starts),
            _pair_tables(motifs), motifs.limits, len(motifs), sites, count,
        )  # fmt: skip
        return sites[: int(count.get()[0])]

    def measure(self, loaded: DeviceBatch, sites: DeviceArray, features: SiteFeatures) -> DeviceArray:
        values = self.gpu.cupy.empty((len(features), len(sites)), np.int16)
        self.gpu.launch(
            "measure_sites", len(sites), _SITES_PER_BLOCK,
            loaded.codes, loaded.starts, loaded.ends, len(loaded.starts), loaded.bits, sites, len(sites),
            features.readouts, features.edges, len(features.edges),
            window_plan(features), features.windows, features.fills, len(features.windows), values,
        )  # fmt: skip
        return values

    def score(self, values: DeviceArray, scorer: Scorer) -> DeviceArray:
        count = values.shape[1]
        scores = self.gpu.cupy.empty(count, np.int32)
        self.gpu.launch(
            "score_sites", count, SCORER_TILE,
            values, count, scorer.weights, len(scorer.weights),
            scorer.split_features, scorer.split_thresholds, scorer.leaves, len(scorer.leaves), scores,
        )  # fmt: skip
        return scores

    def to_host(self, array: DeviceArray) -> NDArray[Any]:
        on_host: NDArray[Any] = array.get()
        return on_host
