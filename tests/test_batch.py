import csv
import gzip
import io
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import gpuori
from gpuori.cohort.folder import Folder
from tests.samples import EXAMPLE, chromosome, fasta


def genome(number):
    return fasta({f"contig{number}": chromosome()[9000 * number :][:60_000]})


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def summary(folder):
    return list(csv.DictReader(io.StringIO((folder / "summary.tsv").read_text()), delimiter="\t"))


def statuses(*arguments, **options):
    return [one.status for one in gpuori.batch(*arguments, **{"species": "sc"} | options)]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in" / "deeper").mkdir(parents=True)
    for name, data in {"a.fa": genome(0), "b.v2.FASTA.gz": gzip.compress(genome(1)), "deeper/c.fna": genome(2)}.items():
        (tmp_path / "in" / name).write_bytes(data)
    (tmp_path / "in" / "a.fa.fai").write_text("not a genome")
    return tmp_path


def test_one_result_a_genome_and_a_summary(cli, here):
    status, out, err = cli(
        "batch", "in", "in/a.fa", "--species", "sc", "-o", "out", "--format", "bed", "--format", "gff3.gz"
    )
    assert (status, out) == (0, b"")
    assert "3 genomes: 3 scanned, 0 up to date, 0 failed" in err
    assert [row["sample"] for row in summary(here / "out")] == ["a", "b.v2", "c"]
    for row in summary(here / "out"):
        bed = (here / "out" / row["result"]).read_bytes()
        assert bed == cli("scan", row["path"], "--species", "sc").out
        assert (row["status"], row["bases"], row["calls"]) == ("ok", "60000", str(len(bed.splitlines())))
        assert gzip.decompress((here / "out" / f"{row['sample']}.gff3.gz").read_bytes()).startswith(b"##gff-version 3")


def test_bad_genomes_are_reported_and_the_rest_go_on(cli, here):
    (here / "in" / "aa.fa").write_text(">protein\nMKVLEEQ\n")
    status, _, err = cli("batch", "in", "absent.fa", "--species", "sc", "-o", "out")
    assert status == 1
    assert "sample aa: in/aa.fa, line 2" in err
    assert "absent.fa: No such file" in err
    assert [row["status"] for row in summary(here / "out")] == ["ok", "failed", "ok", "ok", "failed"]
    assert sorted(path.name for path in (here / "out").glob("*.bed")) == ["a.bed", "b.v2.bed", "c.bed"]


def test_run_again_it_does_only_what_is_missing_or_changed(here):
    assert statuses("in", "out") == ["done"] * 3
    first = files_of(here / "out")
    os.utime("in/a.fa")
    assert statuses("in", "out", threads=1) == ["unchanged"] * 3
    assert files_of(here / "out") == first

    before = os.stat("in/a.fa")
    (here / "in" / "a.fa").write_bytes(genome(0).replace(b"TTTTAT", b"TTGGAT"))
    os.utime("in/a.fa", ns=(before.st_atime_ns, before.st_mtime_ns))
    (here / "out" / "c.bed").write_text("edited")
    assert statuses("in", "out") == ["done", "unchanged", "done"]
    (here / "out" / "b.v2.bed").unlink()
    (here / "out" / ".gpuori" / "c.json").write_text("[1")
    assert statuses("in", "out") == ["unchanged", "done", "done"]
    for options in ({"min_score": 0.9}, {"species": "sp"}, {}, {"formats": ["bed", "tsv"]}):
        assert statuses("in", "out", **options) == ["done"] * 3
    assert statuses("in", "out") == ["unchanged"] * 3


def test_a_model_file_that_changes_under_one_name(here):
    model = gpuori.scan(EXAMPLE, species="sc").model
    for saved, expected in ((model, "done"), (model, "unchanged"), (replace(model, min_score=0.9), "done")):
        gpuori.save_model(saved, "my.model")
        assert statuses("in/a.fa", "out", species=None, model="my.model") == [expected]


def test_inputs_with_one_file_name_never_overwrite_each_other(cli, here):
    paths = ["x/g.fa", "y/g.fa", "y/G.fasta", "z/y/g.fa", "x/summary.fa", "x/y_g.fa", "later/g.fa", "in/deeper/a.fa"]
    for number, path in enumerate(paths):
        (here / path).parent.mkdir(exist_ok=True, parents=True)
        (here / path).write_bytes(genome(number + 3))
    runs = [["in/a.fa"], paths[:6], paths[6:7], paths[7:], paths[1:2]]
    results = {(one.path, one.result) for inputs in runs for one in gpuori.batch(inputs, "out", species="sc")}
    assert len({name.lower() for _, name in results}) == len(results) == 9
    assert all((here / "out" / name).read_bytes() == cli("scan", path, "--species", "sc").out for path, name in results)


