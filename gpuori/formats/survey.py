"""A finished scan with all that its outputs show."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gpuori.formats.bed import Call, Interval
from gpuori.formats.track import Track

if TYPE_CHECKING:
    from gpuori.formats.genbank import Entry


class Origin(NamedTuple):
    call: Call
    motif: str  # the bases of its core, on its strand
    flanked: Interval  # On a circle this may run over the junction, as the call may.
    letters: bytes  # of `flanked`, as the input spells them


class Known(NamedTuple):
    interval: Interval
    name: str
    found_by: Call | None


@dataclass(frozen=True, eq=False)
class Survey:
    origins: list[Origin]
    lengths: Mapping[str, int]  # of every record, in order
    scanned: list[Interval]  # every record, or the region
    known: list[Known] | None
    track: Track | None
    provenance: dict[str, str]  # version, model and command
    entries: Callable[[], Iterable["Entry"]]  # The genome as GenBank, read when it is asked for.
