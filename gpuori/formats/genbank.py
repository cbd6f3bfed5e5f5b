"""GenBank files, through Biopython: their sequences and topology in, and the same text with more features out."""

import io
import re
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from Bio.GenBank.Scanner import GenBankScanner
from Bio.Seq import Seq, UndefinedSequenceError
from Bio.SeqFeature import CompoundLocation, SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from gpuori.errors import InputError
from gpuori.formats.source import Source

MAX_GENBANK_BYTES = 512 << 20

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
    entries: dict[str, Entry] = {}
    for number, text in enumerate(texts, 1):
        entry = _parse(text.lstrip("\ufeff \t\n") + "//\n", f"{source.label}, GenBank record {number}")
        if entries.setdefault(entry.name, entry) is not entry:
            raise InputError(f"{source.label}: two records are named {entry.name!r}; names must be unique")
    return list(entries.values())


def _parse(text: str, where: str) -> Entry:
    if len(re.findall(r"^LOCUS ", text, re.MULTILINE)) != 1:
        raise InputError(f"{where}: a record has one LOCUS line, and ends in '//'")
    try:
        # Plasmid editors bend the format in many small ways, each with its warning.
        with warnings.catch_warnings(action="ignore"):
            record = GenBankScanner().parse(io.StringIO(text), do_features=False)
        bases = bytes(record.seq)
    except UndefinedSequenceError as error:
        raise InputError(f"{where}: it has no sequence under ORIGIN") from error
    except (AssertionError, IndexError, ValueError) as error:
        raise InputError(f"{where}: {' '.join(str(error).split()) or 'it is malformed'}") from error
    # Biopython reads these two by their columns, and passes over a LOCUS line that is spaced otherwise.
    locus = text.partition("\n")[0].lower()
    circular, declared = "circular" in locus.split()[2:], re.search(r"\s(\d{1,12})\s+bp\b", locus)
    if declared and int(declared[1]) != len(bases):
        raise InputError(f"{where}: its LOCUS line says {int(declared[1]):,} bases, and it has {len(bases):,}")
    # The accession, as in NCBI's FASTA. Plasmid editors leave it out, or put a dot.
    names = (name for name in (record.id, record.name) if re.search(r"\w", name) and "unknown" not in name.lower())
    return Entry("_".join(next(names, "unnamed").split()), bases, circular, text)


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