def test_files_that_no_batch_wrote_are_left_alone(here):
    theirs = {"a.bed": "curated", ".gpuori-0.partial.bed": "another command's draft"}
    for name, text in theirs.items():
        (here / "in" / name).write_text(text)
    first, *rest = gpuori.batch("in", "in", species="sc")
    assert ("in/a.bed is in the way" in first.error, [one.status for one in rest]) == (True, ["done"] * 2)
    assert {name: (here / "in" / name).read_text() for name in theirs} == theirs
    (here / "in" / "summary.tsv").write_text("mine")
    with pytest.raises(gpuori.OutputError, match="in the way"):
        statuses("in", "in")


def test_a_sheets_name_does_not_take_another_genomes_results(here):
    statuses("in/a.fa", "out")
    (here / "s.csv").write_text("sample,path\na,in/deeper/c.fna\n")
    with pytest.raises(gpuori.InputError, match="of another genome"):
        statuses("s.csv", "out")


def test_links_are_followed_and_are_samples_of_their_own(cli, here):
    (here / "links").mkdir()
    for name, target in {"x.fa": "in/a.fa", "y.fa": "in/a.fa", "sub": "in/deeper", "loop": "links"}.items():
        (here / "links" / name).symlink_to(here / target)
    assert [one.result for one in gpuori.batch("links", "out", species="sc")] == ["c.bed", "x.bed", "y.bed"]
    (here / "links" / "x.fa").unlink()
    (here / "links" / "x.fa").symlink_to(here / "in/deeper/c.fna")
    assert statuses("links", "out") == ["unchanged", "done", "unchanged"]
    assert (here / "out" / "x.bed").read_bytes() == (here / "out" / "c.bed").read_bytes()


def test_a_copied_project_is_up_to_date(here, tmp_path_factory):
    statuses("in", "out")
    copy = shutil.copytree(here, tmp_path_factory.mktemp("other") / "copy")
    assert statuses(copy / "in", copy / "out") == ["unchanged"] * 3


def test_an_option_that_suits_only_some_models_fails_the_others(here):
    (here / "s.csv").write_text("sample,path,species,method\nx,in/a.fa,sc,\ny,in/a.fa,sc,xgboost\n")
    assert statuses("s.csv", "out", species=None, step=100) == ["failed", "done"]


def test_a_folder_that_has_moved_is_not_scanned_again(here):
    statuses("in", "out")
    (here / "in").rename("moved")
    assert statuses("moved", "out") == ["unchanged"] * 3


SHEET = (
    "sample,path,species,model\none,a.fa,S. cerevisiae,\n../x,deeper/c.fna,,../my.model\n=1+1,a.fa,sp,\nlast,a.fa,SC,\n"
)


@pytest.fixture
def sheet(here):
    gpuori.save_model(gpuori.scan(EXAMPLE, species="pp").model, "my.model")

    def run(data):
        (here / "in" / "sheet.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        return gpuori.batch("in/sheet.csv", "out")

    return run


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        SHEET.replace(",", "\t"),
        "\ufeff" + SHEET.replace(",", ";").replace("\n", "\r\n;;;\r\n"),
        "sep=,\nMy strains, 2026\n\n" + SHEET.replace("sample,path,species,model", "Sample, PATH ,Species,Model,Notes"),
        SHEET.replace("one,a.fa", '"one", "a.fa"').replace("\n", ",,\r"),
    ],
)
def test_sheets_as_spreadsheets_save_them(here, sheet, text, monkeypatch):
    loaded, load = [], gpuori.load_model
    monkeypatch.setattr("gpuori.api.models.load_model", lambda path: loaded.append(path) or load(path))
    assert [(one.sample, one.result, one.model) for one in sheet(text)] == [
        ("one", "one.bed", "sc, locator"),
        ("../x", "%2E.%2Fx.bed", "pp, locator"),
        ("=1+1", "=1+1.bed", "sp, locator"),
        ("last", "last.bed", "sc, locator"),
    ]
    assert len(loaded) == 3
    assert summary(here / "out")[2]["sample"] == "'=1+1"


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (SHEET.encode("utf-16"), "save the sheet as 'CSV UTF-8'"),
        (SHEET.replace("one", "é").encode("cp1252"), "save the sheet as 'CSV UTF-8'"),
        (SHEET.replace("path", "file"), "needs a header row"),
        (SHEET.replace("sample", "Sample ID"), "if 'sample id' is meant"),
        ('path,species,note\na.fa,sc,"5 inch\na.fa,sp,\n', "quote is never closed"),
        (SHEET.replace("last", "ONE"), "'ONE' is used twice"),
        (SHEET.replace("one,", "one,two,three,"), "line 2: the cells do not fit"),
        (SHEET.replace("one,", '"one,'), "the cells do not fit"),
        (SHEET.replace("sp,\n", "sp,m\n"), "line 4: give a species or a model, not both"),
        (SHEET.replace("SC", ""), "line 5: there is no species or model"),
        (SHEET.replace("last,a.fa", "last,"), "line 5: the path is empty"),
        (SHEET.replace("last", "x" * 201), "over the limit of 200 bytes"),
        (SHEET.splitlines()[0], "no sample under the header"),
    ],
)
def test_bad_sheets(sheet, data, complaint):
    with pytest.raises(gpuori.InputError, match=complaint):
        sheet(data)


