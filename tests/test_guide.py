"""The guide's commands, as they stand there."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import ROOT

JOBS = dict(re.findall(r"^## (.*)\n((?:(?!^## ).*\n)*)", (ROOT / "docs" / "guide.md").read_text(), re.MULTILINE))


@pytest.mark.parametrize("job", JOBS)
def test_the_commands_work_and_print_what_the_guide_shows(job, tmp_path, request):
    script, shown = ("".join(re.findall(rf"```{kind}\n(.*?)```", JOBS[job], re.DOTALL)) for kind in ("sh", "text"))
    if "GPUORI_DATA" in script:
        request.getfixturevalue("data")
    if "bedtools" in script and not shutil.which("bedtools"):
        pytest.skip("bedtools is not installed")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "gpuori" in script
    printed = [line.split() for line in done.stdout.splitlines()]
    assert all(line.split() in printed for line in shown.splitlines() if line.strip() not in ("", "..."))


def test_every_link_in_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                    page,
                    anchor,
                )


@pytest.mark.parametrize(
    ("words", "offered"), [("sc", ["scan"]), ("scan x --species s", ["sc", "sp"]), ("scan x --method y", ["yoripred"])]
)
def test_shell_completion(words, offered):
    asked = {
        "_GPUORI_COMPLETE": "complete_bash",
        "COMP_WORDS": f"gpuori {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    done = subprocess.run([sys.executable, "-m", "gpuori"], env=os.environ | asked, capture_output=True, text=True)
    assert done.stdout.split() == offered
