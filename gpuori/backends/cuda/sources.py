"""The CUDA sources as they are compiled. The constants come from Python, so that the backends cannot drift apart."""

from gpuori import bases
from gpuori.backends import interface
from gpuori.features import plan, tracks
from gpuori.models import locator
from gpuori.resources import KERNELS

BLOCK = 256  # threads, in every kernel
TRACK_TILE = BLOCK - 10  # words
MOTIF_TILE = 8 * BLOCK - 64  # positions
SCORER_TILE = 32  # sites
ROW_TILE = BLOCK // 32  # rows, with a warp to each
SHARED_CELLS = 5632  # Word counts that a block keeps in shared memory: k-mers up to 6, and gapped pairs.

# Without fused multiply-adds, floating point rounds as it does on the CPU.
COMPILE_OPTIONS = ("--std=c++17", "--fmad=false")

SOURCE_OF_KERNEL = {
    "mark_tracks": "tracks.cu",
    "find_sites": "motifs.cu",
    "measure_sites": "context.cu",
    "score_sites": "scorer.cu",
    "encode_windows": "encoder.cu",
    "score_forest": "classifiers.cu",
    "standardise_float32": "classifiers.cu",
    "standardise_float64": "classifiers.cu",
    "sum_units_float32": "classifiers.cu",
    "sum_units_float64": "classifiers.cu",
    "store_probabilities": "classifiers.cu",
}


def _constants() -> dict[str, int]:
    constants = {"UNKNOWN": bases.UNKNOWN} | {f"TRACK_{track.name}": track.value for track in tracks.Track}
    for namespace in (vars(tracks), vars(plan), vars(locator), vars(interface), globals()):
        constants |= {name: value for name, value in namespace.items() if name.isupper() and type(value) is int}
    return constants


def source_of(file_name: str) -> str:
    """One self-contained text: CuPy's cache would not notice a change in an included file."""
    constants = "".join(f"[[maybe_unused]] constexpr int {name} = {value};\n" for name, value in _constants().items())
    files = (f'#line 1 "{name}"\n{(KERNELS / name).read_text()}' for name in ("common.cuh", file_name))
    return constants + "".join(files)
