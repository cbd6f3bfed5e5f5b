"""On a real GPU: the parity tests, then the CUDA backend's speed beside the CPU's. Writes one JSON file."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import gpuori
from bench.common import ROOT, machine, median_seconds, python, real_records, write_fasta
from gpuori.backends import thread_count
from gpuori.backends.cpu import CpuBackend
from gpuori.backends.cuda import CudaBackend
from gpuori.backends.cuda.encoder import launch_encoder
from gpuori.bases import LETTERS
from gpuori.features.encodings import columns_of
from gpuori.features.plan import EncodingPlan
from gpuori.formats.bed import write_calls
from gpuori.formats.genome import GenomeReader
from gpuori.models.catalogue import SPECIES
from gpuori.scanning.batching import Batcher
from gpuori.scanning.scan import Scan
from gpuori.scanning.windows import Grid


def parity_tests(folder: Path) -> dict[str, int]:
    report = folder / "tests.xml"
    # The other files are not even collected: they import packages that a GPU machine need not have.
    files = [
        path for path in sorted(ROOT.glob("tests/test_*.py")) if re.search(r"def test_\w+\(backend", path.read_text())
    ]
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", "real_gpu", f"--junitxml={report}", *files], cwd=ROOT)
    suite = ElementTree.parse(report).getroot()[0]
    return {name: int(suite.attrib[name]) for name in ("tests", "failures", "errors", "skipped")}


def same_calls(cuda: CudaBackend, genome: Path) -> dict[str, bool]:
    models = {species.code: gpuori.load_model(species.model_path()) for species in SPECIES}
    return {
        code: list(Scan(genome, model, cuda, min_score=0)) == list(Scan(genome, model, CpuBackend(), min_score=0))
        for code, model in models.items()
    }


def timed(cuda: CudaBackend, steps: dict[str, Callable[[], object]]) -> dict[str, float]:
    wait = cuda.gpu.cupy.cuda.get_current_stream().synchronize
    return median_seconds({name: lambda step=step: (step(), wait()) for name, step in steps.items()})


def on_device(cuda: CudaBackend, genome: Path, model: gpuori.Locator) -> dict[str, float]:
    """Gbp/s of each step and of all, with one large batch of bases already on the device."""
    batch = next(Batcher(size=1 << 26, margin=0).batches(GenomeReader(genome)))
    with cuda.load(batch) as loaded:
        sites = cuda.find_sites(loaded, model.motifs)
        values = cuda.measure(loaded, sites, model.features)
        steps = {
            "tracks": lambda: cuda.mark_tracks(loaded.codes),
            "sites": lambda: cuda.find_sites(loaded, model.motifs),
            "features": lambda: cuda.measure(loaded, sites, model.features),
            "scores": lambda: cuda.score(values, model.scorer),
            "all": lambda: (
                cuda.mark_tracks(loaded.codes),
                cuda.score_sites(loaded, model.motifs, model.features, model.scorer),
            ),
        }
        seconds = timed(cuda, steps)
    return {name: round(len(batch.codes) / time / 1e9, 3) for name, time in seconds.items()}


def encoder(cuda: CudaBackend, genome: Path) -> dict[str, float]:
    """All 3597 columns of 300-bp windows at step 10, in GB/s written, beside a copy's GB/s read and written."""
    batch = next(Batcher(size=1 << 20, margin=300).batches(GenomeReader(genome)))
    _, starts, ends = Grid(300, 10).windows(batch)
    plan = EncodingPlan(columns_of("all"))
    with cuda.load(batch) as loaded:
        values, copy = (cuda.empty((len(starts), len(plan))) for _ in range(2))
        spans = loaded.upload(starts), loaded.upload(ends)
        seconds = timed(
            cuda,
            {
                "encode": lambda: launch_encoder(cuda.gpu, loaded.codes, *spans, plan, values),
                "copy": lambda: cuda.gpu.cupy.copyto(copy, values),
            },
        )
    letters = {"piece": LETTERS[batch.codes[batch.starts[0] : batch.ends[-1]]].tobytes()}
    seconds |= timed(cuda, {"api": lambda: gpuori.encode(letters, window=300, step=10, device="cuda")})
    gigabytes = 4 * len(starts) * len(plan) / 1e9
    written, copied = gigabytes / seconds["encode"], 2 * gigabytes / seconds["copy"]
    return {
        "written_gb_per_s": round(written, 1),
        "copy_gb_per_s": round(copied, 1),
        "whole_api_call_gb_per_s": round(gigabytes / seconds["api"], 1),
        "ratio": round(written / copied, 2),
    }


def file_to_bed(cuda: CudaBackend, genome: Path, bases: int, model: gpuori.Locator) -> dict[str, float]:
    def scan(backend: CudaBackend | CpuBackend) -> None:
        with genome.with_suffix(".bed").open("wb") as out:
            write_calls(Scan(genome, model, backend), out)

    backends = {"cuda": cuda, "cpu_1_thread": CpuBackend(1), "cpu_all_threads": CpuBackend(thread_count(None))}
    seconds = median_seconds({name: lambda one=one: scan(one) for name, one in backends.items()}, rounds=3)
    return {name: round(bases / time / 1e9, 3) for name, time in seconds.items()}


def start_up() -> dict[str, float]:
    """Whole-process seconds on one small chromosome. Their difference is what a GPU has to repay."""

    def scan(device: str) -> None:
        python("-m", "gpuori", "scan", "examples/chrVI.fa.gz", "--species", "sc", "--device", device)

    seconds = median_seconds({device: lambda device=device: scan(device) for device in ("cpu", "cuda")}, rounds=3)
    return {device: round(time, 2) for device, time in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    try:
        cuda = CudaBackend(thread_count(None))
    except gpuori.SetupError as error:
        sys.exit(str(error))
    sequence, records = real_records()
    model = gpuori.load_model(SPECIES[0].model_path())
    gpu = cuda.gpu.cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    report = {"machine": machine() | {"gpu": gpu, "cupy": cuda.gpu.cupy.__version__}, "sequence": sequence}
    with ExitStack() as stack:
        # Whatever was measured is kept, even if a later step fails.
        stack.callback(lambda: output.write_text(json.dumps(report, indent=2) + "\n"))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_fasta(folder / "genome.fa", records)
        bases = write_fasta(folder / "large.fa", records, copies=100)
        report["tests"] = tests = parity_tests(folder)
        report["same_calls_as_cpu"] = same = same_calls(cuda, folder / "genome.fa")
        report["on_device_gbp_per_s"] = on_device(cuda, folder / "large.fa", model)
        report["encoder"] = encoder(cuda, folder / "large.fa")
        report["file_to_bed_gbp_per_s"] = file_to_bed(cuda, folder / "large.fa", bases, model)
        report["start_up_seconds"] = start_up()
    print(output.read_text())
    if not (all(same.values()) and tests["tests"] > 0 and tests["failures"] + tests["errors"] + tests["skipped"] == 0):
        sys.exit("some parity checks failed or did not run")


if __name__ == "__main__":
    main()
