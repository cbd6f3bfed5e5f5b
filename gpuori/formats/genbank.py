"""GenBank files, through Biopython: their sequences and topology in, and the same text with more features out."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from Bio.GenBank.Scanner import GenBankScanner
from Bio.Seq import Seq, UndefinedSequenceError
from Bio.SeqFeature import CompoundLocation, SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from gpuori.errors import InputError
from gpuori.formats.source import Source

MAX_GENBANK_BYTES = 512 << 20

_LOCUS = re.compile(r"LOCUS(?P<name>.{0,1000}?)\s(?P<length>[0-9]{1,11})\s+bp\b(?P<rest>.*)")
_RECORD_END = re.compile(r"^//[ \t]*$", re.MULTILINE)
_FEATURES = re.compile(r"^FEATURES.*\n((?:(?:[ \t].*)?\n)*)", re.MULTILINE)
_ORIGIN = re.compile(r"^(?:BASE COUNT|ORIGIN)", re.MULTILINE)


class Entry(NamedTuple):
    name: str
    bases: bytes
    circular: bool
    text: str  # as it was read, up to its //


class Feature(NamedTuple):
    kind: str
    parts: list[tuple[int, int]]  # 0-based and half-open, in the order of the forward strand
    strand: str
    qualifiers: dict[str, str]


def read_entries(source: Source) -> list[Entry]:
    data = source.read_all(MAX_GENBANK_BYTES, "GenBank; use FASTA")
    *texts, rest = _RECORD_END.split(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape").read())
    if rest.strip():
        raise InputError(f"{source.label}: the last GenBank record does not end in '//'; is the file cut short?")
    parsed = [
        _parse(text.lstrip("\ufeff \t\n") + "//\n", f"{source.label}, GenBank record {number}")
        for number, text in enumerate(texts, 1)
    ]
    # The accession, as in NCBI's FASTA. Plasmid editors leave it out, put a dot, or copy that of a construct's parent.
    counts = Counter(accession for _, accession in parsed)
    entries = [entry._replace(name=name) if name and counts[name] == 1 else entry for entry, name in parsed]
    for name, count in Counter(entry.name for entry in entries).items():
        if count > 1:
            raise InputError(f"{source.label}: two records are named {name!r}; names must be unique")
    return entries


def _parse(text: str, where: str) -> tuple[Entry, str]:
    """Named by its LOCUS line; and its accession, if it has one.

    Biopython reads that line by its columns, to which plasmid editors do not keep. So it is read here.
    """
    if len(re.findall(r"^LOCUS\s", text, re.MULTILINE)) != 1:
        raise InputError(f"{where}: a record has one LOCUS line, and ends in '//'")
    locus, _, body = text.partition("\n")
    if not (fields := _LOCUS.match(locus)):
        raise InputError(f"{where}: its LOCUS line is malformed; it needs a name, and then a length in bp")
    try:
        with warnings.catch_warnings(action="ignore"):  # Editors bend the format in many small ways.
            plain = f"LOCUS       .                {fields['length']:>11} bp    DNA     linear   UNK 01-JAN-1980\n"
            record = GenBankScanner().parse(io.StringIO(plain + body), do_features=False)
        bases = bytes(record.seq)
    except UndefinedSequenceError as error:
        raise InputError(f"{where}: it has no sequence under ORIGIN") from error
    except (AssertionError, IndexError, ValueError) as error:
        raise InputError(f"{where}: {' '.join(str(error).split()) or 'it is malformed'}") from error
    if int(fields["length"]) != len(bases):
        raise InputError(f"{where}: its LOCUS line says {int(fields['length']):,} bases, and it has {len(bases):,}")
    entry = Entry(
        "_".join(fields["name"].split()) or "unnamed", bases, "circular" in fields["rest"].lower().split(), text
    )
    is_accession = re.fullmatch(r"\w[\w.]*", record.id) and record.id.lower() != "unknown"
    return entry, record.id if is_accession else ""


def new_entry(name: str, bases: bytes, circular: bool) -> Entry:
    annotations: dict[str, str | int] = {"molecule_type": "DNA", "topology": "circular" if circular else "linear"}
    return Entry(name, bases, circular, _format(SeqRecord(Seq(bases), name, name, "", annotations=annotations)))


def with_features(entry: Entry, features: Iterable[Feature]) -> str:
    """The new lines are set into the entry's own text. Parsed and written again, it would lose what Biopython drops."""
    scratch = SeqRecord(Seq(None, len(entry.bases)), "x", annotations={"molecule_type": "DNA"})
    for kind, parts, strand, qualifiers in features:
        spans = [SimpleLocation(start, end, -1 if strand == "-" else 1) for start, end in parts]
        location = spans[0] if len(spans) == 1 else CompoundLocation(spans[:: -1 if strand == "-" else 1])
        scratch.features.append(
            SeqFeature(location, kind, qualifiers={key: [text] for key, text in qualifiers.items()})
        )
    added = _FEATURES.search(_format(scratch))
    if not (added and scratch.features):
        return entry.text
    if table := _FEATURES.search(entry.text):
        return entry.text[: table.end()] + added[1] + entry.text[table.end() :]
    return _ORIGIN.sub(lambda line: added[0] + line[0], entry.text, count=1)


def _format(record: SeqRecord) -> str:
    with warnings.catch_warnings(action="ignore"):  # Of names that are longer than the format once allowed.
        return str(record.format("genbank"))
