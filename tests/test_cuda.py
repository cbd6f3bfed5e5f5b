"""What can be checked of the CUDA path with no GPU, beyond running its kernels on the host."""

import re
import sys

import pytest

import gpuori
from gpuori import backends
from gpuori.backends.cuda.sources import COMPILE_OPTIONS, SOURCE_OF_KERNEL, source_of
from tests import host_cuda
from tests.samples import EXAMPLE, ROOT, chromosome


def test_every_kernel_is_listed():
    found = {
        name: path.name
        for path in (ROOT / "kernels").glob("*.cu")
        for name in re.findall(r"^KERNEL (\w+)", path.read_text(), re.MULTILINE)
    }
    assert found == SOURCE_OF_KERNEL


@pytest.mark.skipif(sys.platform != "linux", reason="NVRTC is installed on Linux only")
@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("kernel", SOURCE_OF_KERNEL)
def test_nvrtc_compiles_with_no_spills(kernel, architecture):
    from cuda.bindings import nvrtc

    _, program = nvrtc.nvrtcCreateProgram(source_of(SOURCE_OF_KERNEL[kernel]).encode(), b"kernel.cu", 0, [], [])
    options = [*COMPILE_OPTIONS, "-ftz=true", f"--gpu-architecture={architecture}", "--ptxas-options=-v", "--no-cache"]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()
    assert re.search(rf"properties for {kernel}\n.* 0 bytes stack frame, 0 bytes spill stores", log.decode()), log


@pytest.mark.usefixtures("cuda_on_host")
def test_the_command_gives_the_same_bytes_on_cuda(cli):
    on_cpu, on_cuda = (cli("scan", EXAMPLE, "--species", "sc", "--device", device) for device in ("cpu", "cuda"))
    assert on_cuda.out == on_cpu.out != b""
    assert ", cuda, " in on_cuda.err


@pytest.mark.usefixtures("cuda_on_host")
def test_features_stay_on_the_device():
    host_cuda.downloads.clear()
    assert list(gpuori.scan({"a": chromosome()[:50_000]}, species="sc", device="cuda"))
    count, scores, sites = host_cuda.downloads
    assert (count, sites) == (4, 2 * scores)


@pytest.mark.usefixtures("cuda_on_host")
def test_auto_takes_a_gpu_only_for_large_inputs():
    assert backends.select_backend("auto", bases=12_000_000).device == "cpu"
    assert backends.select_backend("auto", bases=10**11).device == "cuda"


def test_with_no_gpu_auto_takes_the_cpu_and_cuda_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert backends.select_backend("auto", bases=10**11).device == "cpu"
    status, out, err = cli("scan", EXAMPLE, "--species", "sc", "--device", "cuda")
    assert (status, out) == (1, b"")
    assert "pip install '.[cuda13]'" in err
