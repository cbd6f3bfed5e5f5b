"""Messages and progress on standard error, and short results on standard output."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager


def say(message: str) -> None:
    print(f"gpuori: {printable(message)}", file=sys.stderr)


def show_result(text: str) -> None:
    """On standard output, with a failure to write it as a clear error."""
    from gpuori.formats.output import open_output

    with open_output("-") as stream:
        stream.write(f"{text}\n".encode())


def show_table(rows: Iterable[Iterable[object]]) -> None:
    show_result("\n".join("\t".join(map(str, row)) for row in rows))


def printable(text: str) -> str:
    """Names come from users' files, and must not steer a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(outputs: Collection[str] = ()) -> Iterator[Callable[[str, float | None], None]]:
    """Yields a function that takes a caption and the share done, or None. Shows nothing unless on a terminal, nor if
    one of the `outputs` is printed there: a bar would garble it."""
    if not sys.stderr.isatty() or ("-" in outputs and sys.stdout.isatty()):
        yield lambda caption, share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task("Starting", total=None)

        def show(caption: str, share: float | None) -> None:
            bar.update(task, description=caption, completed=share, total=None if share is None else 1)

        yield show


@contextmanager
def training_bar() -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as show:
        yield lambda done, total: show("Training", done / total)
