"""The routes. docs/web.md describes them."""

import asyncio
import ipaddress
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from functools import cache, partial
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends, FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gpuori.api.models import choose_model
from gpuori.errors import GpuoriError, InputError, UsageError
from gpuori.formats.genome import LabelledFile
from gpuori.formats.tables import readable
from gpuori.methods import BUNDLED_METHODS
from gpuori.models.catalogue import SPECIES, find_species
from gpuori.version import __version__
from gpuori.views.pages import render
from gpuori.views.web import tasks
from gpuori.views.web.jobs import Job, Jobs, Limits

_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; form-action 'none'"
)
_FILE_HEADERS = {"Content-Security-Policy": "sandbox allow-scripts", "X-Content-Type-Options": "nosniff"}
_UPLOAD = {
    "requestBody": {
        "required": True,
        "description": "FASTA or GenBank, compressed or not.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_TIDY_SECONDS = 60

_bundled_model = cache(choose_model)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _refuse_other_sites(local_only: bool, request: Request) -> None:
    """Any page that the user visits can send requests to a local port, by its address or by a name that it controls."""
    host = request.headers.get("host", "")
    with suppress(ValueError):
        named_here = not local_only or is_loopback(urlsplit(f"//{host}").hostname or "")
        if named_here and urlsplit(request.headers.get("origin", f"//{host}")).netloc == host:
            return
    raise HTTPException(403, "requests from other sites, and under other host names, are refused")


def _refusal(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        return JSONResponse({"error": "; ".join(f"{one['loc'][-1]}: {one['msg']}" for one in error.errors())}, 400)
    statuses = ((tasks.TooLarge, 413), (InputError, 422), (UsageError, 400), (GpuoriError, 500))
    return JSONResponse(
        {"error": readable(str(error))}, next(status for kind, status in statuses if isinstance(error, kind))
    )


def _describe(job: Job) -> dict[str, Any]:
    state = job.state  # Read first: the other fields are complete before it says so.
    files = {name: f"/api/jobs/{job.id}/files/{name}" for name in job.files} if state == "done" else {}
    result = job.result if state == "done" else None
    return {
        "id": job.id,
        "state": state,
        "progress": job.progress,
        "error": job.error,
        "result": result,
        "files": files,
    }


async def _receive(request: Request, job: Job, limits: Limits) -> None:
    size = 0
    try:
        async with asyncio.timeout(limits.upload_seconds):
            with job.upload.open("wb") as file:
                async for block in request.stream():
                    size += len(block)
                    _check_size(size, limits)
                    file.write(block)
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, f"the upload did not arrive within {limits.upload_seconds:g} s") from error
    except OSError as error:
        raise HTTPException(507, f"the server cannot store the upload: {error.strerror}") from error


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.bytes:
        raise tasks.TooLarge(f"the upload is over the limit of {limits.bytes / 1e6:g} MB")


def make_app(limits: Limits, threads: int, local_only: bool = True) -> FastAPI:
    jobs = Jobs(limits)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async def tidy() -> None:
            while True:
                await asyncio.sleep(_TIDY_SECONDS)
                await run_in_threadpool(jobs.tidy)

        tidying = asyncio.create_task(tidy())
        yield
        tidying.cancel()
        jobs.close()

    def guard(request: Request) -> None:
        _refuse_other_sites(local_only, request)

    # FastAPI's own pages of documentation load their scripts from the internet.
    app = FastAPI(
        title="gpuori",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        dependencies=[Depends(guard)],
    )
    for kind in (HTTPException, RequestValidationError, GpuoriError):
        app.add_exception_handler(kind, _refusal)

    def existing(key: str) -> Job:
        if job := jobs.find(key):
            return job
        raise HTTPException(404, "there is no such job; a finished one is kept only for a while")

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        html = render("page.html", species=SPECIES, methods=BUNDLED_METHODS, limits=limits, version=__version__)
        return HTMLResponse(html, headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/api/info")
    def info() -> dict[str, Any]:
        """The species, the methods and the limits."""
        species = {one.code: one.names[0] for one in SPECIES}
        return {"version": __version__, "species": species, "methods": BUNDLED_METHODS, "limits": asdict(limits)}

    @app.get("/api/example", response_class=PlainTextResponse)
    def example(task: tasks.Task = "scan") -> str:
        """S. cerevisiae sequence, as FASTA."""
        return tasks.example(task)

    @app.post("/api/jobs", status_code=202, openapi_extra=_UPLOAD)
    async def submit(
        request: Request,
        species: str,
        task: tasks.Task = "scan",
        method: str | None = None,
        circular: bool = False,
        name: Annotated[str, Query(min_length=1, max_length=255)] = "the upload",
    ) -> dict[str, Any]:
        """Start a job on the request's body. Ask for it by its id until its state is done or failed."""
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(415, "send the file as the request's whole body, as with curl --data-binary")
        _check_size(int(request.headers.get("content-length", 0)), limits)
        choice = find_species(species).code, None, method and method.lower(), task == "predict"
        model = await run_in_threadpool(_bundled_model, *choice)
        if not (job := await run_in_threadpool(jobs.reserve)):
            raise HTTPException(429, "the server has as many jobs as it takes; try again shortly", {"Retry-After": "2"})
        try:
            await _receive(request, job, limits)
            upload = LabelledFile(str(job.upload), name)
            size = await run_in_threadpool(tasks.check_upload, upload, limits)
        except BaseException:
            jobs.discard(job)
            raise
        if task == "scan":
            jobs.start(job, partial(tasks.run_scan, upload, job.folder, model, circular, size, threads))
        else:
            jobs.start(job, partial(tasks.run_predict, upload, job.folder, model, size[0], threads))
        return _describe(job)

    @app.get("/api/jobs/{key}")
    def status(key: str) -> JSONResponse:
        """Its state (waiting, running, done or failed) and progress; and then its result and files, or its error."""
        return JSONResponse(_describe(existing(key)))

    @app.get("/api/jobs/{key}/files/{name}")
    def download(key: str, name: str) -> FileResponse:
        """One of a finished job's files."""
        job = existing(key)
        if job.state != "done" or name not in job.files:
            raise HTTPException(404, "the job has no such file")
        kind = mimetypes.types_map[".html" if name.endswith(".html") else ".txt"]
        return FileResponse(job.folder / name, media_type=kind, headers=_FILE_HEADERS)

    return app
