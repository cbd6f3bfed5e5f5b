"""Whatever bytes a reader is given, it ends in a result or in a clean error. `make fuzz` runs these for longer."""

import gzip
import io
import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import gpuori
from gpuori.formats.bed import read_calls, read_intervals, read_names
from gpuori.formats.fasta import FastaReader
from gpuori.formats.genome import GenomeReader
from gpuori.formats.pieces import whole_records
from gpuori.formats.sheet import read_sheet
from gpuori.formats.source import open_source
from gpuori.formats.vcf import read_variants
from gpuori.models.file import model_bytes, model_from_bytes, pack, unpack
from gpuori.views.outputs import write_scan
from tests.samples import chromosome, fasta, genbank, random_locator, random_window_model

EXAMPLES = int(os.environ.get("GPUORI_FUZZ", 0))
thoroughly = settings(
    max_examples=EXAMPLES or 150,
    derandomize=not EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

BASES = chromosome()[4500:6500]
TOKENS = [
    *(bytes([byte]) for byte in b'>\n\r\t \0\xff#;,"-.N09'),
    b"\xef\xbb\xbf",
    b"\xc2\xa0",
    b"//\n",
    b"1e9",
    b"9" * 30,
]
MODELS = [model_bytes(make(np.random.default_rng(0))) for make in (random_locator, random_window_model)]


@st.composite
def damaged(draw, sample, most=6):
    data = bytearray(sample)
    for _ in range(draw(st.integers(1, most))):
        at = draw(st.integers(0, len(data)))
        removed = draw(st.sampled_from([0, 0, 1, 1, 5, 60, len(data)]))
        data[at : at + removed] = draw(st.sampled_from(TOKENS) | st.binary(max_size=4) | st.just(sample[at // 2 : at]))
    return bytes(data)


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "input").write_bytes(data)
        return tmp_path / "input"

    return save


def read_fasta(path, piece_size):
    try:
        with open_source(path) as source:
            return [(name, codes.tobytes()) for name, codes in whole_records(FastaReader(source, piece_size))]
    except gpuori.InputError:
        return None


@thoroughly
@given(damaged(fasta({"a one": BASES[:200], "b": "", "c": BASES[200:300].lower()})), st.integers(1, 200))
def test_fasta_reads_alike_in_pieces_of_any_size(saved, data, piece_size):
    assert read_fasta(saved(data), piece_size) == read_fasta(saved(data), 1 << 20)


@thoroughly
@given(
    st.dictionaries(st.from_regex(r"[!-~]{1,8}", fullmatch=True), st.text("ACGTNacgtRu", max_size=150), min_size=1),
    st.integers(1, 90),
    st.sampled_from([b"\n", b"\r\n", b"\r", b" \n\n"]),
)
def test_fasta_gives_back_what_was_written(saved, records, width, newline):
    found = whole_records(GenomeReader(saved(fasta(records, width).replace(b"\n", newline)), letters=True))
    assert {name: letters.tobytes().decode() for name, letters in found} == records


@thoroughly
@given(
    damaged(fasta({"a": BASES[700:1300]}))
    | damaged(gzip.compress(fasta({"a": BASES}), mtime=0), 2)
    | damaged(
        genbank("a", BASES[850:1150], features='     CDS             1..9\n                     /gene="x"\n').encode()
    )
)
def test_any_genome_file_into_every_format(saved, data):
    sinks = [(kind, io.BytesIO()) for kind in ("bed", "gff3", "tsv", "fasta", "genbank", "bedgraph", "html")]
    with suppress(gpuori.InputError):
        write_scan(saved(data), sinks, species="sc", min_score=0, threads=1)


@thoroughly
@given(damaged(b"track name=x\nchrom\tstart\tend\na\t0\t50\tori_a_9\t900\t+\t1\t18\nb 70 90\n#\na\t5\t9\tARS\t.\n"))
def test_bed(saved, data):
    with suppress(gpuori.InputError):
        intervals = read_intervals(saved(data))
        assert all(0 <= start < end for _, start, end in intervals)
        assert list(read_names(saved(data))) == intervals
        assert {call[:3] for call in read_calls(saved(data))} <= set(intervals)


@thoroughly
@given(damaged(b'sample,path,species,model\none,"a,b.fa",sc,\n\ntwo,c.fa,,m\n'))
def test_sheets(saved, data):
    with suppress(gpuori.InputError):
        assert all(row.path for row in read_sheet(saved(data)))


@thoroughly
@given(
    damaged(b"##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\na\t5\t.\tAC\tT,<DEL>\t.\t.\tDP=1\n")
)
def test_vcf(saved, data):
    with suppress(gpuori.InputError):
        assert all(variant.ref and variant.alt for variant in read_variants(saved(data)))


def use(data):
    """A model that loads has to work."""
    try:
        model = model_from_bytes(data, "the model")
    except gpuori.InputError:
        return
    with np.errstate(all="ignore"):
        write_scan({"a": BASES}, [("html", io.BytesIO()), ("gff3", io.BytesIO())], model=model, min_score=0, threads=1)
        assert all(0 <= one.probability <= 1 for one in gpuori.predict([BASES[:400]], model=model, threads=1))


@thoroughly
@given(st.sampled_from(MODELS).flatmap(damaged))
def test_damaged_model_files(data):
    use(data)


JSON = st.sampled_from(
    [None, True, -1, 0, 1, 10**30, 10**400, 0.5, float("nan"), float("inf"), "", "Svm", "\ud800", [], [{}], {}]
)


@thoroughly
@given(st.sampled_from(MODELS), st.data())
def test_model_files_with_a_right_checksum_and_wrong_contents(model, data):
    header, arrays = unpack(model)
    del header["sha256"]
    if data.draw(st.booleans()):
        part = header
        while True:
            key = data.draw(st.sampled_from(sorted(part) if isinstance(part, dict) else range(len(part))))
            if not (part[key] and isinstance(part[key], dict | list)) or data.draw(st.integers(0, 5)) == 0:
                break
            part = part[key]
        part[key] = data.draw(JSON)
    else:
        name = data.draw(st.sampled_from(sorted(arrays)))
        array = arrays[name] = arrays[name].copy()
        at = data.draw(st.integers(0, array.size - 1)) * array.itemsize
        extreme = st.sampled_from([b"\0", b"\xff", b"\x7f", b"\x80"]).map(lambda byte: byte * array.itemsize)
        value = data.draw(extreme | st.binary(min_size=array.itemsize, max_size=array.itemsize))
        array.reshape(-1).view(np.uint8)[at : at + array.itemsize] = list(value)
    use(pack(header, arrays))
