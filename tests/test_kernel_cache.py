import os
import shutil
import subprocess
import sys

from tests.samples import ROOT


def test_the_cache_notices_a_constant_from_another_file_and_survives_damage(tmp_path):
    package = tmp_path / "gpuori"
    package.mkdir()
    shutil.copy(ROOT / "gpuori" / "jit.py", package)
    (package / "__init__.py").write_text("")
    (package / "user.py").write_text(
        "from gpuori import constants, jit\n@jit.kernel\ndef get():\n    return constants.K\n"
    )
    program = "from gpuori.user import get; print(get(), sum(get.stats.cache_hits.values()))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def value_and_hits(constant):
        (package / "constants.py").write_text(f"K = {constant}\n")
        return subprocess.check_output(
            [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
        ).split()

    assert [value_and_hits(constant) for constant in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:5])
    assert [value_and_hits(2), value_and_hits(2)] == [["2", "0"], ["2", "1"]]
