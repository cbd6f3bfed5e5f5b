"""One scan into any number of files, each in the format that its name says."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from gpuori.api.models import choose_model
from gpuori.api.scanning import start_scan
from gpuori.api.survey import survey_of
from gpuori.defaults import TRACK_BIN
from gpuori.errors import UsageError
from gpuori.formats import calls, track
from gpuori.formats.bed import Call, read_names, write_calls
from gpuori.formats.endings import FASTA, FOREIGN, GENBANK, ending_of
from gpuori.formats.genome import Sequences, rereadable
from gpuori.formats.output import open_outputs
from gpuori.formats.source import PathLike, label_of
from gpuori.formats.survey import Survey
from gpuori.models.windowed import WindowModel
from gpuori.scanning.scan import Scan
from gpuori.scanning.track import TrackBuilder

MAX_FLANK = 1_000_000
TRACKS = ("bedgraph", "bigwig")
_EXTENSIONS = {
    "gff3": ("gff3", "gff"),
    "tsv": ("tsv",),
    "fasta": FASTA,
    "genbank": GENBANK,
    "bedgraph": ("bedgraph", "bg", "bdg"),
    "bigwig": ("bw", "bigwig"),
    "html": ("html", "htm"),
}
_WRITERS: dict[str, Callable[[Survey, BinaryIO], None]] = {
    "gff3": calls.write_gff3,
    "tsv": calls.write_tsv,
    "fasta": calls.write_fasta,
    "genbank": calls.write_genbank,
}


@dataclass(frozen=True)
class Written:
    scan: Scan
    calls: int
    min_score: float  # Higher than the scan's, where only the best calls were kept.
    kept: list[Call] = field(default_factory=list)  # Empty where BED alone was written, as it went.
    notes: list[str] = field(default_factory=list)


def format_of(path: PathLike) -> str:
    """BED, unless the extension is another format's."""
    ending, packing = ending_of(path)
    kind = next((kind for kind, names in _EXTENSIONS.items() if ending in names), "bed")
    if ending in FOREIGN:
        raise UsageError(f"{path}: the formats are .bed, {', '.join(f'.{names[0]}' for names in _EXTENSIONS.values())}")
    if kind == "bigwig" and packing:
        raise UsageError(f"{path}: bigWig is compressed already, and no reader takes it as .{packing}")
    return kind


def scan_to_files(genome: Sequences, outputs: PathLike | Iterable[PathLike], **options: Any) -> Written:
    """Scan once, and write each output in the format of its extension. None appears unless all are complete.

    The formats are .bed, .gff3, .tsv, .fa, .gb, .bedgraph, .bw and .html. Beside the options of `scan`, it takes:

        top: keep only so many of the calls, the best.
        known: a BED file of known origins. A call that falls on one takes its name.
        flank: bases to add on each side of a call, in FASTA.
        bin_size: of a score track, in bp. Default: 50, or a window method's step.
        command: what GFF3 and the report give as the command.
    """
    paths = [outputs] if isinstance(outputs, str | os.PathLike) else list(outputs)
    kinds = [*map(format_of, paths)]
    given = (genome, options.get("model"), options.get("known"))
    inputs = [path for path in given if isinstance(path, str | os.PathLike)]
    with open_outputs(paths, inputs) as streams:
        return write_scan(genome, [*zip(kinds, streams, strict=True)], **options)


def write_scan(
    genome: Sequences,
    sinks: Sequence[tuple[str, BinaryIO]],
    *,
    top: int | None = None,
    known: PathLike | None = None,
    flank: int = 0,
    bin_size: int | None = None,
    command: str = "gpuori.scan_to_files",
    **options: Any,
) -> Written:
    kinds = [kind for kind, _ in sinks]
    if top is not None and top < 1:
        raise UsageError(f"the number of calls to keep must be at least 1, not {top}")
    if not 0 <= flank <= MAX_FLANK:
        raise UsageError(f"the flank must be from 0 to {MAX_FLANK:,} bp, not {flank}")
    if flank and "fasta" not in kinds:
        raise UsageError("a flank is for FASTA output; name one, such as calls.fa")
    if kinds == ["bed"] and top is None and known is None:
        with closing(start_scan(genome, **options)) as scan:
            write_calls(scan, sinks[0][1])
        return Written(scan, scan.calls, scan.min_score)

    names = None if known is None else (label_of(known), read_names(known))
    model = choose_model(*(options.pop(key, None) for key in ("species", "model", "method")))
    if bin_size is None:
        bin_size = (options.get("step") or model.step) if isinstance(model, WindowModel) else TRACK_BIN
    builder = TrackBuilder(bin_size) if set(kinds) & set(TRACKS) else None
    with ExitStack() as stack:
        source = stack.enter_context(rereadable(genome))
        scan = stack.enter_context(closing(start_scan(source, model=model, track=builder, **options)))
        survey = survey_of(scan, source, command, top, names, flank)
        kept = [origin.call for origin in survey.origins]
        least = min(call.probability for call in kept) if len(kept) < scan.calls else scan.min_score
        written = Written(scan, len(kept), least, kept)
        for kind, stream in sinks:
            _write(kind, survey, written, "sequences" if isinstance(genome, Mapping) else label_of(genome), stream)
    if names and survey.known is not None:
        found, new = sum(bool(one.found_by) for one in survey.known), sum(not call.known for call in kept)
        unscanned = len(names[1]) - len(survey.known)
        written.notes.append(
            f"of {len(survey.known):,} known origins, {found:,} were found; new calls: {new:,}"
            + (f"; known origins outside what was scanned: {unscanned:,}" if unscanned else "")
        )
    return written


def _write(kind: str, survey: Survey, written: Written, source: str, stream: BinaryIO) -> None:
    if kind == "bed":
        write_calls(written.kept, stream)
    elif kind == "html":
        from gpuori.views.report import write_report

        write_report(survey, written.scan, written.min_score, os.path.basename(source), stream)
    elif survey.track and kind in TRACKS:
        (track.write_bigwig if kind == "bigwig" else track.write_bedgraph)(survey.track, stream)
    else:
        _WRITERS[kind](survey, stream)
