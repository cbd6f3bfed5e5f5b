"""The encode command's files, and the scikit-learn transformer."""

import csv
import gzip
import os
import shutil
import threading

import numpy as np
import pyarrow.parquet
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gpuori
from gpuori.formats.decimal_kernel import LONGEST, write_row
from gpuori.formats.tables import choose_writer
from gpuori.transformer import SequenceEncoder
from tests.samples import EXAMPLE, chromosome, fasta, random_dna

RECORDS = {"one": chromosome()[:2000], "short": "ACGT", "two": chromosome()[5000:5500]}
SLIDING = ["--encoding", "all", "--window", 300, "--step", 70]
LABELS = [(name, at, at + 300) for name, bases in RECORDS.items() for at in range(0, len(bases) - 299, 70)]


@pytest.fixture
def genome(tmp_path):
    (tmp_path / "in.fa").write_bytes(fasta(RECORDS))
    return tmp_path / "in.fa"


def parse_tsv(data):
    header, *rows = csv.reader(data.decode().splitlines(), delimiter="\t")
    assert header[:3] == ["record", "start", "end"]
    labels = [(row[0], int(row[1]), int(row[2])) for row in rows]
    return header[3:], labels, np.array([row[3:] for row in rows], np.float32)


def read_npy(path):
    labels = parse_tsv(path.with_suffix(".rows.tsv").read_bytes())[1]
    return path.with_suffix(".columns.txt").read_text().split(), labels, np.load(path)


def read_parquet(path):
    table = pyarrow.parquet.read_table(path).to_pydict()
    labels = list(zip(*map(table.pop, ("record", "start", "end")), strict=True))
    return list(table), labels, np.array(list(table.values()), np.float32).T


READERS = {
    "out.tsv": lambda path: parse_tsv(path.read_bytes()),
    "out.tsv.gz": lambda path: parse_tsv(gzip.decompress(path.read_bytes())),
    "out.npy": read_npy,
    "out.parquet": read_parquet,
}


@pytest.mark.parametrize("name", READERS)
def test_each_format_holds_the_same_labelled_matrix(cli, genome, name, monkeypatch):
    monkeypatch.setattr("gpuori.formats.tables._ROW_GROUP_BYTES", 170_000)
    status, _, err = cli("encode", genome, *SLIDING, "-o", genome.with_name(name))
    assert status == 0
    assert f"3 records (1 skipped: shorter than the window), {len(LABELS)} rows of 3,597 columns, cpu" in err
    columns, labels, values = READERS[name](genome.with_name(name))
    assert (columns, labels) == (gpuori.column_names("all"), LABELS)
    assert np.array_equal(values, gpuori.encode(RECORDS, window=300, step=70))


@pytest.mark.parametrize("name", READERS)
def test_no_rows_make_a_valid_file(cli, genome, name):
    assert cli("encode", genome, "--encoding", "eiip", "--window", 9999, "-o", genome.with_name(name)).status == 0
    columns, labels, _ = READERS[name](genome.with_name(name))
    assert (len(columns), labels) == (64, [])


def test_whole_records_from_a_pipe_to_standard_output(cli, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[gzip.compress(fasta(RECORDS))], daemon=True).start()
    _, out, err = cli("encode", tmp_path / "pipe", "--encoding", "kmer:k=5", "--encoding", "eiip")
    _, labels, values = parse_tsv(out)
    assert labels == [(name, 0, len(bases)) for name, bases in RECORDS.items()]
    assert np.array_equal(values, gpuori.encode(RECORDS, ["kmer:k=5", "eiip"]))
    assert "(1 too short for some columns, which are 0)" in err


def test_names_stay_text_in_a_spreadsheet(cli, genome):
    genome.write_bytes(fasta(dict.fromkeys(["=1+1", "@x", '"open', "../x"], "ACGT")))
    labels = parse_tsv(cli("encode", genome, "--encoding", "eiip").out)[1]
    assert [name for name, _, _ in labels] == ["'=1+1", "'@x", '"open', "../x"]


def test_every_float32_survives_as_text():
    values = np.random.default_rng(0).integers(2**32, size=50_000, dtype=np.uint32).view(np.float32)
    tens = np.float32(10.0 ** np.arange(-45, 39))
    values = np.concatenate([values[np.isfinite(values)], tens, np.nextafter(tens, np.float32(0))])
    text = np.empty(LONGEST * len(values), np.uint8)
    cells = text[: write_row(values, text)].tobytes().split()
    assert np.array_equal(np.array(cells, np.float32), values)
    assert max(map(len, cells)) < LONGEST
    assert text[: write_row(np.float32([0, 1, -0.25, 1500]), text)].tobytes() == b"\t0\t1\t-0.25\t1500"


@pytest.mark.parametrize(
    ("name", "size"), [("out.npy", "about 0.39 GB"), ("out.tsv", "about 0."), ("out.parquet", "about 0.")]
)
def test_an_output_too_large_for_the_disk_is_refused(cli, tmp_path, monkeypatch, name, size):
    usage = shutil.disk_usage(tmp_path)._replace(free=20_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    status, _, err = cli("encode", EXAMPLE, "--encoding", "all", "--window", 300, "--step", 10, "-o", tmp_path / name)
    assert (status, size in err, "has 0.02 GB free" in err) == (1, True, True)
    assert os.listdir(tmp_path) == []


def test_bad_outputs(cli, genome, monkeypatch):
    assert cli("encode", genome, *SLIDING, "-o", genome.with_name("out.xlsx")).status == 2
    disguised = genome.rename(genome.with_name("out.rows.tsv"))
    assert "is also an input" in cli("encode", disguised, *SLIDING, "-o", genome.with_name("out.npy")).err
    monkeypatch.setattr("gpuori.formats.tables.MAX_PARQUET_CHUNKS", 100)
    assert "write .npy" in cli("encode", disguised, *SLIDING, "-o", genome.with_name("out.parquet")).err
    assert os.listdir(genome.parent) == ["out.rows.tsv"]


def test_the_transformer_in_a_grid_search():
    rng = np.random.default_rng(0)
    sequences = [random_dna(rng, 200, at) for at in (0.4, 0.7) * 20]
    pipeline = make_pipeline(SequenceEncoder(), StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"sequenceencoder__encoding": ["kmer:k=2", "psednc"]}, cv=2)
    assert search.fit(sequences, [0, 1] * 20).best_score_ > 0.9
    assert search.best_estimator_[:-1].get_feature_names_out()[0].endswith(".AA")


def test_the_transformer_takes_a_column_but_not_a_bare_string():
    encoder = SequenceEncoder("eiip")
    assert np.array_equal(encoder.transform([["ACGT"], ["AAAA"]]), gpuori.encode(["ACGT", "AAAA"], "eiip"))
    assert encoder.transform([]).shape == (0, 64)
    with pytest.raises(gpuori.InputError):
        encoder.transform("ACGT")


def test_the_extension_decides_the_format_under_dev_too():
    assert choose_writer("/dev/shm/out.npy") is choose_writer("out.npy")
    assert choose_writer(os.devnull) is choose_writer("out.tsv")
