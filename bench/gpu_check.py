"""On a real GPU: the parity tests, then the CUDA backend's speed beside the CPU's. Writes one JSON file."""

import argparse
import importlib.util
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import gpuori
from bench.common import ROOT, machine, median_seconds, python, real_records, write_fasta
from gpuori.backends import thread_count
from gpuori.backends.cpu import CpuBackend
from gpuori.backends.cuda import CudaBackend
from gpuori.backends.cuda.encoder import launch_encoder
from gpuori.backends.rapids import RapidsBackend
from gpuori.bases import LETTERS
from gpuori.features.encodings import columns_of
from gpuori.features.plan import EncodingPlan
from gpuori.formats.bed import write_calls
from gpuori.formats.genome import GenomeReader
from gpuori.methods import BUNDLED_METHODS, LOCATOR
from gpuori.models.catalogue import SPECIES
from gpuori.scanning.batching import Batcher
from gpuori.scanning.scan import Scan
from gpuori.scanning.windows import Grid

PARTS = ("tests", "calls", "sanitizer", "steps", "targets")
NEAR = 1e-4


def _parity_command(*options: str) -> list[str]:
    # The other files are not even collected: they import packages that a GPU machine need not have.
    files = [
        path for path in sorted(ROOT.glob("tests/test_*.py")) if re.search(r"def test_\w+\(backend", path.read_text())
    ]
    return [sys.executable, "-m", "pytest", "-q", *options, *map(str, files)]


def parity_tests(folder: Path) -> bool:
    report = folder / "tests.xml"
    subprocess.run(_parity_command("-k", "real_gpu", f"--junitxml={report}"), cwd=ROOT)
    counts = ElementTree.parse(report).getroot()[0].attrib
    return int(counts["tests"]) > 0 and not any(int(counts[name]) for name in ("failures", "errors", "skipped"))


def sanitizer_is_clean() -> dict[str, bool | None]:
    """None where compute-sanitizer, which comes with the CUDA toolkit, is not on the path."""
    tests = _parity_command("-k", "real_gpu and reference and not bundled")
    return {
        tool: subprocess.run(
            ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *tests], cwd=ROOT
        ).returncode
        == 0
        if shutil.which("compute-sanitizer")
        else None
        for tool in ("memcheck", "racecheck")
    }


def _agree(ours: list[gpuori.Call], theirs: list[gpuori.Call], distance: int) -> bool:
    """Each peak has one in the other list at its place, or else a rival there, with nearly the same probability."""
    peaks = defaultdict(list)
    for call in theirs:
        peaks[call.chrom, call.position // distance].append(call)
    return all(
        any(
            abs(other.position - call.position) < distance and abs(other.probability - call.probability) <= NEAR
            for shift in (-1, 0, 1)
            for other in peaks[call.chrom, call.position // distance + shift]
        )
        for call in ours
    )


def same_calls(cuda: CudaBackend, genome: Path) -> dict[str, bool]:
    """The locator's to the last bit. With cuML installed, the rapids scorer's too."""
    backends = {"": cuda} | ({" rapids": RapidsBackend()} if importlib.util.find_spec("cuml") else {})
    same = {}
    for species, method in product(SPECIES, BUNDLED_METHODS):
        if not species.model_path(method).exists():  # The large models may have been left behind.
            continue
        model = gpuori.load_model(species.model_path(method))
        expected = list(Scan(genome, model, CpuBackend(thread_count(None)), min_score=0, warn=False))
        for name, backend in backends.items():
            calls = list(Scan(genome, model, backend, min_score=0, warn=False))
            called = ([call for call in some if call.probability >= model.min_score] for some in (calls, expected))
            close = all(
                _agree(one, other, model.min_distance) for one, other in zip(called, (expected, calls), strict=True)
            )
            same[f"{species.code} {method}{name}"] = calls == expected if method == LOCATOR and not name else close
    return same


def targets(folder: Path, records: list[bytes]) -> dict[str, float]:
    """Whole-process seconds. The aims are 10 for yORIpred at every base of 12 Mb, and 3 for the locator on 3 Gb."""

    def scan(name: str, *options: object) -> None:
        python(
            "-m",
            "gpuori",
            "scan",
            folder / name,
            "--species",
            "sc",
            "--device",
            "cuda",
            *options,
            "-o",
            folder / "out.bed",
        )

    write_fasta(folder / "huge.fa", records, copies=250)
    jobs = {
        "yoripred": lambda: scan("genome.fa", "--method", "yoripred", "--step", 1),
        "locator": lambda: scan("huge.fa"),
    }
    return {name: round(time, 2) for name, time in median_seconds(jobs, rounds=2).items()}


def timed(cuda: CudaBackend, steps: dict[str, Callable[[], object]]) -> dict[str, float]:
    return median_seconds({name: lambda step=step: (step(), cuda.wait()) for name, step in steps.items()})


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
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default, all")
    arguments = parser.parse_args()
    output, parts = arguments.output, arguments.parts or PARTS
    try:
        cuda = CudaBackend(thread_count(None))
    except gpuori.SetupError as error:
        sys.exit(str(error))
    sequence, records = real_records()
    model = gpuori.load_model(SPECIES[0].model_path())
    report = {"machine": machine() | {"gpu": cuda.describe()}, "sequence": sequence}
    checks = report["checks"] = {}
    with ExitStack() as stack:
        # Whatever was measured is kept, even if a later step fails.
        stack.callback(lambda: output.write_text(json.dumps(report, indent=2) + "\n"))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_fasta(folder / "genome.fa", records)
        if "tests" in parts:
            checks["tests"] = parity_tests(folder)
        if "calls" in parts:
            checks |= same_calls(cuda, folder / "genome.fa")
        if "steps" in parts:
            bases = write_fasta(folder / "large.fa", records, copies=100)
            report["on_device_gbp_per_s"] = on_device(cuda, folder / "large.fa", model)
            report["encoder"] = encoder(cuda, folder / "large.fa")
            report["file_to_bed_gbp_per_s"] = file_to_bed(cuda, folder / "large.fa", bases, model)
            report["start_up_seconds"] = start_up()
            report["stages"] = [row._asdict() for row in gpuori.bench(device="cuda")]
        if "targets" in parts:
            report["target_seconds"] = targets(folder, records)
        if "sanitizer" in parts:
            checks |= sanitizer_is_clean()
    print(output.read_text())
    if failed := [name for name, passed in checks.items() if not passed]:
        sys.exit(f"these checks failed or did not run: {', '.join(failed)}")


if __name__ == "__main__":
    main()
