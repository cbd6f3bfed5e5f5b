"""The CUDA backend: launchers for the sources in kernels/. Each batch in progress has a host thread and a stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cuda import classifiers
from gpuori.backends.cuda.device import Gpu
from gpuori.backends.cuda.encoder import launch_encoder
from gpuori.backends.cuda.sources import MOTIF_TILE, SCORER_TILE, TRACK_TILE
from gpuori.backends.interface import WORD, Backend, Batch, DeviceArray, Indices, window_plan
from gpuori.features.plan import EncodingPlan
from gpuori.features.tracks import TRACK_COUNT
from gpuori.models.classifiers import Forest, Layer, Member
from gpuori.models.locator import SITE_RADIUS, Motifs, Scorer, SiteFeatures

_SITES_PER_BLOCK = 8


@dataclass(eq=False)
class DeviceBatch:
    codes: DeviceArray
    starts: DeviceArray
    ends: DeviceArray
    horizons: DeviceArray
    upload: Callable[[NDArray[Any]], DeviceArray]
    bits: DeviceArray | None = None  # uint64 [word, track], once a step has needed them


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
    block_bytes = 32 << 20
    windows_per_batch = 1 << 19
    pass_bytes = 1 << 30

    def __init__(self, threads: int = 1) -> None:
        # With three, one batch uploads while another computes and a third is turned into calls. More share host work.
        super().__init__(min(max(threads, 3), 6))
        self.gpu = Gpu()

    @contextmanager
    def load(self, batch: Batch) -> Iterator[DeviceBatch]:
        with self.gpu.stream() as upload:
            yield DeviceBatch(
                upload(batch.codes), upload(batch.starts), upload(batch.ends), upload(batch.horizons), upload
            )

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
        if loaded.bits is None:
            loaded.bits = self.mark_tracks(loaded.codes)
        values = self.gpu.cupy.empty((len(features), len(sites)), np.int16)
        self.gpu.launch(
            "measure_sites", len(sites), _SITES_PER_BLOCK,
            loaded.codes, loaded.starts, loaded.ends, loaded.horizons, len(loaded.starts),
            loaded.bits, sites, len(sites),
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

    def encode(self, loaded: DeviceBatch, starts: Indices, ends: Indices, plan: EncodingPlan, out: DeviceArray) -> None:
        launch_encoder(self.gpu, loaded.codes, loaded.upload(starts), loaded.upload(ends), plan, values=out)

    def sum_windows(self, loaded: DeviceBatch, starts: Indices, ends: Indices, plan: EncodingPlan) -> DeviceArray:
        sums = self.gpu.cupy.empty((len(starts), plan.count_cells + plan.tallies), np.int64)
        launch_encoder(self.gpu, loaded.codes, loaded.upload(starts), loaded.upload(ends), plan, sums=sums)
        return sums

    def score_forest(self, values: DeviceArray, forest: Forest) -> DeviceArray:
        return classifiers.score_forest(self.gpu, values, forest)

    def score_layer(self, values: DeviceArray, layer: Layer) -> DeviceArray:
        return classifiers.score_layer(self.gpu, values, layer)

    def store_probabilities(self, scores: DeviceArray, member: Member, out: DeviceArray, column: int) -> None:
        classifiers.store_probabilities(self.gpu, scores, member, out, column)

    def empty(self, shape: tuple[int, int]) -> DeviceArray:
        array = self.gpu.cupy.empty(shape, np.float32)
        # The pool may hand back memory that the caller's stream is still using, and other streams will fill this.
        self.gpu.cupy.cuda.get_current_stream().synchronize()
        return array

    def copy_in(self, array: NDArray[Any], out: DeviceArray) -> None:
        out.set(array)
        self.gpu.cupy.cuda.get_current_stream().synchronize()

    def to_host(self, array: DeviceArray) -> NDArray[Any]:
        return self.gpu.download(array)
