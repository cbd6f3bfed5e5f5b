"""Device memory, several GPUs, and the commands that report on a machine."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.backends.cuda import CudaBackend
from gpuori.scanning.scan import Scan
from tests import host_cuda
from tests.samples import EXAMPLE, awkward_genome, chromosome, random_locator, random_window_model

MODELS = {"locator": random_locator(np.random.default_rng(0)), "windows": random_window_model(np.random.default_rng(0))}


def assert_same_calls(calls, expected):
    assert [call._replace(probability=0) for call in calls] == [call._replace(probability=0) for call in expected] != []
    assert [call.probability for call in calls] == pytest.approx([call.probability for call in expected], abs=1e-5)


@pytest.mark.usefixtures("cuda_on_host")
def test_batches_are_sized_from_free_memory(monkeypatch):
    roomy = CudaBackend()
    monkeypatch.setattr(host_cuda.machine, "free", [90 << 20])
    tight = CudaBackend()
    assert tight.batch_size < roomy.batch_size
    assert tight.workers * (8 * tight.batch_size + max(tight.pass_bytes, 2048 * tight.sites_per_pass)) <= 90 << 20


@pytest.mark.usefixtures("cuda_on_host")
@pytest.mark.parametrize(("kind", "bases", "largest"), [("locator", 90_000, 110_000), ("windows", 15_000, 400_000)])
def test_running_out_of_memory_halves_the_batch_with_the_same_results(monkeypatch, kind, bases, largest):
    genome, backend = {"a": chromosome()[:bases]}, CudaBackend()
    monkeypatch.setattr(host_cuda.machine, "largest", largest)
    assert_same_calls(list(Scan(genome, MODELS[kind], backend)), list(gpuori.scan(genome, model=MODELS[kind])))
    assert backend.largest_batch < bases


@pytest.mark.usefixtures("cuda_on_host")
def test_whole_records_survive_a_library_running_out_of_memory_on_the_callers_gpu(monkeypatch):
    def choosy(first, second):
        if len(first) > 5:
            raise RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")
        return host_cuda.matmul(first, second)

    monkeypatch.setattr(host_cuda.MODULES["cupy"], "matmul", choosy)
    monkeypatch.setattr(host_cuda.machine, "free", [1 << 36] * 2)
    model = replace(MODELS["windows"], calibration=None, baseline=None)
    sequences = [chromosome()[at : at + 100] for at in range(1000, 2000, 100)]
    with host_cuda.on_device(1):
        found = [one.probability for one in gpuori.predict(sequences, model=model, device="cuda")]
    assert found == pytest.approx([one.probability for one in gpuori.predict(sequences, model=model)], abs=1e-5)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("circular", [False, True])
def test_a_divided_batch_gives_the_same_bits(kind, circular):
    genome, backend = awkward_genome(np.random.default_rng(5), bases=60_000), CpuBackend()
    backend.largest_batch = 1
    divided = list(Scan(genome, MODELS[kind], backend, circular=circular))
    assert divided == list(gpuori.scan(genome, model=MODELS[kind], circular=circular)) != []


@pytest.mark.usefixtures("cuda_on_host")
def test_a_device_with_no_room_for_anything_is_a_clear_error(cli, monkeypatch):
    monkeypatch.setattr(host_cuda.machine, "largest", 1000)
    status, out, err = cli("scan", EXAMPLE, "--species", "sc", "--device", "cuda")
    assert (status, out) == (1, b"")
    assert "too little free memory" in err


@pytest.mark.usefixtures("cuda_on_host")
@pytest.mark.parametrize("kind", MODELS)
def test_several_gpus_share_the_batches_and_a_full_one_is_left_alone(monkeypatch, kind):
    monkeypatch.setattr(host_cuda.machine, "free", [1 << 36, 1 << 20, 1 << 35])
    genome, backend = {"a": chromosome()[:20_000]}, CudaBackend()
    backend.batch_size = 2500
    host_cuda.launches.clear()
    assert_same_calls(list(Scan(genome, MODELS[kind], backend)), list(gpuori.scan(genome, model=MODELS[kind])))
    assert set(host_cuda.launches) == {0, 2}


def test_bench_times_each_stage_and_the_whole(cli):
    status, out, _ = cli("bench", "--method", "locator", "--method", "rf", "--seconds", 0.01, "--threads", 2, "--json")
    rows = [row for row in json.loads(out) if row["device"] == "cpu"]
    stages = [(stage, 1) for stage in ("read", "repeats", "sites", "features", "scores", "scan")] + [("scan", 2)]
    assert (status, [row["method"] for row in rows]) == (0, ["locator"] * 7 + ["rf"] * 7)
    assert [(row["stage"], row["threads"]) for row in rows] == 2 * stages
    assert all(row["mbp_per_s"] == pytest.approx(row["bases"] / row["seconds"] / 1e6) for row in rows)


def test_doctor_says_what_works_and_what_to_install(cli, monkeypatch):
    for missing in ("cupy", "pyarrow"):
        monkeypatch.setitem(sys.modules, missing, None)
    status, out, _ = cli("doctor", "--json")
    found = {row["part"]: row for row in json.loads(out)}
    assert (status, found["cpu"]["works"], found["train"]["works"]) == (0, True, True)
    for part, extra in (("cuda", "cuda13"), ("rapids", "rapids13"), ("parquet", "parquet")):
        assert not found[part]["works"]
        assert f"'.[{extra}]'" in found[part]["detail"]


@pytest.mark.parametrize("method", ["locator", "yoripred"])
def test_a_warm_scan_imports_no_compiler_and_no_library_of_the_other_commands(method):
    program = (
        f"import gpuori, sys; list(gpuori.scan({{'a': {chromosome()[:3000]!r}}}, species='sc', method={method!r}));"
        "print(*sys.modules)"
    )
    for _ in range(2):
        loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    assert not {"numba.np.arraymath", "scipy.linalg", "sklearn", "xgboost", "Bio", "pysam"} & set(loaded.split())
