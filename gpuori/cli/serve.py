import socket
from typing import Annotated

from typer import Option

from gpuori.cli.options import Threads
from gpuori.cli.terminal import say
from gpuori.errors import SetupError, needing


def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. There is no login.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    max_mb: Annotated[int, Option(min=1, metavar="MB", help="The largest input, unpacked.")] = 50,
    jobs: Annotated[
        int, Option(min=1, max=256, metavar="N", help="How many run at once; 4 times as many may wait.")
    ] = 2,
    threads: Threads = None,
) -> None:
    """Serve a web page and a JSON API, for scans and classification."""
    from gpuori.backends import thread_count

    with needing("web", "the web server"):
        import uvicorn

        from gpuori.views.web.app import is_loopback, make_app
    from gpuori.views.web.jobs import Limits

    each = max(thread_count(threads) // jobs, 1)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SetupError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    address, port = listener.getsockname()[:2]
    app = make_app(Limits(bytes=max_mb * 10**6, running=jobs, waiting=4 * jobs), each, is_loopback(address))
    if not is_loopback(address):
        say("warning: anyone who can reach this machine can use the server")
    say(f"serving at http://{f'[{address}]' if ':' in address else address}:{port}/ until Ctrl-C")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)).run([listener])
