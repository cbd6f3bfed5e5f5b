"""A scan's outputs, through the tools that people read them with."""

import csv
import gzip
import io
import shutil
import subprocess
import sys

import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.formats.bed import read_calls
from gpuori.views.outputs import write_scan
from tests.reference import reverse_complement
from tests.samples import EXAMPLE, chromosome, fasta, plasmid

KINDS = ("bed", "gff3", "tsv", "fa", "gb", "bedgraph", "bw", "html", "bed.gz", "gff3.gz", "tsv.gz", "bedgraph.gz")
CALLS = list(gpuori.scan(EXAMPLE, species="sc"))


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("#")]


@pytest.fixture
def scan(cli, tmp_path):
    """Scans records into every format, and returns the function that gives each one's path."""

    def run(records, *options, kinds=KINDS):
        (tmp_path / "in.fa").write_bytes(fasta(records))
        outputs = [word for kind in kinds for word in ("-o", tmp_path / f"out.{kind}")]
        status, out, run.err = cli("scan", tmp_path / "in.fa", "--species", "sc", *outputs, *options)
        assert (status, out) == (0, b""), run.err
        return lambda kind: tmp_path / f"out.{kind}"

    return run


def soft_masked():
    """Two records, not in the order of their names, with lower case and an ambiguous base inside a call."""
    bases, at = chromosome(), CALLS[0].start + 5
    bases = bases[:at] + "R" + bases[at + 1 : at + 90].lower() + bases[at + 90 :]
    return {"z;1=%": bases[:150_000], "a": bases[150_000:]}


def test_every_format_has_the_calls_of_a_plain_scan(cli, scan, tmp_path):
    out = scan(soft_masked())
    assert out("bed").read_bytes() == cli("scan", tmp_path / "in.fa", "--species", "sc").out
    calls = list(gpuori.scan(soft_masked(), species="sc"))
    cores = [soft_masked()[call.chrom][call.core_start : call.core_end].upper() for call in calls]
    assert [(*row[:4], float(row[4]), *row[5:]) for row in rows(out("tsv"))] == [
        (
            call.chrom,
            str(call.start),
            str(call.end),
            call.name,
            call.probability,
            call.strand,
            str(call.position),
            motif,
        )
        for call, core in zip(calls, cores, strict=True)
        for motif in [reverse_complement(core) if call.strand == "-" else core]
    ]
    features = rows(out("gff3"))
    assert [(int(row[3]) - 1, int(row[4]), row[6]) for row in features if row[2] == "origin_of_replication"] == [
        (call.start, call.end, call.strand) for call in calls
    ]
    assert [(int(row[3]) - 1, int(row[4])) for row in features if "Parent=" in row[8]] == [
        (call.core_start, call.core_end) for call in calls if call.strand != "."
    ]
    assert f"#!gpuori {gpuori.__version__}\n#!model sc, locator\n#!command gpuori scan " in out("gff3").read_text()


@pytest.mark.parametrize("flank", [0, 700, 200_000])
def test_fasta_is_what_bedtools_cuts(scan, tmp_path, flank):
    out = scan(soft_masked(), "--flank", flank, kinds=("bed", "fa"))
    (tmp_path / "sizes").write_text("".join(f"{name}\t{len(bases)}\n" for name, bases in soft_masked().items()))
    (tmp_path / "wide.bed").write_text(
        tool("bedtools", "slop", "-i", out("bed"), "-g", tmp_path / "sizes", "-b", flank)
    )
    cut = tool("bedtools", "getfasta", "-name", "-fi", tmp_path / "in.fa", "-bed", tmp_path / "wide.bed")
    assert out("fa").read_text() == cut
    assert "R" in cut


