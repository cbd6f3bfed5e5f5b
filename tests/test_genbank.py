import gzip
import io
import re

import pytest
from Bio import SeqIO

import gpuori
from tests.reference import reverse_complement
from tests.samples import chromosome, fasta, genbank, plasmid

FEATURES = (
    "     CDS             complement(join(2990..3000,1..49))\n"
    '                     /label="µ gene"\n'
    '                     /note="one ""quoted"" word"\n'
    "     odd_feature     7^8\n"
    "                     /ApEinfo_fwdcolor=#ff0000\n"
)
PLASMID = genbank("pTest", plasmid(), features=FEATURES)
PIECE = genbank("piece", plasmid(), "linear")
SAVED = {
    "plain": PLASMID.encode(),
    "gzip": gzip.compress(PLASMID.encode()),
    "Windows": b"\xef\xbb\xbf" + PLASMID.replace("\n", "\r\n").encode(),
    "CR": PLASMID.replace("\n", "\r").encode(),
    "Latin-1": PLASMID.encode("latin-1"),
    "blank lines": f"\n\n{PLASMID}\n\n".encode(),
    "no final newline": PLASMID.rstrip().encode(),
    **{
        f"LOCUS {number}": re.sub(r"LOCUS.*", line, PLASMID).encode()
        for number, line in enumerate(
            [
                "LOCUS       pTest                   3000 bp ds-DNA     circular     01-JAN-2020",
                "LOCUS       pTest 3000 bp DNA circular SYN 01-JAN-2020",
                "LOCUS       pTest        3000 bp    DNA   circular  01-JAN-2020",
                "LOCUS       pTest\t3000 bp\tDNA\tCircular\tUNA 1-Jan-2020",
            ]
        )
    },
}


@pytest.fixture
def run(cli, tmp_path):
    def scan(data, *options):
        (tmp_path / "input").write_bytes(data.encode() if isinstance(data, str) else data)
        return cli("scan", tmp_path / "input", "--species", "sc", *options)

    return scan


@pytest.mark.parametrize("form", SAVED)
def test_a_plasmid_is_a_circle_however_it_was_saved(run, form):
    circle, line = (run(fasta({"pTest": plasmid()}), *options).out for options in (["--circular"], []))
    assert run(SAVED[form]).out == circle != line


def test_each_record_has_its_own_topology_in_a_region_too(run):
    expected = run(fasta({"piece": plasmid(), "pTest": plasmid()}), "--circular-record", "pTest").out
    assert run(PIECE + PLASMID).out == expected
    assert run(PIECE + PLASMID, "--region", "pTest:2900-3000").out == run(PLASMID).out


def test_an_accession_names_the_record(run):
    named = PLASMID.replace("ACCESSION   .\nVERSION     .", "ACCESSION   AB123\nVERSION     AB123.2")
    assert run(named).out.startswith(b"AB123.2\t")


def test_locus_names_serve_where_accessions_do_not_tell_records_apart(run):
    parents = (
        genbank(name, plasmid()).replace("ACCESSION   .", "ACCESSION   AB123")
        for name in ("Exported File", "unknown_2")
    )
    assert {line.split()[0] for line in run("".join(parents)).out.splitlines()} == {b"Exported_File", b"unknown_2"}


def test_the_output_is_the_input_with_origins_added(run, tmp_path):
    assert run(PIECE + PLASMID, "-o", tmp_path / "out.gb").status == 0
    text = (tmp_path / "out.gb").read_text()
    assert re.sub(r"     rep_origin .*\n(?: {21}.*\n)+", "", text) == PIECE + PLASMID
    (call,) = gpuori.scan({"pTest": plasmid()}, species="sc", circular=True)
    record = list(SeqIO.parse(io.StringIO(text), "genbank"))[1]
    (origin,) = (feature for feature in record.features if feature.type == "rep_origin")
    bases = origin.extract(record.seq)
    assert (bases.reverse_complement() if call.strand == "-" else bases) == (2 * plasmid())[call.start : call.end]
    assert origin.qualifiers["label"] == [call.name]


@pytest.mark.parametrize("strand", ["+", "-"])
def test_fasta_in_and_genbank_out(run, tmp_path, strand):
    records = {"a_name_of_more_than_sixteen_letters": chromosome()[:40_000], "p": plasmid(), "none": "ACGT"}
    records["p"] = reverse_complement(records["p"]) if strand == "-" else records["p"]
    expected = run(fasta(records), "--circular-record", "p", "-o", tmp_path / "out.gb", "-o", "-").out
    assert run((tmp_path / "out.gb").read_bytes()).out == expected
    assert {one.id: str(one.seq) for one in SeqIO.parse(tmp_path / "out.gb", "genbank")} == records


def test_a_record_with_no_feature_table_gets_one(run, tmp_path):
    run(re.sub(r"FEATURES.*\n", "", genbank("p", plasmid())), "-o", tmp_path / "out.gb")
    assert [feature.type for feature in SeqIO.read(tmp_path / "out.gb", "genbank").features] == ["rep_origin"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (PLASMID[:2000], "cut short"),
        (PLASMID.replace("//\n", "") + PIECE, "one LOCUS line"),
        ("LOCUS x\n//\n", "malformed"),
        (PLASMID + PLASMID, "two records are named 'pTest'"),
        (PLASMID[: PLASMID.index("ORIGIN")] + "CONTIG      join(AB123.1:1..3000)\n//\n", "no sequence"),
        (genbank("p", "MKVLEEQ" * 20), "is not a base"),
        (re.sub(r" +121 .*\n", "", PLASMID), "LOCUS line says 3,000 bases, and it has 2,940"),
    ],
    ids=["truncated", "unended", "bare", "twice", "no sequence", "protein", "line lost"],
)
def test_bad_files(run, text, complaint):
    status, out, err = run(text)
    assert (status, out) == (1, b"")
    assert complaint in err
