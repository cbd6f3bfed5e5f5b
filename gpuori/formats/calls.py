"""A survey's calls as TSV, FASTA, GFF3 and GenBank."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import BinaryIO
from urllib.parse import quote

from gpuori.formats.survey import Origin, Survey
from gpuori.formats.tables import text_cell, text_line

TSV_COLUMNS = ("#chrom", "start", "end", "name", "probability", "strand", "summit", "motif")
_MOTIF_TYPE = "ARS_consensus_sequence"  # The only part of an origin that the Sequence Ontology has.

# What GFF3 allows unescaped: in its first column, and in an attribute's value.
_SEQID_SAFE, _VALUE_SAFE = ".:^*$@!+_?-|", " .:^*$@!+_?-|()[]/'\"#<>"


def _by_record(survey: Survey) -> Iterator[tuple[str, list[Origin]]]:
    return ((name, list(origins)) for name, origins in groupby(survey.origins, lambda origin: origin.call.chrom))


def write_tsv(survey: Survey, stream: BinaryIO) -> None:
    """Its rows are the BED file's, so `tabix -p bed` indexes it."""
    stream.write(text_line(*TSV_COLUMNS))
    for name, origins in _by_record(survey):
        rows = (
            (*span[1:], text_cell(call.name), call.probability, call.strand, call.position, motif)
            for call, motif, _, _ in origins
            for span in call.parts(call.start, call.end)
        )
        stream.write(b"".join(text_line(name, *row) for row in sorted(rows)))


def write_fasta(survey: Survey, stream: BinaryIO) -> None:
    """As `bedtools getfasta -name` writes it. A call across a circle's junction is one piece, as it would be cloned."""
    for call, _, (chrom, start, end), letters in survey.origins:
        turn = call.circle if start < 0 else 0
        header = f">{call.name}::{chrom}:{start + turn}-{end + turn}\n"
        stream.write(header.encode(errors="surrogateescape") + letters + b"\n")


def _escape(text: str, safe: str = _VALUE_SAFE) -> str:
    return quote(text, safe, errors="surrogateescape").replace("~", "%7E")


def write_gff3(survey: Survey, stream: BinaryIO) -> None:
    records = dict(_by_record(survey))
    lines = [
        "##gff-version 3",
        *(f"#!{key} {_escape(text, _VALUE_SAFE + '=,;')}" for key, text in survey.provenance.items()),
    ]
    lines += [f"##sequence-region {_escape(name, _SEQID_SAFE)} 1 {survey.lengths[name]}" for name in records]
    for name, origins in records.items():
        seqid, circle = _escape(name, _SEQID_SAFE), origins[0].call.circle
        rows = [(0, circle, "region", ".", ".", f"ID={_escape(name)};Is_circular=true")] if circle else []
        for call, motif, _, _ in origins:
            # Across a junction, GFF3 counts on past the circle's length.
            turn, identity = circle if call.start < 0 else 0, _escape(call.coordinate_name)
            about = f"ID={identity};Name={_escape(call.name)};summit={call.position + turn + 1}"
            score = f"{call.probability:.4g}"
            rows.append((call.start + turn, call.end + turn, "origin_of_replication", score, call.strand, about))
            if call.strand != ".":
                about = f"ID={identity}.motif;Parent={identity};sequence={motif}"
                rows.append((call.core_start + turn, call.core_end + turn, _MOTIF_TYPE, ".", call.strand, about))
        lines += [
            f"{seqid}\tgpuori\t{kind}\t{start + 1}\t{end}\t{score}\t{strand}\t.\t{about}"
            for start, end, kind, score, strand, about in sorted(rows, key=lambda row: row[0])
        ]
    stream.write("".join(f"{line}\n" for line in lines).encode())


def write_genbank(survey: Survey, stream: BinaryIO) -> None:
    from gpuori.formats.genbank import Feature, with_features

    features = defaultdict(list)
    for call, motif, _, _ in survey.origins:
        note = f"predicted with probability {call.probability:.3f} by model {survey.provenance['model']}"
        if call.strand != ".":
            note += f"; motif {motif} centred at {call.position + 1}"
        about = {
            "label": call.name,
            "note": note,
            "inference": f"ab initio prediction:gpuori:{survey.provenance['gpuori']}",
        }
        spans = [(start, end) for _, start, end in call.parts(call.start, call.end)]
        features[call.chrom].append(Feature("rep_origin", spans, call.strand, about))
    for entry in survey.entries():
        stream.write(with_features(entry, features[entry.name]).encode(errors="surrogateescape"))