@pytest.mark.parametrize("case", ["genome", "crowded", "circle", "no calls", "no sites"])
def test_outside_readers_take_each_output(scan, case):
    records = {
        "circle": {"p": plasmid()},
        "no calls": {"a": chromosome()[10_000:13_000]},
        "no sites": {"a": "", "b": "N" * 99},
    }
    records = records.get(case) or {"b": chromosome()[:150_000], "a": chromosome()[150_000:]}
    out = scan(records, *{"crowded": ["--min-score", 0, "--min-distance", 30], "circle": ["--circular"]}.get(case, []))
    assert bool(rows(out("bed"))) != case.startswith("no")
    assert "input is valid GFF3" in tool("gt", "gff3validator", "-typecheck", "so", out("gff3"))
    for kind, preset in (("bed", "bed"), ("tsv", "bed"), ("bedgraph", "bed"), ("gff3", "gff")):
        assert gzip.decompress(out(f"{kind}.gz").read_bytes()) == out(kind).read_bytes()
        tool("tabix", "-p", preset, out(f"{kind}.gz"))
        assert [line.split("\t") for line in tool("tabix", out(f"{kind}.gz"), *records).splitlines()] == rows(out(kind))
        if case != "circle" or kind != "gff3":
            assert len(tool("bedtools", "sort", "-i", out(kind)).splitlines()) == len(rows(out(kind)))
    with pytest.importorskip("pyBigWig").open(str(out("bw"))) as track:
        found = [(name, *row) for name in records if name in track.chroms() for row in track.intervals(name) or ()]
    if case != "no sites":
        assert [row[:3] for row in found] == [(row[0], int(row[1]), int(row[2])) for row in rows(out("bedgraph"))]
        assert [row[3] for row in found] == pytest.approx([float(row[3]) for row in rows(out("bedgraph"))], rel=1e-3)
    assert all(value == 0 for *_, value in found) == (case == "no sites")


def test_odd_names_stay_text(scan):
    names = ["<script>", "=1+1", "../x", 'a"b;c=%41,d']
    out = scan(dict.fromkeys(names, chromosome()[CALLS[0].start - 2000 : CALLS[0].end + 2000]))
    assert [row[0] for row in rows(out("bed"))] == names
    table = list(csv.reader(out("tsv").read_text().splitlines(), delimiter="\t"))[1:]
    assert [row[0] for row in table] == ["<script>", "'=1+1", "../x", names[3]]
    assert "input is valid GFF3" in tool("gt", "gff3validator", out("gff3"))
    assert out("html").read_text().count("<script>") == 1


