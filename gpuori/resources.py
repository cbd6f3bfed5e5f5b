"""Files that stand inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "kernels").is_dir() else _PACKAGE.parent

KERNELS = _ROOT / "kernels"
EXAMPLE = _ROOT / "examples" / "chrVI.fa.gz"  # S. cerevisiae chromosome VI