def test_a_row_with_an_unknown_species_fails_alone(sheet):
    assert [one.status for one in sheet(SHEET.replace(",sp,", ",dog,"))] == ["done", "done", "failed", "done"]


def test_an_input_is_never_replaced_and_a_folder_has_one_batch_at_a_time(here):
    (here / "in" / "summary.tsv").write_text("path\na.fa\n")
    with pytest.raises(gpuori.OutputError, match="also an input"):
        statuses("in/summary.tsv", "in")
    with Folder("out", []).held(), pytest.raises(gpuori.OutputError, match="another batch"):
        statuses("in", "out")


@pytest.fixture
def many(here):
    (here / "many").mkdir()
    for number in range(60):
        (here / "many" / f"g{number}.fa").write_bytes(fasta({"a": chromosome()[1000 * number :]}, width=10**6))
    options = ["many", "--species", "sc", "--format", "bed", "--format", "gff3.gz"]
    gpuori.batch("many", "whole", species="sc", formats=["bed", "gff3.gz"])
    return [sys.executable, "-m", "gpuori", "batch", *options]


def wait_for_results(folder, count, process):
    while len([*folder.glob("*.bed")]) < count and process.poll() is None:
        time.sleep(0.001)


def test_a_batch_killed_again_and_again_ends_with_the_same_files(here, many):
    for count, stop in [(1, signal.SIGKILL), (9, signal.SIGINT), (20, signal.SIGKILL), (31, signal.SIGTERM), (45, 9)]:
        with subprocess.Popen([*many, "-o", "broken"], stderr=subprocess.PIPE) as process:
            wait_for_results(here / "broken", count, process)
            process.send_signal(stop)
            assert b"Traceback" not in process.stderr.read()
    subprocess.run([*many, "-o", "broken"], check=True)
    assert files_of(here / "broken") == files_of(here / "whole")


def test_a_kill_between_any_two_writes_is_mended(here, monkeypatch):
    statuses("in", "whole", formats=["bed", "tsv"])
    rename, renames = os.replace, []

    def dying(source, target):
        if len(renames) == last:
            os.link(source, f"{source}.left")  # A killed process removes no draft.
            raise KeyboardInterrupt
        renames.append(rename(source, target))

    for last in range(13):
        statuses("in", f"out{last}", formats=["bed", "tsv"], min_score=0.9)
        renames.clear()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(os, "replace", dying)
            statuses("in", f"out{last}", formats=["bed", "tsv"])
        statuses("in", f"out{last}", formats=["bed", "tsv"])
        assert files_of(here / f"out{last}") == files_of(here / "whole")


def test_a_cluster_gives_the_same_bytes_also_when_a_worker_is_killed(here, many):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **loopback) as cluster, distributed.Client(cluster) as client:
        address = cluster.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1", "--nthreads", "1"]
        workers = [subprocess.Popen([*start, "--no-nanny", "--no-dashboard"], cwd="/") for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            subprocess.run([*many, "--scheduler", address, "-o", "calm"], check=True, timeout=200)
            with subprocess.Popen([*many, "--scheduler", address, "-o", "rough"]) as process:
                wait_for_results(here / "rough", 3, process)
                workers[0].kill()
                assert not (here / "rough" / "summary.tsv").exists()
                assert process.wait(200) == 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert files_of(here / "calm") == files_of(here / "rough") == files_of(here / "whole")


def test_without_a_scheduler_nothing_needs_dask(cli, here, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli("batch", "in", "--species", "sc", "-o", "out").status == 0
    assert "'.[cluster]'" in cli("batch", "in", "--species", "sc", "-o", "out", "--scheduler", "tcp://127.0.0.1:1").err
