"""The server's jobs: a fixed number at a time, and each one's files for a while afterwards."""

import logging
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gpuori.errors import GpuoriError
from gpuori.formats.tables import readable

Result = dict[str, Any]


@dataclass(frozen=True)
class Limits:
    bytes: int = 50_000_000  # of an upload, and of what it unpacks to
    records: int = 20_000
    running: int = 2
    waiting: int = 8  # uploads in progress included
    upload_seconds: float = 120
    kept_jobs: int = 100
    kept_seconds: float = 3600


@dataclass(eq=False)
class Job:
    id: str
    folder: Path
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    progress: float = 0.0
    error: str | None = None
    result: Result | None = None
    files: list[str] = field(default_factory=list)
    ended: float | None = None

    @property
    def upload(self) -> Path:
        return self.folder / "upload"


class Stopped(Exception):
    """The server is shutting down."""


class Jobs:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._folder = tempfile.TemporaryDirectory(prefix="gpuori-")
        self._pool = ThreadPoolExecutor(limits.running, thread_name_prefix="gpuori-job")
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._stopping = False

    def reserve(self) -> Job | None:
        """A place in the queue, if there is one."""
        self.tidy()
        with self._lock:
            if sum(job.ended is None for job in self._jobs.values()) >= self._limits.running + self._limits.waiting:
                return None
            key = secrets.token_urlsafe(16)
            Path(self._folder.name, key).mkdir()
            self._jobs[key] = Job(key, Path(self._folder.name, key))
            return self._jobs[key]

    def find(self, key: str) -> Job | None:
        return self._jobs.get(key)

    def discard(self, job: Job) -> None:
        with self._lock:
            self._jobs.pop(job.id, None)
        shutil.rmtree(job.folder, ignore_errors=True)

    def tidy(self) -> None:
        with self._lock:
            ended = sorted((job.ended, job.id, job) for job in self._jobs.values() if job.ended is not None)
        for place, (when, _, job) in enumerate(reversed(ended)):
            if place >= self._limits.kept_jobs or time.monotonic() - when > self._limits.kept_seconds:
                self.discard(job)

    def start(self, job: Job, work: Callable[[Callable[[float], None]], Result]) -> None:
        """`work` leaves its files in the job's folder, and tells the function that it is given of its progress."""

        def report(share: float) -> None:
            if self._stopping:
                raise Stopped
            job.progress = min(share, 1.0)

        def run() -> None:
            job.state = "running"
            try:
                job.result = work(report)
            except (GpuoriError, Stopped) as error:
                job.error = readable(str(error))
            except Exception:
                logging.getLogger("gpuori").exception("a job failed")
                job.error = "the job failed unexpectedly; the server's log has the details"
            job.upload.unlink(missing_ok=True)
            job.files = sorted(path.name for path in job.folder.iterdir())
            job.progress, job.ended = 1.0, time.monotonic()
            job.state = "failed" if job.result is None else "done"

        self._pool.submit(run)

    def close(self) -> None:
        self._stopping = True
        self._pool.shutdown(cancel_futures=True)
        self._folder.cleanup()