@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize("batch_size", [7000, 1 << 20])
def test_a_track_holds_the_best_site_of_each_bin(circular, batch_size):
    bases, stream, backend = chromosome()[160_000:190_011], io.BytesIO(), CpuBackend(2)
    model, backend.batch_size = gpuori.scan(EXAMPLE, species="sc").model, batch_size
    write_scan({"a": bases}, [("bedgraph", stream)], model=model, backend=backend, circular=circular, bin_size=200)
    everything = gpuori.scan({"a": bases}, model=model, min_score=0, min_distance=1, circular=circular)
    expected = {}
    for call in everything:
        expected[call.position // 200 * 200] = max(call.probability, expected.get(call.position // 200 * 200, 0))
    found = [line.split("\t") for line in stream.getvalue().decode().splitlines()]
    assert [(int(row[1]), int(row[2])) for row in found] == [(at, min(at + 200, len(bases))) for at in sorted(expected)]
    assert [float(row[3]) for row in found] == pytest.approx([expected[at] for at in sorted(expected)], rel=1e-3)


def test_a_region_keeps_the_records_coordinates(scan):
    whole = {kind: rows(scan({"a": chromosome()}, kinds=[kind])(kind)) for kind in ("bedgraph", "tsv")}
    out = scan({"a": chromosome()}, "--region", "a:100001-200000")
    assert rows(out("bedgraph")) == [row for row in whole["bedgraph"] if 100_000 <= int(row[1]) < 200_000]
    assert rows(out("tsv")) == [row for row in whole["tsv"] if 100_000 <= int(row[6]) < 200_000] != []


def test_top_keeps_the_best_in_their_order(scan):
    out = scan({"chrVI": chromosome()}, "--top", 5)
    least = sorted(call.probability for call in CALLS)[-5]
    best = [call.name for call in CALLS if call.probability >= least]
    assert [row[3] for row in rows(out("bed"))] == [row[3] for row in rows(out("tsv"))] == best
    assert f"the best 5 of {len(CALLS)} calls" in scan.err


def test_known_origins_name_the_calls_in_every_format(scan, tmp_path):
    first, second = (call.position for call in CALLS[1:3])
    (tmp_path / "known.bed").write_text(
        f"chrVI\t{first - 100}\t{first + 100}\t=ARS one;\nchrVI {second + 200} {second + 300}\n"
        "chrVI\t3000\t3200\tmissed\nchrX\t1\t100\telsewhere\n"
    )
    out, place = (
        scan({"chrVI": chromosome()}, "--known", tmp_path / "known.bed"),
        f"chrVI:{second + 201}-{second + 300}",
    )
    assert [row[3] for row in rows(out("bed"))[:4]] == [CALLS[0].name, "=ARS one;", place, CALLS[3].name]
    spellings = {
        "tsv": "\t'=ARS one;\t",
        "gff3": "Name=%3DARS one%3B;",
        "fa": ">=ARS one;::",
        "gb": '/label="=ARS one;"',
    }
    assert all(text in out(kind).read_text() for kind, text in spellings.items())
    assert f"of 3 known origins, 2 were found; new calls: {len(CALLS) - 2}; known origins outside" in scan.err


def test_a_call_across_a_junction_is_one_piece_and_one_call(scan, tmp_path):
    (tmp_path / "known.bed").write_text("p\t2900\t3000\tARS\np\t0\t50\tARS\n")
    out = scan({"p": plasmid()}, "--circular", "--flank", 10, "--known", tmp_path / "known.bed")
    (call,) = gpuori.scan({"p": plasmid()}, species="sc", circular=True)
    assert [row[3] for row in rows(out("bed"))] == ["ARS", "ARS"]
    assert len(read_calls(out("bed"))) == 1
    assert "of 2 known origins, 2 were found" in scan.err
    assert out("fa").read_text().splitlines()[1:] == [(3 * plasmid())[2990 + call.start : 3010 + call.end]]


def test_standard_input_gives_every_format(scan, tmp_path):
    out = scan(soft_masked(), kinds=["fa"])
    command = ["-m", "gpuori", "scan", "-", "--species", "sc", "-o", "-", "-o", tmp_path / "piped.FA"]
    done = subprocess.run([sys.executable, *command], input=fasta(soft_masked()), capture_output=True, check=True)
    assert (tmp_path / "piped.FA").read_bytes() == out("fa").read_bytes()
    assert len(done.stdout.splitlines()) == out("fa").read_text().count(">")


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        (["-o", "a.bed"], 1, "named twice"),
        (["-o", "a.pdf"], 2, "the formats are .bed, .gff3"),
        (["-o", "a.bw.gz"], 2, "compressed already"),
        (["-o", "none/a.tsv"], 1, "no folder"),
        (["-o", "/dev/full"], 1, "No space"),
        (["--flank", 5], 2, "for FASTA output"),
        (["--top", 0], 2, "at least 1"),
        (["-o", "a.bw", "--bin", 0], 2, "bins must be"),
        (["--known", "other.bed"], 1, "no sequence name is shared: other.bed has 'VI'; the genome has 'chrVI'"),
        (["--known", "long.bed"], 1, "another assembly"),
        (["--known", "other.bed", "-o", "other.bed"], 1, "also an input"),
    ],
)
def test_a_failure_leaves_every_earlier_file(cli, tmp_path, monkeypatch, options, status, complaint):
    monkeypatch.chdir(tmp_path)
    before = {"a.bed": "earlier", "other.bed": "VI\t1\t9\n", "long.bed": "chrVI\t1\t999999\n"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    outcome = cli("scan", EXAMPLE, "--species", "sc", *options, "-o", "a.bed")
    assert outcome.status == status
    assert complaint in outcome.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before
