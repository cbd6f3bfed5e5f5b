"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

from typer import Option


class Method(StrEnum):
    locator = "locator"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


MethodOption = Annotated[Method, Option(case_sensitive=False, help="The kind of model.")]
Threads = Annotated[int | None, Option(metavar="N", help="CPU threads.  [default: every core]")]
Origins = Annotated[str, Option(metavar="BED", help="Known origins.")]
Ignore = Annotated[str | None, Option(metavar="BED", help="Intervals that are neither origin nor background.")]
Exclude = Annotated[list[str] | None, Option(metavar="NAME", help="A record to leave out, such as chrM. Repeatable.")]
Context = Annotated[int, Option(metavar="BP", help="How far from a site the features may reach.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
