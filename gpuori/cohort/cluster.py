"""Running jobs on a dask.distributed cluster, whose workers can read the genomes under the same paths."""

from collections.abc import Generator, Mapping, Sequence
from functools import cache
from typing import Any

from gpuori.backends import select_backend
from gpuori.backends.interface import Backend
from gpuori.cohort.work import Job, Outcome, run_job
from gpuori.errors import GpuoriError, SetupError, needing
from gpuori.formats.genome import GenomeReader
from gpuori.models.file import Model, model_bytes, model_from_bytes
from gpuori.version import __version__

CONNECT_SECONDS = 20

_MODELS: dict[str, Model] = {}  # on a worker, by checksum


@cache
def _worker_backend(device: str, scorer: str) -> Backend[Any]:
    """Dask gives a task one thread, and dask-cuda gives a worker one GPU."""
    backend = select_backend(device, 1, scorer=scorer)
    backend.keep_to_one_device()
    return backend


def _on_worker(job: Job, model_file: bytes, device: str, scorer: str, version: str) -> Outcome:
    if version != __version__:
        raise SetupError(f"a worker has gpuori {__version__}, and this is {version}")
    if job.model not in _MODELS:
        _MODELS[job.model] = model_from_bytes(model_file, "the model")
    model = _MODELS[job.model]
    if device == "auto" and scorer == "builtin":
        size = GenomeReader(job.source).size_hint
        device = select_backend(device, 1, model=model, step=job.options.get("step"), bases=size).device
    return run_job(job, model, _worker_backend(device, scorer))


def run_on_cluster(
    jobs: Sequence[Job], models: Mapping[str, Model], device: str, scorer: str, address: str
) -> Generator[tuple[int, Outcome], None, None]:
    """In the order in which they end. Dask runs a lost worker's jobs again elsewhere."""
    with needing("cluster", "a scheduler"):
        import distributed
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        # As tasks, and not scattered, the models outlive the worker that holds them.
        files = {digest: client.submit(bytes, model_bytes(model)) for digest, model in models.items()}
        rows = {
            client.submit(_on_worker, job, files[job.model], device, scorer, __version__, pure=False): row
            for row, job in enumerate(jobs)
        }
        for future in distributed.as_completed(list(rows), loop=client.loop):
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = Outcome(f"{jobs[rows[future]].path}: every worker that took it died")
            except GpuoriError:
                raise
            except Exception as error:  # The scheduler is gone, or it or a worker lacks gpuori.
                raise SetupError(f"the cluster failed ({error!r}); what is finished is kept") from error
            future.release()
            yield rows.pop(future), outcome
