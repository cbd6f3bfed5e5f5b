"""Sequences to feature matrices."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gpuori.backends import select_backend
from gpuori.errors import InputError, UsageError, sample_of
from gpuori.features.encodings import columns_of
from gpuori.features.plan import EncodingPlan
from gpuori.formats.genome import Sequences, named, rereadable
from gpuori.formats.source import PathLike
from gpuori.formats.tables import Block, choose_writer
from gpuori.scanning.encoding import Encoder
from gpuori.scanning.windows import Grid

Encodings = str | Iterable[str]


@dataclass(frozen=True)
class EncodingSummary:
    rows: int
    columns: int
    bases: int
    records: int
    short_records: int  # shorter than the window or, with none, than the longest word
    device: str


def column_names(encoding: Encodings = "all") -> list[str]:
    """The names of `encode`'s columns, in order."""
    return [column.name for column in columns_of(encoding)]


def encode(
    sequences: Sequences | Iterable[str],
    encoding: Encodings = "all",
    *,
    window: int | None = None,
    step: int | None = None,
    columns: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> Any:
    """A float32 matrix with a row for each record, or for each window: a NumPy array, or CuPy's on "cuda".

    Args:
        sequences: a FASTA file, a mapping of names to sequences, or a list of sequences.
        encoding: one or several, such as "all", "eiip" or "pseknc:k=4:lambda=3".
        window: slide a window of this many bases. Records that are shorter give no row.
        step: how far the window moves. Default: its own length.
        columns: compute only these columns of the encodings, in this order.
    """
    encoder = _encoder(encoding, window, step, columns, device, threads)
    if encoder.backend.device == "cuda":
        encoder.block_rows *= 32  # Blocks computed in place take no memory, and a GPU needs large ones.
    with rereadable(named(sequences)) as genome:
        rows, _ = encoder.count(genome)
        matrix = encoder.backend.empty((rows, len(encoder.plan)))
        for _ in _exactly(rows, encoder.blocks(genome, into=matrix)):
            pass
    return matrix


def encode_blocks(
    sequences: Sequences | Iterable[str],
    encoding: Encodings = "all",
    *,
    window: int | None = None,
    step: int | None = None,
    columns: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
) -> Iterator[Block]:
    """The rows of `encode` in bounded memory, as blocks with `records`, `starts`, `ends` and NumPy `values`."""
    return _encoder(encoding, window, step, columns, device, threads).blocks(named(sequences))


def encode_to_file(
    sequences: Sequences | Iterable[str],
    output: PathLike,
    encoding: Encodings = "all",
    *,
    window: int | None = None,
    step: int | None = None,
    columns: Iterable[str] | None = None,
    device: str = "cpu",
    threads: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> EncodingSummary:
    """Stream the rows of `encode` to .tsv, .npy or .parquet. `progress` is told the rows done, and their total."""
    write = choose_writer(output)
    encoder = _encoder(encoding, window, step, columns, device, threads)
    source = named(sequences)
    with rereadable(source) as genome:
        rows, tally = encoder.count(genome)
        inputs = [] if isinstance(source, Mapping) else [source]
        write(_exactly(rows, encoder.blocks(genome), progress), output, encoder.plan.names, rows, inputs)
    return EncodingSummary(
        rows, len(encoder.plan), tally.bases, tally.records, tally.short_records, encoder.backend.device
    )


def _encoder(
    encoding: Encodings,
    window: int | None,
    step: int | None,
    names: Iterable[str] | None,
    device: str,
    threads: int | None,
) -> Encoder:
    if window is None and step is not None:
        raise UsageError("a step needs a window")
    columns = columns_of(encoding)
    if names is not None:
        by_name, names = {column.name: column for column in columns}, list(names)
        if strangers := [name for name in names if name not in by_name]:
            raise UsageError(f"the encodings have no column {sample_of(strangers)}; they have {sample_of(by_name)}")
        if not names:
            raise UsageError("no column is given")
        columns = [by_name[name] for name in names]
    plan = EncodingPlan(columns)
    grid = None if window is None else Grid(window, window if step is None else step)
    if grid and grid.window < plan.longest_word:
        raise UsageError(f"a window of {window} bp cannot hold the encodings' longest word, of {plan.longest_word} bp")
    return Encoder(plan, select_backend(device, threads), grid)


def _exactly(
    rows: int, blocks: Iterable[Block], progress: Callable[[int, int], None] = lambda done, total: None
) -> Iterator[Block]:
    done = 0
    for block in blocks:
        yield block
        done += len(block.records)
        progress(done, rows)
    if done != rows:
        raise InputError("the input changed while it was being read")
