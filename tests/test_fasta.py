"""FASTA as people really save it gives the clean file's calls, or an error that names the cause."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import struct
import threading
import zlib

import numpy as np
import pytest
from xopen import xopen

import gpuori
from gpuori.formats.fasta import FastaReader
from gpuori.formats.source import open_source
from tests.samples import chromosome, fasta

RECORDS = {"left": chromosome()[:130_000], "right": chromosome()[130_000:]}
CLEAN = fasta(RECORDS)
REGION = "right:30,001-100,000"


def zstd(data):
    packed = io.BytesIO()
    with xopen(packed, "wb", format="zst", threads=0) as stream:
        stream.write(data)
    return packed.getvalue()


def bgzip(data):
    def block(part):
        body = zlib.compress(part, wbits=-15)
        header = bytes.fromhex("1f8b08040000000000ff060042430200") + struct.pack("<H", len(body) + 25)
        return header + body + struct.pack("<II", zlib.crc32(part), len(part))

    return b"".join(block(data[start : start + 60_000]) for start in range(0, len(data), 60_000)) + block(b"")


def on_bases(change):
    return lambda data: b"\n".join(line if line.startswith(b">") else change(line) for line in data.split(b"\n"))


def on_headers(template):
    return lambda data: re.sub(rb">(\w+)", template, data)


ARCHIVES = {"gzip": gzip.compress, "bgzip": bgzip, "bz2": bz2.compress, "xz": lzma.compress, "zstd": zstd}
SAME = ARCHIVES | {
    "clean": lambda data: data,
    "joined gzip members": lambda data: gzip.compress(data[:1001]) + gzip.compress(data[1001:]),
    "narrow lines": lambda _: fasta(RECORDS, width=7),
    "lines of 64": lambda _: fasta(RECORDS, width=64),
    "one line a record": lambda _: fasta(RECORDS, width=10**9),
    "ragged lines": lambda data: data.replace(b"GATC", b"GA\nTC"),
    "spaces between bases": on_bases(lambda line: re.sub(rb"(.{10})", rb"\1 ", line)),
    "blank lines": lambda data: b"\n \n" + data.replace(b"AA\n", b"AA\n\n").replace(b"left\n", b"left\n\n") + b"\n\n",
    "no final newline": bytes.rstrip,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "mixed line ends": lambda data: data.replace(b"A\n", b"A\r\n").replace(b"C\n", b"C\r"),
    "blanks at line ends": lambda data: data.replace(b"\n", b" \t\n"),
    "indented": lambda data: data.replace(b"\n", b"\n  "),
    "byte-order mark": lambda data: codecs.BOM_UTF8 + data,
    "joined files with byte-order marks": lambda data: data.replace(b">", codecs.BOM_UTF8 + b">"),
    "lower case": on_bases(bytes.lower),
    "soft masking": on_bases(lambda line: line[:25] + line[25:].lower()),
    "RNA": on_bases(lambda line: line[:25].replace(b"T", b"U") + line[25:].replace(b"T", b"u")),
    "description": on_headers(rb">\1 5'>3' gi|1|x ACGT caf" + b"\xe9"),
    "description after a tab": on_headers(rb">\1\tchromosome"),
    "description after a no-break space": on_headers(">\\1\u00a0chromosome".encode()),
    "very long description": on_headers(rb">\1 " + b"word " * 500_000),
    "space after >": on_headers(rb"> \1"),
}


@pytest.fixture
def scan(cli, tmp_path):
    def run(data, *options, name="genome.fa"):
        (tmp_path / name).write_bytes(data)
        return cli("scan", tmp_path / name, "--species", "sc", *options)

    return run


@pytest.mark.parametrize("options", [(), ("--region", REGION)], ids=["whole", "region"])
@pytest.mark.parametrize("variant", SAME)
def test_same_calls(scan, variant, options):
    expected = scan(CLEAN, *options, name="clean.fa").out
    assert expected.count(b"\n") >= 2
    assert scan(SAME[variant](CLEAN), *options)[:2] == (0, expected)


@pytest.mark.parametrize("name", ["genome", "genome.fa.gz", "genome.bz2", "genome.zip"])
@pytest.mark.parametrize("variant", ["clean", "xz"])
def test_the_files_name_does_not_matter(scan, variant, name):
    assert scan(SAME[variant](CLEAN), "--region", REGION, name=name).out == scan(CLEAN, "--region", REGION).out


@pytest.mark.parametrize("variant", ["clean", "gzip"])
@pytest.mark.parametrize("options", [(), ("--region", REGION)], ids=["whole", "region"])
def test_a_pipe(scan, cli, tmp_path, variant, options):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[SAME[variant](CLEAN)], daemon=True).start()
    assert cli("scan", pipe, "--species", "sc", *options).out == scan(CLEAN, *options).out


@pytest.mark.parametrize("piece_size", [1, 2, 3, 7, 64, 65, 200])
def test_where_reads_are_cut_does_not_matter(tmp_path, piece_size):
    path = tmp_path / "cut.fa"
    path.write_bytes(codecs.BOM_UTF8 + b"\r\n>  one two\r\n" + b"ACgu" * 40 + b"\r\nR N\r>2\n>three\t>\nT\r\n>4")
    with open_source(path) as source:
        reader = FastaReader(source, piece_size)
        pieces = list(reader)
    assert [name for piece in pieces for name in piece.names] == ["one", "2", "three", "4"]
    assert np.concatenate([piece.codes for piece in pieces]).tolist() == [4, *[0, 1, 2, 3] * 40, 4, 4, 4, 4, 3, 4]


def test_every_byte_is_a_base_a_blank_or_an_error(tmp_path):
    path = tmp_path / "byte.fa"
    decoded = {}
    for byte in range(256):
        path.write_bytes(b">a\n" + b"C" * 30 + bytes([byte]) + b"C" * 99)
        try:
            with open_source(path) as source:
                decoded[chr(byte)] = np.concatenate([piece.codes for piece in FastaReader(source)])[31:-99].tolist()
        except gpuori.InputError:
            continue
    expected = {"A": [0], "C": [1], "G": [2], "T": [3], "U": [3]} | {letter: [4] for letter in "NRYSWKMBDHVX"}
    expected |= {letter.lower(): codes for letter, codes in expected.items()} | {blank: [] for blank in " \t\r\n"}
    assert decoded == expected


def test_gaps_keep_coordinates_and_get_no_call():
    bases = RECORDS["right"]
    gapped = bases[:50_000] + "N" * 20_000 + "WRYSKM" * 1000 + bases[76_000:]
    plain, calls = (list(gpuori.scan({"a": one}, species="sc", min_score=0)) for one in (bases, gapped))
    assert not [call for call in calls if 50_000 <= call.position < 76_000]
    assert [call for call in calls if call.start > 80_000] == [call for call in plain if call.start > 80_000] != []


def test_short_records_are_counted_once(scan):
    status, out, err = scan(b">empty\n>short\nACGT\n" + CLEAN + b">last\n")
    assert (status, out) == (0, scan(CLEAN).out)
    assert err.count("\n") == 1
    assert "5 records (3 skipped: empty or too short to score)" in err


def test_a_call_near_an_end_is_clamped():
    best = max(gpuori.scan(RECORDS, species="sc"), key=lambda call: call.probability)
    fragment = RECORDS[best.chrom][best.position - 60 : best.position + 60]
    (call,) = gpuori.scan({"a": fragment}, species="sc", min_score=0)
    assert (call.start, call.position, call.end) == (0, 60, 120)


@pytest.mark.parametrize("name", [b"<script>", b"=1+1", b"../x", b"caf\xc3\xa9", b"caf\xe9", b"a:1-2"])
def test_names_stay_as_they_are(scan, name):
    rows = [
        line.split(b"\t") for line in scan(fasta({"NAME": RECORDS["right"]}).replace(b"NAME", name)).out.splitlines()
    ]
    assert {row[0] for row in rows} == {name}
    assert all(row[3].startswith(b"ori_" + name) for row in rows)


REFUSED = {
    "repeated name": (CLEAN + b">left again\nACGT\n", "two records are named 'left'"),
    "protein": (b">p\nMKV\nMEEL\n", "line 3: 'E' is not a base; this looks like protein"),
    "FASTQ": (b"@read\nACGT\n+\nIIII\n", "line 1: this looks like FASTQ"),
    "no-break space for a name": (b">\xc2\xa0\nACGT\n", "a header has no name"),
    "GenBank cut short": (b"\nLOCUS       X 4 bp\n", "GenBank record does not end in '//'"),
    "HTML": (b"<!DOCTYPE html>\n<html>", "line 1: this looks like HTML"),
    "UTF-16": (">a\nACGT\n".encode("utf-16"), "UTF-16"),
    "UTF-16 with no mark": (">a\nACGT\n".encode("utf-16-le"), "UTF-16"),
    "binary": (b"PK\x03\x04\x00\x00" * 9, "binary"),
    "empty": (b"", "empty"),
    "blank": (b" \n\n", "empty"),
    "bare >": (b">", "line 1: a header has no name"),
    "no header": (b"ACGT\n", "line 1: FASTA must begin with a header"),
    "digit": (b">a\r\nACGT\r\n\r\nAC1T\r\n", "line 4: '1' is not a base"),
    "star": (b">a\r" + b"ACGT" * 50 + b"*" + b"ACGT" * 50, "line 2: '*' is not a base"),
    "alignment": (b">a\nAC--GT\n", "remove alignment gaps"),
    "joined without a newline": (b">a\nACGT>b\nACGT\n", "line 2: '>' is not a base; a header must begin a line"),
    "long name": (b">" + b"n" * 1001 + b"\nACGT\n", "limit of 1000 bytes"),
    "bgzip cut between blocks": (bgzip(CLEAN)[:-28], "truncated"),
} | {f"truncated {kind}": (pack(CLEAN)[:-99], "truncated") for kind, pack in ARCHIVES.items()}


@pytest.mark.parametrize("options", [(), ("--region", "left")], ids=["whole", "region"])
@pytest.mark.parametrize("kind", REFUSED)
def test_refused_with_the_cause(scan, tmp_path, kind, options):
    data, cause = REFUSED[kind]
    status, _, err = scan(data, "-o", tmp_path / "calls.bed", *options)
    assert status == 1
    assert "genome.fa" in err
    assert cause in err
    assert os.listdir(tmp_path) == ["genome.fa"]


@pytest.mark.parametrize("kind", ["gzip", "bgzip", "bz2", "xz"])
def test_a_corrupt_archive(scan, tmp_path, kind):
    data = bytearray(ARCHIVES[kind](CLEAN))
    data[len(data) // 2] ^= 0x55
    assert scan(bytes(data), "-o", tmp_path / "calls.bed").status == 1
    assert os.listdir(tmp_path) == ["genome.fa"]


def test_a_missing_file_and_a_folder(cli, tmp_path):
    assert "absent.fa: No such file" in cli("scan", tmp_path / "absent.fa", "--species", "sc").err
    assert "is a folder" in cli("scan", tmp_path, "--species", "sc").err
