import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from gpuori.backends.cpu import CpuBackend
from gpuori.backends.cuda import CudaBackend
from gpuori.errors import SetupError
from tests import host_cuda


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "gpuori"


@pytest.fixture
def cuda_on_host(monkeypatch):
    for name, module in host_cuda.MODULES.items():
        monkeypatch.setitem(sys.modules, name, module)


@pytest.fixture(params=["cpu", "cuda_on_host", "real_gpu"])
def backend(request):
    if request.param == "cpu":
        return CpuBackend()
    if request.param == "cuda_on_host":
        request.getfixturevalue("cuda_on_host")
        return CudaBackend()
    try:
        return CudaBackend()
    except SetupError:
        pytest.skip("no GPU")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("GPUORI_DATA"):
        pytest.skip("GPUORI_DATA names no data folder")
    return Path(os.environ["GPUORI_DATA"])


class Outcome(NamedTuple):
    status: int
    out: bytes
    err: str


@pytest.fixture
def cli(capfdbinary):
    from gpuori.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capfdbinary.readouterr()
        return Outcome(status, out, err.decode())

    return run
