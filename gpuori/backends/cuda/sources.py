"""The CUDA sources as they are compiled. The constants come from Python, so that the backends cannot drift apart."""

from pathlib import Path

from gpuori import bases
from gpuori.backends import interface
from gpuori.features import tracks
from gpuori.models import locator

BLOCK = 256  # threads, in every kernel
TRACK_TILE = BLOCK - 10  # words
MOTIF_TILE = 8 * BLOCK - 64  # positions
SCORER_TILE = 32  # sites

COMPILE_OPTIONS = ("--std=c++17",)

SOURCE_OF_KERNEL = {
    "mark_tracks": "tracks.cu",
    "find_sites": "motifs.cu",
    "measure_sites": "context.cu",
    "score_sites": "scorer.cu",
}

_PACKAGE = Path(__file__).parents[2]
# Inside the package in a wheel, and beside it in a checkout.
_FOLDER = _PACKAGE / "kernels" if (_PACKAGE / "kernels").is_dir() else _PACKAGE.parent / "kernels"


def _constants() -> dict[str, int]:
    constants = {"UNKNOWN": bases.UNKNOWN} | {f"TRACK_{track.name}": track.value for track in tracks.Track}
    for namespace in (vars(tracks), vars(locator), vars(interface), globals()):
        constants |= {name: value for name, value in namespace.items() if name.isupper() and type(value) is int}
    return constants


def source_of(file_name: str) -> str:
    """One self-contained text: CuPy's cache would not notice a change in an included file."""
    constants = "".join(f"constexpr int {name} = {value};\n" for name, value in _constants().items())
    files = (f'#line 1 "{name}"\n{(_FOLDER / name).read_text()}' for name in ("common.cuh", file_name))
    return constants + "".join(files)
