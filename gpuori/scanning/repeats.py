"""Masking simple repeats. An AT-rich one has every mark of an origin, and would also flatter the sites beside it."""

import numpy as np

from gpuori import simd
from gpuori.bases import UNKNOWN, Codes
from gpuori.jit import kernel
from gpuori.simd import BYTE_LANES

LONGEST_UNIT = 12
LEAST_REPEAT = 36  # bases

# A repeat matches itself one unit on for 24 bases or more, and so throughout some aligned 8.
_CHUNK = 8
_LOW_BITS, _HIGH_BITS = np.uint64(0x0101_0101_0101_0101), np.uint64(0x8080_8080_8080_8080)


@kernel
def mask_repeats(codes: Codes) -> None:
    """Make unknown each exact tandem repeat of LEAST_REPEAT bases or more. `codes` has a batch's guards."""
    spans = []
    # Every shorter unit divides one of these.
    for unit in range(LONGEST_UNIT // 2 + 1, LONGEST_UNIT + 1):
        seen = 0
        for at in range(BYTE_LANES, len(codes) - BYTE_LANES, BYTE_LANES):
            here = simd.load(codes, at, BYTE_LANES)
            breaks = ~simd.equal(here, simd.load(codes, at + unit, BYTE_LANES)) | simd.equal(here, UNKNOWN)
            if (breaks - _LOW_BITS) & ~breaks & _HIGH_BITS == 0:  # No chunk is without a break.
                continue
            for offset in range(0, BYTE_LANES, _CHUNK):
                start = end = at + offset
                if start >= seen and breaks >> np.uint64(offset) & np.uint64(0xFF) == 0:
                    while codes[start - 1] == codes[start - 1 + unit] != UNKNOWN:
                        start -= 1
                    while codes[end] == codes[end + unit] != UNKNOWN:
                        end += 1
                    seen = end
                    if end + unit - start >= LEAST_REPEAT:
                        spans.append((start, end + unit))
    for start, end in spans:
        codes[start:end] = UNKNOWN
