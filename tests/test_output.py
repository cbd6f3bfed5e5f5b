"""Outputs, and the ways in which a process can be stopped."""

import gzip
import os
import pty
import resource
import signal
import subprocess
import sys
import time

import pytest

from tests.samples import EXAMPLE, ROOT, chromosome, fasta

SCAN = ["scan", "--species", "sc"]
EVERY_SITE = ["--min-score", "0", "--min-distance", "1"]


def start(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([sys.executable, "-m", "gpuori", *SCAN, *map(str, arguments)], cwd=ROOT, **streams)


@pytest.fixture
def earlier(tmp_path):
    """An earlier output, alone in its folder, that must still be so after the test."""
    path = tmp_path / "calls.bed"
    path.write_text("earlier")
    yield path
    assert os.listdir(tmp_path) == ["calls.bed"]
    assert path.read_text() == "earlier"


def test_a_file_gets_what_standard_output_would(cli, tmp_path):
    expected = cli(*SCAN, EXAMPLE).out
    for name in ("calls.bed", "calls.bed.gz"):
        assert cli(*SCAN, EXAMPLE, "-o", tmp_path / name)[:2] == (0, b"")
    assert (tmp_path / "calls.bed").read_bytes() == expected
    assert gzip.decompress((tmp_path / "calls.bed.gz").read_bytes()) == expected
    assert len(os.listdir(tmp_path)) == 2


def test_a_link_and_a_files_mode_survive(cli, tmp_path):
    target, link = tmp_path / "target.bed", tmp_path / "link.bed"
    target.touch(0o600)
    link.symlink_to(target)
    cli(*SCAN, EXAMPLE, "-o", link)
    assert link.is_symlink()
    assert target.read_bytes() == cli(*SCAN, EXAMPLE).out
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["genome.fa", "link.fa"])
def test_the_input_is_never_overwritten(cli, tmp_path, name):
    genome = tmp_path / "genome.fa"
    genome.write_bytes(EXAMPLE.read_bytes())
    (tmp_path / "link.fa").symlink_to(genome)
    status, _, err = cli(*SCAN, genome, "-o", tmp_path / name)
    assert (status, "is also an input" in err) == (1, True)
    assert genome.read_bytes() == EXAMPLE.read_bytes()


def test_nor_when_it_is_standard_input(earlier):
    with earlier.open() as stdin:
        assert b"is also an input" in start("-", "-o", earlier, stdin=stdin).communicate()[1]


def test_a_missing_folder(cli, earlier):
    status, _, err = cli(*SCAN, EXAMPLE, "-o", earlier.parent / "absent" / "calls.bed")
    assert (status, "there is no folder" in err) == (1, True)


def test_a_folders_name_makes_no_file(cli, earlier):
    assert "not a folder" in cli(*SCAN, EXAMPLE, "-o", f"{earlier.parent}/new/").err


def test_a_bad_input_leaves_an_earlier_output(cli, earlier):
    assert cli(*SCAN, __file__, "-o", earlier).status == 1


def test_a_full_disk(cli, earlier):
    cli(*SCAN, EXAMPLE)  # Kernels cannot be cached under the limit.
    process = start(
        EXAMPLE, *EVERY_SITE, "-o", earlier, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    assert process.communicate()[1].decode() == f"gpuori: error: cannot write {earlier}: File too large\n"
    assert process.returncode == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output():
    with open("/dev/full", "wb") as full:
        process = start(EXAMPLE, stdout=full)
    assert process.communicate()[1] == b"gpuori: error: cannot write standard output: No space left on device\n"
    assert process.returncode == 1


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(cli, pack):
    out, _ = start("-", stdin=subprocess.PIPE).communicate(pack(fasta({"chrVI": chromosome()})))
    assert out == cli(*SCAN, EXAMPLE).out


def test_piped_into_head(tmp_path):
    genome = tmp_path / "genome.fa"
    genome.write_bytes(fasta({f"copy{i}": chromosome() for i in range(20)}))
    with start(genome, *EVERY_SITE) as process:
        assert process.stdout.readline().startswith(b"copy0\t")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_stopped_midway(earlier, stop, status):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start("-", "-o", earlier, *EVERY_SITE, stdin=subprocess.PIPE, preexec_fn=as_in_a_terminal) as process:
        process.stdin.write(fasta({"long": chromosome() * 40}))
        process.stdin.flush()
        for _ in range(1200):
            if any(path.stat().st_size > 100 for path in earlier.parent.iterdir()):
                break
            time.sleep(0.05)
        else:
            pytest.fail("no calls were written while the input was still open")
        process.send_signal(stop)
        assert (process.wait(timeout=60), process.stderr.read()) == (status, b"")


def test_progress_shows_on_a_terminal_only():
    ours, theirs = pty.openpty()
    with start(EXAMPLE, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        while b" calls, " not in shown:
            shown += os.read(ours, 4096)
        assert process.stdout.read().startswith(b"chrVI\t")
    os.close(ours)
    assert b"Scanned" in shown
    assert start(EXAMPLE).communicate()[1].count(b"\n") == 1
