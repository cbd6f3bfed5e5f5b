"""Each stage's time on one thread, beside the least that its bytes and operations allow (docs/speed.md).

The rates of an ideal core are those of AVX-512 on Zen 5. Its clock and the speed of reading a file are measured.
"""

from pathlib import Path

import numba
import numpy as np

import gpuori
from bench.common import median_seconds
from gpuori.backends.cpu import CpuBackend
from gpuori.features.tracks import TRACK_COUNT
from gpuori.formats.genome import GenomeReader
from gpuori.models.catalogue import find_species
from gpuori.models.classifiers import Forest
from gpuori.models.locator import HALF_WIDTH, MOTIF_STEPS
from gpuori.resources import EXAMPLE
from gpuori.scanning.batching import as_one_batch

# In one cycle: loads or stores of any width, shuffles, other vector operations, and multiply-adds of 16 floats.
ACCESSES, SHUFFLES, OPERATIONS, MULTIPLY_ADDS = 2, 2, 4, 2
SCALAR_LOADS = 4
_CHAIN = 10**8


@numba.njit
def _chain(value: int) -> int:
    """A multiplication takes three cycles and an exclusive or one, and each waits for the last."""
    for _ in range(_CHAIN):
        value = value * value ^ 12345
    return value


def _locator_cycles(model: gpuori.Locator) -> dict[str, float]:
    """Per base."""
    batch = as_one_batch(GenomeReader(EXAMPLE))
    with CpuBackend().load(batch) as loaded:
        sites = len(CpuBackend().find_sites(loaded, model.motifs)) / len(batch.codes)
    features, edges, trees = len(model.features), len(model.features.edges), len(model.scorer.leaves)
    track_accesses = (1 + 2 * TRACK_COUNT) / 64  # A word of bases is read, and each track's bits and total are written.
    site_accesses = 2 * MOTIF_STEPS + 4 * edges + 3 * features / 16
    return {
        "repeats": 7 / 64 / ACCESSES,
        "sites": len(model.motifs) * 2 * HALF_WIDTH / 64 / SHUFFLES,
        "features": (track_accesses + sites * site_accesses) / ACCESSES,
        "scores": sites * (trees * (7 / 32 + 8 / 16) + features * 2 / 16) / OPERATIONS,
    }


def _window_cycles(model: gpuori.WindowModel) -> dict[str, float]:
    plan, stack = model.scorer.plan, model.scorer.stack
    # A word that enters or leaves is loaded twice, and its count or table is loaded and stored.
    features = (2 * model.step * len(plan.shapes) * 4 + 3 * len(plan) / 16) / ACCESSES
    steps = sum(int(one.classifier.walk.depths.sum()) for one in stack.members if isinstance(one.classifier, Forest))
    exponentials = sum(len(layer.weights) for layer in stack.layers if layer.gamma) * 14 / 8
    scores = (stack.products_per_row / 16 + exponentials) / MULTIPLY_ADDS + 4 * steps / SCALAR_LOADS
    return {"features": features / model.step, "scores": scores / model.step}


def stages(fasta: Path, bases: int) -> dict[str, object]:
    """In nanoseconds a base."""
    buffer = np.empty(1 << 20, np.uint8)

    def read() -> None:
        with fasta.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass

    seconds = median_seconds({"chain": lambda: _chain(3), "read": read})
    gigahertz = 4 * _CHAIN / seconds["chain"] / 1e9
    report: dict[str, object] = {"gigahertz": round(gigahertz, 2)}
    for method, count in (("locator", _locator_cycles), ("yoripred", _window_cycles)):
        cycles = count(gpuori.load_model(find_species("sc").model_path(method)))
        floors = {stage: value / gigahertz for stage, value in cycles.items()}
        floors |= {"read": 1e9 * seconds["read"] / bases} if method == "locator" else {}
        floors["scan"] = sum(floors.values())
        taken = {row.stage: 1e3 / row.mbp_per_s for row in gpuori.bench(methods=[method], device="cpu", threads=1)}
        report[method] = {
            stage: {"ns": round(ns, 3), "floor": round(floors[stage], 3), "times": round(ns / floors[stage], 1)}
            for stage, ns in taken.items()
            if stage in floors
        }
    return report
