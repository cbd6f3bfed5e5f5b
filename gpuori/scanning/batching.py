"""Cutting the stream of pieces into batches. Long records are cut with overlap, and short ones packed together."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from gpuori.backends.interface import GUARD, WORD, Batch
from gpuori.bases import UNKNOWN, Codes
from gpuori.errors import InputError
from gpuori.formats.pieces import Piece


def _guarded(parts: list[Codes]) -> Codes:
    guards = np.full(GUARD + -sum(map(len, parts)) % WORD, UNKNOWN, np.uint8)
    return np.concatenate([guards[:GUARD], *parts, guards])


def cut_out(batch: Batch, low: int, high: int) -> tuple[Batch, int]:
    """A stretch of a batch as a batch of its own, and what to add to an index to go from the first to the second."""
    low, high = max(low, 0), min(high, len(batch.codes))
    first, last = np.maximum(batch.record_at(np.array([low, high - 1])), 0)
    records, shift = slice(first, last + 1), GUARD - low
    starts, ends = (np.clip(bounds[records], low, high) + shift for bounds in (batch.starts, batch.ends))
    labels = batch.offsets[records] - shift, batch.circles[records], batch.names[records]
    return Batch(_guarded([batch.codes[low:high]]), starts, ends, *labels, range(GUARD, high + shift)), shift


class Batcher:
    """Each batch owns `size` codes of the stream, and carries `margin` more on each side.

    Positions here count codes from the start of the stream.
    """

    def __init__(self, size: int, margin: int, shortest: int = 0) -> None:
        self.offset = 0  # The coordinate of a record's first base, which for a region is not 0.
        self.size = size
        self.margin = margin
        self.records = 0
        self.short_records = 0  # those under `shortest` bases
        self._shortest = shortest
        self._pieces: deque[tuple[int, Piece]] = deque()
        self._names: list[str] = []
        self._starts: list[int] = []
        self._read = 0

    @property
    def bases(self) -> int:
        return self._read - self.records

    def batches(self, pieces: Iterable[Piece]) -> Iterator[Batch]:
        owned = 0
        for piece in pieces:
            self._take(piece)
            while self._read >= owned + self.size + self.margin:
                yield self._cut(owned, owned + self.size)
                owned += self.size
        if self.records:
            self.short_records += int(self._read - self._starts[-1] < self._shortest)
        for start in range(owned, self._read, self.size):
            yield self._cut(start, min(start + self.size, self._read))

    def _take(self, piece: Piece) -> None:
        self._pieces.append((self._read, piece))
        if piece.names:
            starts = piece.starts + self._read
            lengths = np.diff(starts, prepend=self._starts[-1:]) - 1
            self.short_records += int(np.count_nonzero(lengths < self._shortest))
            self.records += len(starts)
            self._starts += starts.tolist()
            self._names += piece.names
        self._read += len(piece.codes)

    def _cut(self, owned_start: int, owned_stop: int) -> Batch:
        low, high = max(owned_start - self.margin, 0), min(owned_stop + self.margin, self._read)
        self._forget_before(low)
        parts = [piece.codes[max(low - at, 0) : high - at] for at, piece in self._pieces if at < high]
        codes = _guarded(parts)

        count = bisect_right(self._starts, high)
        starts = np.array(self._starts[:count], np.int64)
        ends = np.append(starts[1:] - 1, high)
        shift = GUARD - low
        owned = range(owned_start + shift, owned_stop + shift)
        spans = np.maximum(starts, low) + shift, ends + shift
        offsets = self.offset - starts - shift
        return Batch(codes, *spans, offsets, np.zeros(count, np.int64), self._names[:count], owned)

    def _forget_before(self, position: int) -> None:
        while len(self._pieces) > 1 and self._pieces[1][0] <= position:
            self._pieces.popleft()
        current = max(bisect_right(self._starts, position) - 1, 0)
        del self._starts[:current], self._names[:current]


def as_one_batch(pieces: Iterable[Piece]) -> Batch:
    for batch in Batcher(size=1 << 62, margin=0).batches(pieces):
        return batch
    raise InputError("the genome has no sequences")
