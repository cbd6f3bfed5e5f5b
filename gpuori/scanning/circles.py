"""Circular records. Each is scanned as a line that runs on into its own start, and the calls are folded back."""

from collections.abc import Container, Iterable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Batch
from gpuori.bases import Codes
from gpuori.formats.bed import Call
from gpuori.formats.pieces import Piece, by_record, record_opening


class Circles:
    """With two margins of extension, each base has one copy with a full margin on both sides. Its calls are kept."""

    def __init__(self, names: Container[str], margin: int, shortest: int) -> None:
        self._names = names
        self._margin = margin
        self._shortest = shortest
        self._lengths: dict[str, int] = {}
        self.added_bases = 0

    def unroll(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        name, length = "", 0
        head: list[Codes] = []
        for opened, codes in by_record(pieces):
            if opened is not None:
                yield from self._close(name, head, length)
                yield record_opening(opened)
                name, head, length = opened, [], 0
            if length < 2 * self._margin:
                head.append(codes[: 2 * self._margin - length])
            length += len(codes)
            yield Piece(codes)
        yield from self._close(name, head, length)

    def _close(self, name: str, head: list[Codes], length: int) -> Iterator[Piece]:
        if name in self._names:
            self._lengths[name] = length
            if length >= self._shortest:
                self.added_bases += 2 * self._margin
                yield Piece(np.resize(np.concatenate(head), 2 * self._margin))

    def mark(self, batch: Batch) -> None:
        """Give a batch the lengths of its circles, as far as they are known.

        They matter only in a small circle, which has been read to its end before any of its calls is made, or past a
        circle's end.
        """
        batch.circles[:] = [self._lengths.get(name, 0) for name in batch.names]

    def fold_positions(
        self, batch: Batch, records: NDArray[np.intp], positions: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """Onto the circle, or -1 for the copies that are not kept. For a batch that has been marked."""
        is_circle = np.array([name in self._names for name in batch.names])[records]
        turns = batch.turns[records]
        kept = ~is_circle | ((self._margin <= positions) & (positions < self._margin + turns))
        return np.where(kept, positions % turns, -1)

    def fold(self, calls: Iterable[Call]) -> Iterator[Call]:
        for name, group in groupby(calls, lambda call: call.chrom):
            if name not in self._names:
                yield from group
                continue
            unrolled, length = list(group), self._lengths[name]
            kept = (call for call in unrolled if self._margin <= call.position < self._margin + length)
            yield from sorted(_onto_circle(call, length) for call in kept)


def _onto_circle(call: Call, length: int) -> Call:
    start, end = call.start, call.end
    if end - start > length:
        start = call.position - length // 2
        end = start + length
    turns = call.position // length * length
    return call._replace(
        start=start - turns,
        end=end - turns,
        core_start=call.core_start - turns,
        core_end=call.core_end - turns,
        circle=length,
    )
