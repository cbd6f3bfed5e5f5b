"""From a scan to all that its outputs show: the best calls, their known names, and their bases."""

from collections.abc import Container, Iterator, Mapping
from functools import partial
from heapq import nlargest
from typing import TYPE_CHECKING

from gpuori.errors import InputError
from gpuori.formats.bed import Call, Interval
from gpuori.formats.excerpts import cut
from gpuori.formats.genome import GenomeReader, Sequences
from gpuori.formats.intervals import Neighbourhoods, check_fit, check_shared_names, default_tolerance
from gpuori.formats.pieces import whole_records
from gpuori.formats.survey import Known, Origin, Survey
from gpuori.models.file import title_of
from gpuori.scanning.scan import Scan
from gpuori.version import __version__

if TYPE_CHECKING:
    from gpuori.formats.genbank import Entry

_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBDHV", b"TGCAAYRMKVHDB")


def survey_of(
    scan: Scan,
    genome: Sequences,
    command: str,
    top: int | None = None,
    known: tuple[str, Mapping[Interval, str]] | None = None,
    flank: int = 0,
) -> Survey:
    """Runs the scan, then reads the genome again for its letters. `known` is a file's label and its intervals."""
    calls = list(scan)
    if top is not None:
        calls = [calls[row] for row in sorted(nlargest(top, range(len(calls)), lambda row: calls[row].probability))]
    flanked = [_flanked(call, flank) for call in calls]
    parts = [
        (call.parts(call.core_start, call.core_end), call.parts(*span[1:]))
        for call, span in zip(calls, flanked, strict=True)
    ]
    lengths, texts = cut(GenomeReader(genome, letters=True), (part for core, whole in parts for part in core + whole))
    if any(call.position >= lengths.get(call.chrom, 0) for call in calls):
        raise InputError("the input changed while it was being read")
    region = scan.region
    scanned = [Interval(name, 0, length) for name, length in lengths.items()]
    scanned = [Interval(region.name, region.start, min(region.end, lengths[region.name]))] if region else scanned
    matched = None
    if known:
        calls, matched = _match(calls, *known, lengths, scanned)

    origins = []
    for call, span, both in zip(calls, flanked, parts, strict=True):
        core, letters = (b"".join(map(texts.__getitem__, some)) for some in both)
        core = core.upper()[::-1].translate(_COMPLEMENT) if call.strand == "-" else core.upper()
        origins.append(Origin(call, core.decode(), span._replace(end=span.start + len(letters)), letters))
    provenance = {"gpuori": __version__, "model": title_of(scan.model), "command": command}
    track = scan.track.finish(lengths) if scan.track else None
    entries = partial(_entries, genome, scan.circles)
    return Survey(origins, lengths, scanned, matched, track, provenance, entries)


def _flanked(call: Call, flank: int) -> Interval:
    if not call.circle:
        return Interval(call.chrom, max(call.start - flank, 0), call.end + flank)
    start = call.start - min(flank, (call.circle - (call.end - call.start)) // 2)
    return Interval(call.chrom, start, min(call.end + flank, start + call.circle))


def _match(
    calls: list[Call], label: str, names: Mapping[Interval, str], lengths: Mapping[str, int], scanned: list[Interval]
) -> tuple[list[Call], list[Known]]:
    """By the rule of `evaluate`. Known origins that were not scanned are left out, so one list serves any part."""
    present = [interval for interval in names if interval.chrom in lengths]
    check_shared_names((interval.chrom for interval in names), label, lengths, "the genome")
    check_fit(present, lengths, label)
    nearby, found_by = Neighbourhoods(present, default_tolerance(list(names))), dict[Interval, Call]()
    named = list(calls)
    for row in sorted(range(len(calls)), key=lambda row: -calls[row].probability):
        call = calls[row]
        around = [
            (interval in found_by, max(interval.start - at, at + 1 - interval.end, 0), interval)
            for at in {call.position - call.circle, call.position, call.position + call.circle}
            for interval in nearby.near(call.chrom, at)
        ]
        if around:
            named[row] = call._replace(known=names[min(around)[-1]])
            found_by.setdefault(min(around)[-1], named[row])
    # One origin across a circle's junction is two rows with one name.
    by_name = {(interval.chrom, names[interval]): call for interval, call in found_by.items() if call.circle}
    for interval in present:
        if (interval.start == 0 or interval.end == lengths[interval.chrom]) and (
            interval.chrom,
            names[interval],
        ) in by_name:
            found_by.setdefault(interval, by_name[interval.chrom, names[interval]])
    spans = {span.chrom: range(*span[1:]) for span in scanned}
    seen = (one for one in present if one in found_by or (one.start + one.end) // 2 in spans.get(one.chrom, ()))
    return named, [Known(interval, names[interval], found_by.get(interval)) for interval in seen]


def _entries(genome: Sequences, circles: Container[str]) -> Iterator["Entry"]:
    from gpuori.formats.genbank import new_entry

    reader = GenomeReader(genome, letters=True)
    for name, letters in whole_records(reader):
        yield reader.entries.get(name) or new_entry(name, letters.tobytes(), name in circles)
