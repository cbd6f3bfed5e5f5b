"""Reading BED files, and comparing calls with known origins."""

import codecs
import gzip
import json

import numpy as np
import pytest

import gpuori
from gpuori import Call
from gpuori.formats.bed import read_intervals
from gpuori.training.metrics import Truth
from tests.samples import EXAMPLE

ORIGINS = b"chrVI\t1000\t1300\tfirst\nchrVI\t5000\t5300\tsecond\nchrVI\t9000\t9300\tthird\n"
SAME = {
    "track, browser and # lines": b'browser position chrVI\ntrack name="a b"\n# note\n' + ORIGINS + b"#end\n",
    "header row": b"chrom\tchromStart\tchromEnd\tname\n" + ORIGINS,
    "header row with spaces": b"Chromosome\tStart position\tEnd position\n" + ORIGINS,
    "spaces": ORIGINS.replace(b"\t", b"  "),
    "CRLF": ORIGINS.replace(b"\n", b"\r\n"),
    "CR": ORIGINS.replace(b"\n", b"\r"),
    "byte-order mark": codecs.BOM_UTF8 + ORIGINS,
    "empty rows": b"\t\t\n\n" + ORIGINS + b"\t\t\t\n",
    "Latin-1 name": ORIGINS.replace(b"first", b"premi\xe8re"),
    "shuffled and repeated": b"".join(ORIGINS.splitlines(True)[::-1] * 2),
    "gzip": gzip.compress(ORIGINS),
}


def call(position, probability, chrom="chrVI"):
    return Call(chrom, position - 100, position + 100, probability, "+", position - 8, position + 9)


@pytest.fixture
def origins(tmp_path):
    path = tmp_path / "origins.bed"
    path.write_bytes(ORIGINS)
    return path


@pytest.mark.parametrize("variant", SAME)
def test_bed_files_as_people_save_them(origins, variant):
    origins.write_bytes(SAME[variant])
    assert read_intervals(origins) == [("chrVI", start, start + 300) for start in (1000, 5000, 9000)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (ORIGINS + b"chrVI\t5\n", "line 4: expected a name"),
        (ORIGINS + b"chrom\tstart\tend\n", "line 4: expected a name"),
        (b"chrVI\t1,000\t1,300\n", "line 1: expected a name"),
        (b"chrVI,1000,1300\n", "between tabs or spaces"),
        (b"chrVI\t-5\t10\n", "line 1: expected a name"),
        (b"chrVI\t\t10\t20\n", "line 1: expected a name"),
        (b"chrVI\t30\t10\n", "must lie after the start"),
        (ORIGINS.decode().encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_bed_files(origins, data, cause):
    origins.write_bytes(data)
    with pytest.raises(gpuori.InputError, match=cause):
        read_intervals(origins)


def test_the_rules_on_a_worked_example(origins):
    calls = [
        call(1100, 0.9),  # hit
        call(1200, 0.8),  # miss: its origin is found already
        call(20_000, 0.7),  # excused
        call(20_100, 0.6),  # miss: the excuse is spent
        call(4750, 0.5),  # hit, at the edge of the tolerance
        call(9550, 0.4),  # miss, just past it
        call(1100, 1.0, chrom="chrM"),
    ]
    figures = gpuori.evaluate(calls, origins, ignore=[("chrVI", 20_000, 20_200)], exclude=["chrM"])
    assert figures == {
        "origins": 3,
        "tolerance": 250,
        "calls": 6,
        "calls_judged": 5,
        "hits": 2,
        "precision": 0.4,
        "recall": 0.667,
        "f1": 0.5,
        "mean_probability": 0.64,
        "average_precision": round((1 / 1 + 2 / 4) / 3, 3),
    }


def test_equal_scores_are_taken_together(origins):
    for hit, miss in ((1100, 3000), (5100, 3000)):
        assert gpuori.evaluate([call(hit, 0.5), call(miss, 0.5)], origins)["average_precision"] == round(0.5 / 3, 3)


def test_the_best_threshold_has_the_best_f1(origins):
    calls = [call(1100, 0.9), call(3000, 0.8), call(5100, 0.7), call(7000, 0.6), call(12_000, 0.5)]
    assert Truth(read_intervals(origins), [], 250).rank(calls).best_threshold == 0.7


def test_origins_apart_from_landmarks(origins):
    figures = gpuori.evaluate([call(1100, 0.9), call(5100, 0.8)], origins, apart_from=[("chrVI", 1500, 1570)])
    assert figures["average_precision_apart"] == 0.5


def test_the_command_reads_a_scans_output(cli, tmp_path):
    calls, known = tmp_path / "calls.bed", tmp_path / "known.bed"
    cli("scan", EXAMPLE, "--species", "sc", "-o", calls)
    rows = calls.read_text().splitlines(keepends=True)
    known.write_text("".join(rows[:4]))
    figures = json.loads(cli("evaluate", calls, "--origins", known, "--genome", EXAMPLE, "--json").out)
    assert (figures["calls"], figures["hits"], figures["recall"]) == (len(rows), 4, 1)
    assert b"recall\t1.0\n" in cli("evaluate", calls, "--origins", known).out


def test_no_calls(origins):
    figures = gpuori.evaluate([], origins)
    assert (figures["recall"], figures["average_precision"]) == (0, 0)


def test_names_from_another_genome_are_shown(origins):
    with pytest.raises(gpuori.InputError, match=r"'VI'.*'chrVI'"):
        gpuori.evaluate([call(1100, 0.9, chrom="VI")], origins)


def test_calls_or_holdout_but_not_both(cli, origins):
    for options in ([], ["--holdout"], [origins, "--holdout", "--genome", EXAMPLE]):
        assert cli("evaluate", "--origins", origins, *options).status == 2


def test_a_bare_name_to_exclude_is_one_name():
    origins = np.array([("chrV", 0, 300), ("chrVI", 0, 300), ("chrVIII", 0, 300)], object)
    assert gpuori.evaluate([], origins, exclude="chrVIII")["origins"] == 2
