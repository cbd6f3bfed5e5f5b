"""A stand-in for the part of CuPy that gpuori uses. It builds the real .cu sources as host C++ and runs them.

It is strict where a GPU is: device arrays are no NumPy arrays, fresh memory holds rubbish, and an access just past the
end of an allocation is a segmentation fault.
"""

import ctypes
import functools
import mmap
import os
import re
import subprocess
import tempfile
import threading
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np

HEADER = Path(__file__).with_name("cuda_on_host.h")
POISON = 0xA5

_one_launch_at_a_time = threading.Lock()
_mprotect = ctypes.CDLL(None).mprotect
_mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)

downloads = []  # The size in bytes of each copy to the host.
launches = []  # The device of each.
# Its GPUs: what each says is free, and the largest allocation that succeeds.
machine = SimpleNamespace(free=[1 << 36], largest=1 << 36)
_current = threading.local()


def current_device():
    return getattr(_current, "device", 0)


@contextmanager
def on_device(number):
    before, _current.device = current_device(), number
    try:
        yield
    finally:
        _current.device = before


class DeviceArray:
    def __init__(self, memory, device):
        self.memory, self.device = memory, device
        self.shape, self.dtype = memory.shape, memory.dtype

    def __len__(self):
        return len(self.memory)

    def __getitem__(self, part):
        assert isinstance(part, slice)
        return DeviceArray(self.memory[part], self.device)

    def set(self, array, stream=None):
        assert (array.shape, array.dtype) == (self.shape, self.dtype)
        self.memory[...] = array

    def get(self, out=None):
        downloads.append(self.memory.nbytes)
        if out is not None:
            out[...] = self.memory
            return out
        return self.memory.copy()


def empty(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    if size > machine.largest:
        raise MemoryError(f"Out of memory allocating {size:,} bytes")
    usable = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, usable + mmap.PAGESIZE), np.uint8)
    assert _mprotect(pages.ctypes.data + usable, mmap.PAGESIZE, 0) == 0
    pages[:usable] = POISON
    return DeviceArray(pages[usable - size : usable].view(dtype).reshape(shape), current_device())


def asarray(array):
    copy = empty(array.shape, array.dtype)
    copy.set(array)
    return copy


def zeros(shape, dtype):
    return asarray(np.zeros(shape, dtype))


def matmul(first, second):
    assert first.dtype == second.dtype
    assert first.device == second.device == current_device()
    return asarray(first.memory @ second.memory)


@functools.cache
def _build(code):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernels.so")
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-O1", "-shared", "-fPIC", "-ffp-contract=off"]
        command += ["-fno-strict-aliasing", "-include", HEADER, "-x", "c++", "-", "-o", library]
        launchers = (f"EXPORT_LAUNCHER({name})" for name in re.findall(r"^KERNEL (\w+)", code, re.MULTILINE))
        subprocess.run(command, input="\n".join([code, *launchers]), text=True, check=True)
        return ctypes.CDLL(str(library))


class RawKernel:
    def __init__(self, code, name, options=()):
        self.code, self.name = code, name

    def compile(self):
        return getattr(_build(self.code), f"launch_{self.name}")

    def __call__(self, grid, block, args):
        (blocks,), (threads,) = grid, block
        assert blocks > 0
        launches.append(current_device())
        values = [np.array(_as_argument(value)) for value in args]
        addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        sizes = (ctypes.c_int * len(values))(*(value.nbytes for value in values))
        with _one_launch_at_a_time:
            status = self.compile()(blocks, threads, addresses, sizes, len(values))
        assert status == 0, f"{self.name}: {('', 'wrong arguments', 'some threads missed a barrier')[status]}"


def _as_argument(value):
    if isinstance(value, np.generic):
        return value
    assert value.memory.flags.c_contiguous
    assert value.device == current_device()
    return np.uintp(value.memory.ctypes.data)


class Stream(nullcontext):
    def __init__(self, non_blocking=False):
        super().__init__(self)

    def synchronize(self):
        pass


runtime = SimpleNamespace(
    deviceSynchronize=lambda: None,
    getDevice=current_device,
    getDeviceCount=lambda: len(machine.free),
    getDeviceProperties=lambda number: {"name": b"stand-in"},
    memGetInfo=lambda: (machine.free[current_device()],) * 2,
)
MODULES = {
    "cupy": SimpleNamespace(
        __version__="0",
        RawKernel=RawKernel,
        asarray=asarray,
        cuda=SimpleNamespace(
            Device=on_device, Stream=Stream, get_current_stream=Stream, get_allocator=lambda: None, runtime=runtime
        ),
        empty=empty,
        get_default_memory_pool=lambda: SimpleNamespace(free_bytes=lambda: 0, free_all_blocks=lambda: None),
        matmul=matmul,
        zeros=zeros,
    ),
    "cupyx": SimpleNamespace(empty_pinned=np.empty),
}
