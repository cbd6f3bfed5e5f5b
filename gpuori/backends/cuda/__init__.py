"""The CUDA backend: launchers for the sources in kernels/. Each batch in progress has a host thread and a stream."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
from gpuori.errors import SetupError
from gpuori.features.plan import EncodingPlan
from gpuori.features.tracks import TRACK_COUNT
from gpuori.models.classifiers import Forest, Layer, Member
from gpuori.models.locator import SITE_RADIUS, Motifs, Scorer, SiteFeatures

_SITES_PER_BLOCK = 8
_BYTES_PER_BASE, _BYTES_PER_SITE = 8, 2048  # on the device, at most: codes, tracks and sites; and a site's features
# The driver, cuBLAS, XGBoost and RMM each have their own error for it.
_OUT_OF_MEMORY = re.compile(r"out.of.memory|MemoryAllocation|ALLOC_FAILED|bad_alloc|Memory allocation error", re.I)
_LEAST_SHARE_FREE = 0.1  # A further GPU with less of the first one's free memory would only shrink the batches.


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
    windows_per_batch = 1 << 17
    pass_bytes = 1 << 30

    def __init__(self, threads: int = 1) -> None:
        self._first, self._own, self._lock = Gpu(), threading.local(), threading.Lock()
        self._jobs = {self._first: 0}  # in progress, on each GPU that has been started
        count = self._first.cupy.cuda.runtime.getDeviceCount()
        self._spare_gpus = [number for number in range(count) if number != self._first.number]
        # With three, one batch uploads while another computes and a third is turned into calls. More share host work.
        self._workers_per_gpu = min(max(threads // count, 3), 6)
        super().__init__(count * self._workers_per_gpu)
        self._fit_to(self._first)

    @property
    def gpu(self) -> Gpu:
        return getattr(self._own, "gpu", self._first)

    def describe(self) -> str:
        cupy = self.gpu.cupy
        name = cupy.cuda.runtime.getDeviceProperties(self.gpu.number)["name"].decode()
        others = f" and {len(self._spare_gpus)} more" if self._spare_gpus else ""
        return f"{name} with {self.gpu.free_bytes / 2**30:.1f} GiB free{others}, CuPy {cupy.__version__}"

    def _fit_to(self, gpu: Gpu) -> None:
        """A worker's share of the free memory goes in thirds: to its batch, to its features, and to spare."""
        third = gpu.free_bytes // self._workers_per_gpu // 3
        self.batch_size = min(self.batch_size, max(third // _BYTES_PER_BASE, 1 << 16))
        self.sites_per_pass = min(self.sites_per_pass, max(third // _BYTES_PER_SITE, 256))
        self.pass_bytes, self.block_bytes = min(self.pass_bytes, third), min(self.block_bytes, third)

    @contextmanager
    def any_device(self) -> Iterator[None]:
        """The least busy. Starting a GPU takes a while, so a further one starts only once all the others are busy."""
        with self._lock:
            while self._spare_gpus and all(self._jobs.values()):
                with suppress(SetupError):  # It may be full, or reserved for another program.
                    started = Gpu(self._spare_gpus.pop(0))
                    if started.free_bytes >= self._first.free_bytes * _LEAST_SHARE_FREE:
                        self._fit_to(started)
                        self._jobs[started] = 0
            self._own.gpu = gpu = min(self._jobs, key=self._jobs.__getitem__)
            self._jobs[gpu] += 1
        try:
            with gpu.cupy.cuda.Device(gpu.number):
                yield
        except Exception as error:
            if _OUT_OF_MEMORY.search(str(error)):
                raise MemoryError(str(error).partition("\n")[0]) from error
            raise
        finally:
            del self._own.gpu
            with self._lock:
                self._jobs[gpu] -= 1

    def shrink(self, failed_batch: int) -> bool:
        """CuPy's pool also gives back what it holds, since the libraries take their memory outside it."""
        for gpu in list(self._jobs):
            with gpu.cupy.cuda.Device(gpu.number):
                gpu.cupy.get_default_memory_pool().free_all_blocks()
        return super().shrink(failed_batch)

    def keep_to_one_device(self) -> None:
        self._spare_gpus.clear()
        self.workers = min(self.workers, self._workers_per_gpu)

    def wait(self) -> None:
        self.gpu.cupy.cuda.get_current_stream().synchronize()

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
        self.wait()
        return array

    def copy_in(self, array: NDArray[Any], out: DeviceArray) -> None:
        out.set(array)
        self.wait()

    def to_host(self, array: DeviceArray) -> NDArray[Any]:
        return self.gpu.download(array)
