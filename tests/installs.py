"""Each way of installing, into a clean environment outside the checkout: `make install-check`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import EXAMPLE, ROOT

# Root writes to read-only folders unless it gives up the right to.
AS_ANY_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
EXPECTED = ROOT / "tests" / "models" / "format1.locator.bed"


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", "sdist", "git"])
def home(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "git":
        source = f"git+{ROOT.as_uri()}"
    else:
        run(sys.executable, "-m", "build", f"--{request.param}", "--outdir", folder / "dist", ROOT)
        (source,) = (folder / "dist").iterdir()
    run(sys.executable, "-m", "venv", folder / "env")
    run(folder / "env" / "bin" / "pip", "install", "--quiet", source)
    shutil.copy(EXAMPLE, folder / "genome.fa.gz")
    return folder


@pytest.fixture
def package(home):
    """With no compiled kernel in it."""
    (folder,) = home.glob("env/lib/*/site-packages/gpuori")
    for cached in folder.rglob("*.nb[ic]"):
        cached.unlink()
    return folder


def scan(home, *options):
    return [home / "env" / "bin" / "gpuori", "scan", home / "genome.fa.gz", "--species", "sc", *options]


def test_many_processes_start_on_a_cold_cache_and_then_everything_works(home, package):
    processes = [subprocess.Popen(scan(home), stdout=subprocess.PIPE, text=True, cwd=home) for _ in range(6)]
    assert [(process.communicate()[0], process.returncode) for process in processes] == [(EXPECTED.read_text(), 0)] * 6
    assert "data saved" not in run(*scan(home), cwd=home, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"})

    run(*scan(home, "--method", "yoripred", "-o", "r.html", "-o", "r.bw", "-o", "r.gb"), cwd=home)
    assert "Replication origins" in (home / "r.html").read_text()
    assert run(home / "env" / "bin" / "gpuori", "doctor", cwd=home).split()[:2] == ["cpu", "works"]
    for folder in ("kernels", "gpuori/models/bundled", "gpuori/views/templates"):
        installed = package / Path(folder.removeprefix("gpuori/"))
        assert sorted(os.listdir(installed)) == sorted(os.listdir(ROOT / folder))
    (record,) = package.parent.glob("gpuori-*.dist-info/RECORD")
    assert {line.split("/")[0] for line in record.read_text().splitlines()} == {"..", "gpuori", record.parent.name}


def test_a_read_only_install_with_no_writable_home(home, package):
    (home / "genome.fa").write_text(run("gzip", "-dc", home / "genome.fa.gz"))
    environment = {"PATH": os.environ["PATH"], "HOME": str(home / "env")}
    run("chmod", "-R", "a-w", home)
    try:
        command = [*AS_ANY_USER, *scan(home, "--region", "chrVI")]
        command[command.index(home / "genome.fa.gz")] = home / "genome.fa"
        assert run(*command, cwd=home, env=environment) == EXPECTED.read_text()
        assert not [*home.rglob("*.nb[ic]"), *home.rglob("*.fai")]
    finally:
        run("chmod", "-R", "u+w", home)
