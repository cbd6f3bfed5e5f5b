"""What the benchmarks share: real sequence, timers, and the machine's name."""

import gzip
import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]

# A child starts with its parent's peak memory, so the command is the child of a small process that reports it.
_PEAK_OF_CHILD = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


def real_records() -> tuple[str, list[bytes]]:
    """The S. cerevisiae genome if GPUORI_DATA is set, and otherwise as much of the example chromosome."""
    data = os.environ.get("GPUORI_DATA")
    path, copies = (Path(data, "sc", "genome.fa.gz"), 1) if data else (ROOT / "examples" / "chrVI.fa.gz", 45)
    records = [b"".join(text.splitlines()[1:]).upper() for text in gzip.decompress(path.read_bytes()).split(b">")[1:]]
    return "S. cerevisiae genome" if data else "S. cerevisiae chromosome VI", records * copies


def write_fasta(path: Path, records: list[bytes], copies: int = 1, one_record: bool = False) -> int:
    """In lines of 60. Returns the number of bases."""
    bodies = [b"".join(bases[at : at + 60] + b"\n" for at in range(0, len(bases), 60)) for bases in records]
    with path.open("wb") as out:
        for number, body in enumerate(bodies * copies):
            if number == 0 or not one_record:
                out.write(b">record%d\n" % number)
            out.write(body)
    return copies * sum(map(len, records))


def median_seconds(jobs: dict[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """After one untimed round. The jobs take turns, so that a change in the machine's load touches all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def python(*arguments: object, **variables: str) -> bytes:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=True, capture_output=True).stdout


def peak_megabytes(*command: object) -> int:
    """Of one gpuori command."""
    return round(int(python("-c", _PEAK_OF_CHILD, sys.executable, "-m", "gpuori", *command)) / 1e6)


def machine() -> dict[str, object]:
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    return {
        "cpu": name[1] if name else platform.processor(),
        "vectors": next((flag for flag in ("avx512bw", "avx2", "asimd") if flag in info), "unknown"),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
    }
