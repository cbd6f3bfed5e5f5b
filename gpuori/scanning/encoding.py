"""The encoding loop: a genome's windows or whole records, as blocks of rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Backend, Batch, DeviceArray
from gpuori.bases import Codes
from gpuori.errors import InputError
from gpuori.features.plan import EncodingPlan
from gpuori.formats.genome import GenomeReader, Sequences
from gpuori.formats.pieces import Piece, numbered_records
from gpuori.formats.tables import Block
from gpuori.scanning.batching import Batcher
from gpuori.scanning.parallel import map_in_order
from gpuori.scanning.windows import Grid, Windows, record_parts

# A record is summed in parts of this length: small enough for exact counts, and for a GPU's blocks to share it.
LONGEST_PART = 1 << 16
_MOST_WORKERS = 16  # Each has blocks in flight, so this bounds memory.


@dataclass(frozen=True, eq=False)
class _Job:
    batch: Batch
    windows: Windows
    is_part: bool = False  # of one record, whose sums are to be gathered
    is_final: bool = True

    def cropped(self) -> "_Job":
        """With only the codes that its windows cover, so that a batch of many jobs is not uploaded for each."""
        batch, (records, starts, ends) = self.batch, self.windows
        low, owned = int(starts[0]), self.batch.owned
        codes, owned = batch.codes[low : ends[-1] + 1], range(owned.start - low, owned.stop - low)
        batch = replace(
            batch,
            codes=codes,
            starts=batch.starts - low,
            ends=batch.ends - low,
            offsets=batch.offsets + low,
            owned=owned,
        )
        return replace(self, batch=batch, windows=Windows(records, starts - low, ends - low))


class Encoder:
    """Rows for sliding windows, or with no grid one for each record, in the order of the input."""

    def __init__(
        self, plan: EncodingPlan, backend: Backend[Any], grid: Grid | None = None, workers: int = _MOST_WORKERS
    ) -> None:
        self.workers = min(workers, backend.workers)
        self.plan = plan
        self.backend = backend
        self.grid = grid
        self.longest_part = LONGEST_PART
        self.block_rows = max(backend.block_bytes // (4 * len(plan) + 32), 1)

    def count(self, genome: Sequences) -> tuple[int, Batcher]:
        """How many rows there will be, and the tally of records. Reads the whole input, so also finds its faults."""
        batcher = self._batcher(self.backend.batch_size)
        rows = sum(
            len(self.grid.windows(batch).starts) if self.grid else int(record_parts(batch)[1].sum())
            for batch in batcher.batches(GenomeReader(genome))
        )
        return rows, batcher

    def blocks(self, genome: Sequences, into: DeviceArray | None = None) -> Iterator[Block]:
        """With `into`, an array on the device with a row for each, the blocks are computed in place there."""
        return self._blocks(GenomeReader(genome), into)

    def matrix(self, sequences: Sequence[Codes]) -> DeviceArray:
        """A row for each, on the device. For an encoder with no grid."""
        matrix = self.backend.empty((len(sequences), len(self.plan)))
        for _ in self._blocks([numbered_records(sequences)], matrix):
            pass
        return matrix

    def _blocks(self, pieces: Iterable[Piece], into: DeviceArray | None) -> Iterator[Block]:
        def work(placed: tuple[int, _Job]) -> tuple[int, _Job, DeviceArray]:
            row, job = placed[0], placed[1].cropped()
            if into is not None and row + len(job.windows.starts) > len(into):
                raise InputError("the input changed while it was being read")
            with self.backend.load(job.batch) as loaded:
                if job.is_part:
                    return row, job, self._sum_part(loaded, job)
                _, starts, ends = job.windows
                out = (
                    self.backend.empty((len(starts), len(self.plan))) if into is None else into[row : row + len(starts)]
                )
                self.backend.encode(loaded, starts, ends, self.plan, out)
                return row, job, self.backend.to_host(out) if into is None else out

        gathered = 0
        for row, job, result in map_in_order(work, self._jobs(pieces), self.workers):
            if job.is_part:
                gathered = gathered + result
                if not job.is_final:
                    continue
                result, gathered = self.plan.columns_from(np.asarray(gathered))[None], 0
                if into is not None:
                    self.backend.copy_in(result, into[row : row + 1])
            records, starts, ends = job.windows
            offsets = job.batch.offsets[records]
            names = [job.batch.names[record] for record in records.tolist()]
            yield Block(names, (starts + offsets) * (self.grid is not None), ends + offsets, result)

    def _batcher(self, size: int) -> Batcher:
        if self.grid:
            return Batcher(size, margin=self.grid.window, shortest=self.grid.window)
        return Batcher(size, margin=self.plan.longest_word + 1, shortest=self.plan.longest_word)

    def _jobs(self, pieces: Iterable[Piece]) -> Iterator[tuple[int, _Job]]:
        """Each with the number of its first row."""
        size = min(self.backend.batch_size, self.block_rows * self.grid.step) if self.grid else self.backend.batch_size
        row = 0
        for batch in self._batcher(size).batches(pieces):
            for job in self._in_blocks(batch, self.grid.windows(batch)) if self.grid else self._record_jobs(batch):
                yield row, job
                row += len(job.windows.starts) * job.is_final

    def _in_blocks(self, batch: Batch, windows: Windows) -> Iterator[_Job]:
        for first in range(0, len(windows.starts), self.block_rows):
            yield _Job(batch, windows.part(slice(first, first + self.block_rows)))

    def _record_jobs(self, batch: Batch) -> Iterator[_Job]:
        windows, final = record_parts(batch)
        separator_is_owned = -batch.offsets[windows.records] > batch.owned.start
        whole = separator_is_owned & final & (windows.ends - windows.starts <= self.longest_part)
        done = 0
        for index in np.flatnonzero(~whole).tolist():
            yield from self._in_blocks(batch, windows.part(slice(done, index)))
            yield _Job(batch, windows.part(slice(index, index + 1)), is_part=True, is_final=bool(final[index]))
            done = index + 1
        yield from self._in_blocks(batch, windows.part(slice(done, None)))

    def _sum_part(self, loaded: Any, job: _Job) -> NDArray[np.int64]:
        """Sums over the words that start in the batch's own stretch of one record.

        Those that start in [a, b) are the words within [a, b + longest word), less the words within the part from b on.
        """
        start, end = int(job.windows.starts[0]), int(job.windows.ends[0])
        stop = min(end, job.batch.owned.stop)
        cuts = np.array([start, *range(start + self.longest_part, stop, self.longest_part), stop])
        reach = np.minimum(cuts[1:] + self.plan.longest_word, end)
        sums = self.backend.sum_windows(loaded, np.concatenate([cuts[:-1], cuts[1:]]), np.tile(reach, 2), self.plan)
        with_overhang, overhang = self.backend.to_host(sums).reshape(2, len(reach), -1).sum(axis=1)
        return np.array(with_overhang - overhang, np.int64)
