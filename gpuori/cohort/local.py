"""Running jobs on this machine. With many, each thread takes a genome of its own, which scales better than sharing."""

import os
import threading
from collections.abc import Generator, Mapping, Sequence

from gpuori.backends import cpu_seconds, select_backend
from gpuori.cohort.work import Job, Outcome, run_job
from gpuori.formats.source import is_file
from gpuori.models.file import Model
from gpuori.scanning.parallel import map_in_order


def run_locally(
    jobs: Sequence[Job], models: Mapping[str, Model], device: str, scorer: str, threads: int | None
) -> Generator[tuple[int, Outcome], None, None]:
    if not jobs:
        return
    step = jobs[0].options.get("step")
    slowest = max(models.values(), key=lambda model: cpu_seconds(model, step, 1, 1))
    bases = sum(os.path.getsize(job.source) for job in jobs if not job.finished_with and is_file(job.source))
    backend = select_backend(device, threads, scorer=scorer, model=slowest, step=step, bases=bases)
    at_once = min(backend.workers, len(jobs))
    backend.workers //= at_once
    stopping = threading.Event()

    def stop_if_asked() -> None:
        if stopping.is_set():
            raise KeyboardInterrupt

    outcomes = map_in_order(
        lambda job: run_job(job, models[job.model], backend, stop_if_asked), jobs, at_once, stopping
    )
    yield from enumerate(outcomes)
