"""The kernel that turns FASTA bytes into base codes.

    text    >a first\\nACgu\\nNT\\n>b\\nGG
    codes   4 0 1 2 3 4 3 4 2 2            one UNKNOWN stands before each record
    starts    1             8
    names   a\\nb\\n

Runs of plain bases go 64 at a time; every other byte goes through a small state machine.
"""

import numpy as np
from numpy.typing import NDArray

from gpuori import simd
from gpuori.bases import UNKNOWN, A, C, Codes, G, T
from gpuori.jit import kernel
from gpuori.simd import BYTE_LANES

MAX_NAME_BYTES = 1000

# What `state` holds from one call to the next, and the values of its MODE.
MODE, LINE, AFTER_CR = range(3)
BEFORE_RECORDS, LINE_START, IN_SEQUENCE, IN_DESCRIPTION = range(4)

NO_FAULT, BAD_BYTE, NO_NAME, LONG_NAME = range(4)

_CR, _LF, _TAB, _SPACE, _HEADER = b"\r\n\t >"
_NOT_A_BASE = 255
_UPPER_CASE = 0xDF

CODE_OF_BYTE = np.full(256, _NOT_A_BASE, np.uint8)
for _letters, _code in ((b"A", A), (b"C", C), (b"G", G), (b"TU", T), (b"NRYSWKMBDHVX", UNKNOWN)):
    CODE_OF_BYTE[list(_letters + _letters.lower())] = _code

# These six letters differ in their low four bits, which can therefore index a vector lookup.
_COMMON = np.frombuffer(b"ACGTUN", np.uint8)
_LETTER_OF_NIBBLE = np.full(simd.TABLE_SIZE, _NOT_A_BASE, np.uint8)
_LETTER_OF_NIBBLE[_COMMON & 15] = _COMMON
_CODE_OF_NIBBLE = CODE_OF_BYTE[_LETTER_OF_NIBBLE]


def initial_state() -> NDArray[np.int64]:
    return np.array([BEFORE_RECORDS, 1, False], np.int64)


@kernel
def _find_name(text: Codes, header: int) -> tuple[int, int]:
    """Span of the first word after the `>` at `header`. It stops at white space or a control character."""
    start = header + 1
    while start < len(text) and (text[start] == _SPACE or text[start] == _TAB):
        start += 1
    stop = start
    while stop < len(text) and text[stop] > _SPACE:
        stop += 1
    return start, stop


@kernel
def decode(
    text: Codes, state: NDArray[np.int64], codes: Codes, starts: NDArray[np.int64], names: Codes, letters: bool
) -> tuple[int, int, int, int, int]:
    """Decode until `text` ends, a fault is met, or a name or byte-order mark runs off the end.

    `codes` and `names` hold len(text) entries, and `starts` half as many. With `letters`, bases stay as written.
    Returns the fault, the bytes read, and how many codes, starts and bytes of names were written.
    """
    mode, line, after_cr = state[MODE], state[LINE], state[AFTER_CR] != 0
    fault = NO_FAULT
    read = written = records = name_bytes = 0
    while read < len(text):
        if (mode == LINE_START or mode == IN_SEQUENCE) and read + BYTE_LANES < len(text):
            block = simd.load(text, read, BYTE_LANES)
            nibbles = simd.bitwise_and(block, 15)
            upper = simd.bitwise_and(block, _UPPER_CASE)
            run = simd.trailing_zeros(~simd.equal(upper, simd.lookup(_LETTER_OF_NIBBLE, 0, nibbles)))
            if run:
                simd.store(codes, written, block if letters else simd.lookup(_CODE_OF_NIBBLE, 0, nibbles))
                read += run
                written += run
                mode, after_cr = IN_SEQUENCE, False
                if run == BYTE_LANES:
                    continue

        byte = text[read]
        at_line_start = mode == BEFORE_RECORDS or mode == LINE_START
        if byte == _LF or byte == _CR:
            line += byte == _CR or not after_cr
            if mode != BEFORE_RECORDS:
                mode = LINE_START
        elif mode == IN_DESCRIPTION or byte == _SPACE or byte == _TAB:
            pass
        elif mode != BEFORE_RECORDS and CODE_OF_BYTE[byte] != _NOT_A_BASE:
            codes[written] = byte if letters else CODE_OF_BYTE[byte]
            written += 1
            mode = IN_SEQUENCE
        elif at_line_start and byte == _HEADER:
            start, stop = _find_name(text, read)
            if stop - read - 1 > MAX_NAME_BYTES:
                fault = LONG_NAME
                break
            if stop == len(text):
                break
            after = text[stop]
            if after != _SPACE and after != _TAB and after != _LF and after != _CR:
                fault, read = BAD_BYTE, stop
                break
            if start == stop:
                fault = NO_NAME
                break
            for at in range(start, stop):
                names[name_bytes + at - start] = text[at]
            name_bytes += stop - start + 1
            names[name_bytes - 1] = _LF
            codes[written] = UNKNOWN
            written += 1
            starts[records] = written
            records += 1
            mode, read = IN_DESCRIPTION, stop - 1
        elif at_line_start and byte == 0xEF and read + 2 >= len(text):
            break
        elif at_line_start and byte == 0xEF and text[read + 1] == 0xBB and text[read + 2] == 0xBF:
            read += 2  # A byte-order mark; `cat` leaves them before later records too.
        else:
            fault = BAD_BYTE
            break
        after_cr = byte == _CR
        read += 1
    state[MODE], state[LINE], state[AFTER_CR] = mode, line, after_cr
    return fault, read, written, records, name_bytes
