"""The launcher of kernels/encoder.cu."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cuda.device import NULL, Gpu
from gpuori.backends.cuda.sources import SHARED_CELLS
from gpuori.backends.interface import DeviceArray
from gpuori.features.columns import LEAST_DIVISOR
from gpuori.features.plan import MAX_SCALERS, TALLIES_END, WORDS, EncodingPlan

# A block counts its first window from nothing, so long runs save work; but this many blocks are needed to fill a GPU.
_BLOCKS_WANTED = 1024
_LONGEST_RUN = 64


@lru_cache(maxsize=16)
def _packed(plan: EncodingPlan) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
    """The shape of each tally, and each column in eight bytes."""
    tallies_per_shape = plan.shapes[:, TALLIES_END] - plan.shapes[:, WORDS]
    columns = [(plan.sources * MAX_SCALERS + plan.scaler_of).astype(np.uint32), plan.weights.view(np.uint32)]
    return np.repeat(np.arange(len(plan.shapes), dtype=np.int32), tallies_per_shape), np.column_stack(columns)


def launch_encoder(
    gpu: Gpu,
    codes: DeviceArray,
    starts: DeviceArray,
    ends: DeviceArray,
    plan: EncodingPlan,
    values: DeviceArray = NULL,
    sums: DeviceArray = NULL,
) -> None:
    windows = len(starts)
    run = min(-(-windows // _BLOCKS_WANTED), _LONGEST_RUN)
    spill = (
        gpu.cupy.empty((-(-windows // run), plan.count_cells), np.int32) if plan.count_cells > SHARED_CELLS else NULL
    )
    shape_of_tally, columns = _packed(plan)
    gpu.launch(
        "encode_windows", windows, run,
        codes, starts, ends, windows, run, plan.shapes, shape_of_tally, plan.tallies, plan.tables, plan.count_cells,
        plan.scalers, plan.scaler_weights, len(plan.scalers), plan.terms, np.float64(LEAST_DIVISOR),
        columns, len(plan), spill, values, sums,
    )  # fmt: skip
