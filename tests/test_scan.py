"""The scan command and its Python API."""

import json
import os
import re
import subprocess
import sys

import pytest

import gpuori
from gpuori.models.catalogue import find_species
from tests.samples import EXAMPLE, ROOT, chromosome


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, check=True, stdout=subprocess.PIPE).stdout


def test_bed_columns_and_summary(cli):
    status, out, err = cli("scan", EXAMPLE, "--species", "sc")
    calls = list(gpuori.scan(EXAMPLE, species="sc"))
    assert status == 0
    assert re.fullmatch(rf"gpuori: 270,161 bases in 1 record, {len(calls)} calls, model sc\b.*, cpu, [\d.]+ s\n", err)
    for line, call in zip(out.decode().splitlines(), calls, strict=True):
        chrom, start, end, name, score, strand, thick_start, thick_end = line.split("\t")
        assert (chrom, name, strand) == ("chrVI", f"ori_chrVI_{call.position + 1}", call.strand)
        assert int(start) == call.start <= int(thick_start) < int(thick_end) <= int(end) == call.end
        assert int(score) == round(1000 * call.probability)


def test_ars607_is_called_at_its_acs_on_the_t_rich_strand():
    acs = chromosome().index("GTTTATATTTAG")
    (call,) = gpuori.scan(EXAMPLE, species="sc", region="chrVI:199,001-200,000")
    assert call.core_start <= acs + 1 < acs + 11 <= call.core_end
    assert call.strand == "+"


def test_sequences_in_memory():
    expected = list(gpuori.scan(EXAMPLE, species="sc"))
    for bases in (chromosome(), chromosome().lower().encode(), chromosome().replace("GATC", "GA\r\n TC")):
        assert list(gpuori.scan({"chrVI": bases}, species="sc")) == expected


@pytest.mark.parametrize(
    ("sequences", "cause"),
    [({"a": "AC*T"}, "'\\*' is not a base"), ({"a b": "ACGT"}, "one word"), ({"a": ["A"]}, "pass str or bytes")],
)
def test_bad_sequences_in_memory(sequences, cause):
    with pytest.raises(gpuori.InputError, match=cause):
        list(gpuori.scan(sequences, species="sc"))


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("sc", ["SC", "S. cerevisiae", "saccharomyces_cerevisiae", "cerevisiae", "Scer", "sacCer3"]),
        ("sp", ["S.pombe", "Schizosaccharomyces pombe", "POMBE"]),
        ("pp", ["P. pastoris", "pichia-pastoris", "K. phaffii", "Komagataella phaffii"]),
        ("kl", ["K. lactis", "Kluyveromyces lactis"]),
    ],
)
def test_species_spellings(code, spellings):
    assert {find_species(spelling).code for spelling in spellings} == {code}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "give a species or a model"),
        (["--species", "human"], "no model for the species 'human'"),
        (["--species", "sc", "--model", "x"], "not both"),
        (["--species", "sc", "--min-score", "500"], "probability from 0 to 1"),
        (["--species", "sc", "--min-score", "nan"], "probability from 0 to 1"),
        (["--species", "sc", "--min-distance", "0"], "minimum distance"),
        (["--species", "sc", "--threads", "0"], "threads must be"),
        (["--species", "sc", "--region", "chrVI:9-5"], "cannot lie after"),
        (["--species", "sc", "--device", "tpu"], "tpu"),
    ],
)
def test_bad_usage(cli, options, cause):
    status, out, err = cli("scan", EXAMPLE, *options)
    assert (status, out) == (2, b"")
    assert cause in err


def test_the_kl_model_always_names_its_surrogate(cli):
    assert "surrogate only" in cli("scan", EXAMPLE, "--species", "kl").err
    assert b"surrogate only" in cli("models").out
    assert b"surrogate only" in b" ".join(cli("scan", "--help").out.split())


def test_models_lists_training_data_and_held_out_figures(cli):
    rows = json.loads(cli("models", "--json").out)
    text = cli("models").out.decode()
    assert [row["species"] for row in rows] == ["sc", "sp", "pp", "kl"]
    assert rows[3]["context"] == 150
    for row in rows:
        assert row["training_data"].split()[0] in text
        assert f"average precision {row['held_out']['average_precision']:.2f}" in text


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numba", "numpy"}), (["scan", str(EXAMPLE), "--species", "sc"], {"sklearn", "xgboost", "cupy"})],
)
def test_commands_import_only_what_they_use(arguments, unwanted):
    loaded = python(f"import sys, gpuori.cli; gpuori.cli.main({arguments}); print(*sys.modules)").decode().split()
    assert "gpuori.cli" in loaded
    assert unwanted.isdisjoint(loaded)


def test_a_processor_without_avx_gives_the_same_calls(cli, tmp_path):
    code = f"import gpuori.cli; gpuori.cli.main(['scan', {str(EXAMPLE)!r}, '--species', 'sc'])"
    generic = python(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", NUMBA_CACHE_DIR=str(tmp_path))
    assert generic == cli("scan", EXAMPLE, "--species", "sc").out


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ("(b'>c%d\\n%b\\n' % (i, bases[i % 9000 * 25 :][:60]) for i in range(1_000_000))", (1_000_000, 60_000_000)),
        ("[b'>long\\n', *[bases] * 3000]", (1, 750_000_000)),
    ],
    ids=["a million contigs", "a long record"],
)
def test_memory_stays_bounded(records, expected):
    code = f"""
import os, threading, gpuori, tests.samples
bases = memoryview(tests.samples.chromosome()[:250_000].encode())
out, into = os.pipe()
def feed():
    with open(into, "wb") as pipe:
        pipe.writelines({records})
threading.Thread(target=feed).start()
scan = gpuori.scan(f"/dev/fd/{{out}}", species="sc", threads=2)
sum(1 for _ in scan)
print(scan.records, scan.bases, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    *counts, peak_kb = map(int, python(code).split())
    assert tuple(counts) == expected
    assert peak_kb < 600_000
