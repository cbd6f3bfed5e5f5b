"""All that gpuori asks of CuPy: streams, copies and launches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cuda.sources import BLOCK, COMPILE_OPTIONS, SOURCE_OF_KERNEL, source_of
from gpuori.backends.interface import DeviceArray
from gpuori.errors import SetupError

NULL = np.uint64(0)  # As a kernel's argument, a null pointer.

_ADVICE = (
    "It needs an NVIDIA GPU, its driver, and CuPy: in gpuori's folder, run pip install '.[cuda13]', "
    "or '.[cuda12]' if nvidia-smi shows CUDA 12. Or use the cpu device"
)

# By device. Streams are used again, from call to call, because CuPy's memory pool keeps freed blocks by stream.
_IDLE_STREAMS: dict[tuple[type, int], list[Any]] = {}


class Gpu:
    def __init__(self, number: int | None = None) -> None:
        """By default, the calling thread's current device."""
        try:
            import cupy
            import cupyx

            self.number: int = cupy.cuda.runtime.getDevice() if number is None else number
            self._kernels = {
                name: cupy.RawKernel(source_of(file), name, options=COMPILE_OPTIONS)
                for name, file in SOURCE_OF_KERNEL.items()
            }
            with cupy.cuda.Device(self.number):
                self._kernels["mark_tracks"].compile()  # One shows that NVRTC works. The rest wait until they are used.
                self.free_bytes: int = cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes()
        except Exception as error:  # A missing package, driver, device and NVRTC each fail in their own way.
            reason = str(error).strip().partition("\n")[0]
            raise SetupError(f"CUDA is not available ({reason}). {_ADVICE}") from error
        self.cupy = cupy
        self._empty_pinned = cupyx.empty_pinned
        self._idle_streams = _IDLE_STREAMS.setdefault((cupy.cuda.Stream, self.number), [])
        self._constants: dict[int, tuple[NDArray[Any], DeviceArray]] = {}

    @contextmanager
    def stream(self) -> Iterator[Callable[[NDArray[Any]], DeviceArray]]:
        """Run on a stream that no other thread is using, and wait for it at the end.

        Yields a function that uploads through pinned memory, so that the copy overlaps the other streams' kernels.
        """
        in_flight = []

        def upload(array: NDArray[Any]) -> DeviceArray:
            pinned = self._empty_pinned(array.shape, array.dtype)
            pinned[...] = array
            in_flight.append(pinned)
            on_device = self.cupy.empty(array.shape, array.dtype)
            on_device.set(pinned, stream)
            return on_device

        with self.cupy.cuda.Device(self.number):
            try:
                stream = self._idle_streams.pop()
            except IndexError:
                stream = self.cupy.cuda.Stream(non_blocking=True)
            with stream:
                try:
                    yield upload
                finally:
                    stream.synchronize()
                    self._idle_streams.append(stream)

    def download(self, array: DeviceArray) -> NDArray[Any]:
        """Into pinned memory, which is several times faster to fill."""
        if 0 in array.shape:
            return np.empty(array.shape, array.dtype)
        on_host: NDArray[Any] = self._empty_pinned(array.shape, array.dtype)
        array.get(out=on_host)
        return on_host

    def constant(self, array: NDArray[Any]) -> DeviceArray:
        """A model's array on the device. It is copied once, and is complete before any other stream can see it."""
        if id(array) not in self._constants:
            on_device = self.cupy.asarray(np.ascontiguousarray(array))
            self.cupy.cuda.get_current_stream().synchronize()
            self._constants.setdefault(id(array), (array, on_device))
        return self._constants[id(array)][1]

    def launch(self, name: str, items: int, per_block: int, *arguments: Any) -> None:
        """Enough blocks for `items`. An int is passed as a C int, and a NumPy array as a `constant`."""
        if items:
            converted = tuple(
                np.int32(value)
                if isinstance(value, int)
                else self.constant(value)
                if isinstance(value, np.ndarray)
                else value
                for value in arguments
            )
            self._kernels[name]((-(-items // per_block),), (BLOCK,), converted)
