"""`gpuori serve` on loopback: its API, and its page and the report in a headless browser."""

import gzip
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
import uvicorn

import gpuori
from gpuori.views.web import tasks
from gpuori.views.web.app import make_app
from gpuori.views.web.jobs import Limits
from tests.samples import EXAMPLE, chromosome, fasta, genbank, plasmid

CALLS = list(gpuori.scan(EXAMPLE, species="sc"))
ORIGIN = chromosome()[CALLS[0].start - 2000 : CALLS[0].end + 2000]


@contextmanager
def serving(**limits):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(make_app(Limits(**limits), threads=1), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=address, timeout=100, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def client():
    with serving() as running:
        yield running


def submit(client, body, headers=None, **query):
    return client.post("/api/jobs", params={"species": "sc"} | query, content=body, headers=headers)


def finished(client, response):
    assert response.status_code == 202, response.text
    while (job := client.get(f"/api/jobs/{response.json()['id']}").json())["state"] in ("waiting", "running"):
        time.sleep(0.02)
    return job


def test_a_scan_gives_the_commands_calls_and_files(client, cli):
    job = finished(client, submit(client, EXAMPLE.read_bytes()))
    assert [(one["start"], one["probability"]) for one in job["result"]["calls"]] == [
        (c.start, c.probability) for c in CALLS
    ]
    assert client.get(job["files"]["origins.bed"]).content == cli("scan", EXAMPLE, "--species", "sc").out
    assert set(job["files"]) == set(tasks.SCAN_FILES)
    assert client.get(f"/api/jobs/{job['id']}/files/upload").status_code == 404


def test_a_plasmid_comes_back_annotated(client):
    job = finished(client, submit(client, genbank("p", plasmid()).encode()))
    assert client.get(job["files"]["annotated.gb"]).text.count("rep_origin") == 1


def test_classifying_gives_the_papers_table(client):
    body = b">\xff\n" + ORIGIN.encode() + b"\n>short\nACGT\n"
    (expected,) = gpuori.predict([ORIGIN], species="sc", method="rf")
    assert finished(client, submit(client, body, task="predict", method="RF"))["result"]["rows"] == [
        {
            "number": 1,
            "name": "\\xff",
            "length": len(ORIGIN),
            "class": expected.label,
            "probability": expected.probability,
        },
        {"number": 2, "name": "short", "length": 4, "class": "unscored", "probability": None},
    ]


def test_a_whole_genome(client, data):
    job = finished(client, submit(client, gzip.decompress((data / "sc" / "genome.fa.gz").read_bytes())))
    assert len(job["result"]["calls"]) == len(list(gpuori.scan(data / "sc" / "genome.fa.gz", species="sc")))


def test_50_requests_from_10_clients_each_get_their_own_answer_or_a_refusal():
    def ask(number):
        records = {f"r{number}": chromosome()[3000 * number :][:80_000]}
        response = submit(client, fasta(records))
        if response.status_code == 429:
            assert "try again" in response.json()["error"]
            time.sleep(0.1)
            return False
        job = finished(client, response)
        expected = [call.name for call in gpuori.scan(records, species="sc")]
        assert [call["name"] for call in job["result"]["calls"]] == expected != []
        assert [line.split()[3] for line in client.get(job["files"]["origins.bed"]).text.splitlines()] == expected
        return True

    for waiting, least in ((8, 50), (1, 3)):
        with serving(waiting=waiting) as client, ThreadPoolExecutor(10) as pool:
            assert sum(pool.map(ask, range(50))) >= least


@pytest.mark.parametrize(
    ("body", "options", "status", "complaint"),
    [
        (b"A" * 100_001, {}, 413, "upload is over the limit of 0.1 MB"),
        ([b">a\n", *[b"A" * 30_000] * 4], {}, 413, "upload is over the limit"),
        (gzip.compress(b">a\nA" + b"\n" * 10**7), {}, 413, "unpacks to over the limit"),
        (fasta(dict.fromkeys("abcdef", "ACGT")), {}, 413, "limit of 5 records"),
        (b">a\nMKVLEEQ\n", {"name": "mine.fa"}, 422, "mine.fa, line 2"),
        (b"", {}, 422, "the upload: the file is empty"),
        (b">a\nA\n", {"species": "dog"}, 400, "no model for the species 'dog'"),
        (b">a\nA\n", {"method": "../x"}, 400, "method must be one of"),
        (b">a\nA\n", {"task": "dance"}, 400, "task: "),
        (b"--", {"headers": {"Content-Type": "multipart/form-data"}}, 415, "--data-binary"),
        (b">a\nA\n", {"headers": {"Origin": "http://other.test"}}, 403, "other sites"),
        (b">a\nA\n", {"headers": {"Host": "other.test"}}, 403, "other host names"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause_and_free_their_place(body, options, status, complaint):
    with serving(bytes=100_000, records=5, running=1, waiting=0) as client:
        response = submit(client, iter(body) if isinstance(body, list) else body, **options)
        assert response.status_code == status
        assert complaint in response.json()["error"]
        assert finished(client, submit(client, fasta({"a": ORIGIN})))["state"] == "done"


def test_a_long_job_shows_progress_and_blocks_nothing(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(tasks, "run_scan", lambda *given: (given[-1](0.4), release.wait(60), {})[-1])
    with serving(running=1, waiting=1, kept_jobs=1) as client:
        first, second, third = (submit(client, b">a\nACGT\n") for _ in range(3))
        states = [client.get(f"/api/jobs/{one.json()['id']}").json() for one in (first, second)]
        assert [(job["state"], job["progress"]) for job in states] == [("running", 0.4), ("waiting", 0)]
        assert (third.status_code, client.get("/").status_code) == (429, 200)
        release.set()
        assert finished(client, second)["state"] == "done"
        submit(client, b">a\nACGT\n")
        assert client.get(f"/api/jobs/{first.json()['id']}").status_code == 404


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_listens_on_loopback_and_leaves_nothing_behind(tmp_path, stop):
    command = [sys.executable, "-m", "gpuori", "serve", "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            with httpx.Client(base_url=address, timeout=100, trust_env=False) as client:
                assert "/api/jobs" in client.get("/openapi.json").json()["paths"]
                assert submit(client, fasta({"a": chromosome() * 40}), method="yoripred").status_code == 202
        finally:
            server.send_signal(stop)
        assert (server.wait(60), server.stderr.read()) == (128 + stop, "")
    assert not [*tmp_path.iterdir()]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """At a phone's width. It must raise no error, open no dialog, ask no other host for anything, and fit."""
    page, troubles = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("pageerror", troubles.append)
    page.on("dialog", troubles.append)
    page.on(
        "request",
        lambda request: re.match(r"file:|data:|http://127\.0\.0\.1:", request.url) or troubles.append(request),
    )
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.close()
    assert not troubles


def cells(within, table, column):
    return within.locator(f"{table} tbody td:nth-child({column})").all_inner_texts()


def run(page, client, fill):
    page.goto(str(client.base_url))
    page.select_option("#species", "sc")
    fill()
    page.click("#run")
    page.locator("#result:visible, #error:visible").wait_for()


def test_paste_a_record_named_script_and_download(page, client, cli, tmp_path):
    text = fasta({"<script>": ORIGIN, "</script><img/src=x/onerror=alert(1)>": ORIGIN})
    run(page, client, lambda: page.fill("#text", text.decode()))
    report = page.frame_locator("#report")
    report.locator("#calls td").first.wait_for()
    assert cells(report, "#calls", 3) == ["<script>", "</script><img/src=x/onerror=alert(1)>"]
    with page.expect_download() as download:
        page.click("text=origins.bed")
    (tmp_path / "in.fa").write_bytes(text)
    assert download.value.path().read_bytes() == cli("scan", tmp_path / "in.fa", "--species", "sc").out


def test_upload(page, client):
    run(page, client, lambda: page.set_input_files("#file", EXAMPLE))
    assert page.inner_text("#summary") == f"{len(CALLS)} calls in 270,161 bases"


def test_an_error_and_then_bare_sequence(page, client):
    run(page, client, lambda: page.fill("#text", ">p\nMKVLEEQ"))
    assert "the pasted text, line 2" in page.inner_text("#error")
    page.fill("#text", ORIGIN)
    page.click("#run")
    page.locator("#result").wait_for()
    assert (page.inner_text("#summary").split()[0], page.is_hidden("#error")) == ("1", True)


def test_classify_the_example(page, client):
    def fill():
        page.check("[value=predict]")
        page.click("#example")
        page.wait_for_function("() => document.getElementById('text').value")
        page.fill("#text", page.input_value("#text") + f"><script>\n{ORIGIN}")

    run(page, client, fill)
    assert page.locator("#table th").all_inner_texts() == ["Number", "Name", "Class", "Probability"]
    assert (cells(page, "#table", 2)[-1], set(cells(page, "#table", 3))) == ("<script>", {"origin", "non-origin"})


def test_the_report_sorts_filters_and_tells_found_from_missed_and_new(page, tmp_path):
    known = "".join(f"chrVI\t{call.start}\t{call.end}\tARS{n}\n" for n, call in enumerate(CALLS[:3]))
    (tmp_path / "known.bed").write_text(known + "chrVI\t11000\t11200\t<b>lost\n")
    gpuori.scan_to_files(EXAMPLE, tmp_path / "r.html", species="sc", known=tmp_path / "known.bed")
    page.goto((tmp_path / "r.html").as_uri())
    assert [page.inner_text(f"#{kind}-count") for kind in ("found", "missed", "new")] == ["3", "1", str(len(CALLS) - 3)]
    assert cells(page, "#missed", 1) == ["<b>lost"]
    assert "85 in 100 calls" in page.inner_text("#accuracy")
    places = [0, *sorted(call.position for call in CALLS), len(chromosome())]
    assert page.locator("#gaps td").nth(3).inner_text().startswith(f"{max(np.diff(places)) / 1000:.1f} kb")
    letters = page.locator("#logo use").all()
    assert "#T#T#T" in "".join(one.get_attribute("href") for one in letters if one.bounding_box()["height"] > 25)
    page.click("#calls th >> text=Probability")
    assert cells(page, "#calls", 2) == sorted(f"{call.probability:.3f}" for call in CALLS)
    page.fill("#search", "ars")
    assert sorted(cells(page, "#calls", 1)) == ["ARS0", "ARS1", "ARS2"]
    page.select_option("#status", "new")
    assert cells(page, "#calls", 1) == []


def test_the_report_draws_only_a_part_of_10000_contigs(page, tmp_path):
    contigs = {f"contig{number}": ORIGIN[1900 : 2500 + number % 97] for number in range(10_000)}
    assert gpuori.scan_to_files(contigs, tmp_path / "r.html", species="sc").calls == 10_000
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("*").count() < 2000
    page.fill("#search", "contig77")
    assert cells(page, "#calls", 3) == page.locator("#map span").all_inner_texts() == ["contig77"]
