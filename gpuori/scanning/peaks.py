"""From scored sites to calls: a site is called when no site near it is better."""

from collections.abc import Container
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.interface import Batch, Sites, split_sites
from gpuori.bases import UNKNOWN
from gpuori.formats.bed import Call
from gpuori.jit import kernel
from gpuori.models.calibration import Calibration
from gpuori.models.locator import HALF_CORE


class SiteShapes(Protocol):
    """For each kind of site, what a call there looks like. See `Motifs`."""

    @property
    def cores(self) -> NDArray[np.int32]: ...

    @property
    def extents(self) -> NDArray[np.int32]: ...

    @property
    def stranded(self) -> NDArray[np.bool_]: ...


def core_centres(sites: Sites, shapes: SiteShapes) -> NDArray[np.int64]:
    position, motif, reverse = split_sites(sites)
    return np.where(reverse, position - 1 - shapes.cores[motif], position + shapes.cores[motif])


@kernel
def _unbeaten(
    centres: NDArray[np.int64],
    records: NDArray[np.intp],
    ranks: NDArray[np.int64],
    reverse: NDArray[np.bool_],
    reach: int,
    circular: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    """Of equals on one strand, the one further 5' wins. Equals on opposite strands both stand: in a palindrome, no
    choice between them could be the same on the reverse complement. On a circle, nothing is further 5'."""
    unbeaten = np.ones(len(centres), np.bool_)
    for i in range(len(centres)):
        for step in (-1, 1):
            j = i + step
            while unbeaten[i] and 0 <= j < len(centres) and records[j] == records[i]:
                if abs(centres[j] - centres[i]) >= reach:
                    break
                wins_tie = reverse[j] == reverse[i] and reverse[i] == (step == 1) and not circular[records[i]]
                unbeaten[i] = ranks[j] < ranks[i] or (ranks[j] == ranks[i] and not wins_tie)
                j += step
    return unbeaten


def find_peaks(
    batch: Batch,
    sites: Sites,
    scores: NDArray[np.int32],
    shapes: SiteShapes,
    min_distance: int,
    circles: Container[str] = (),
) -> NDArray[np.intp]:
    """Indices of the sites that are the best within `min_distance` on their record."""
    centres = core_centres(sites, shapes)
    order: NDArray[np.intp] = np.argsort(centres)
    order = order[batch.codes[centres[order]] != UNKNOWN]
    _, motif, reverse = split_sites(sites[order])
    circular = np.zeros(len(batch.names), np.bool_)
    if circles:
        circular[:] = [name in circles for name in batch.names]
    ranks = scores[order].astype(np.int64) * len(shapes.cores) - motif
    return np.extract(
        _unbeaten(centres[order], batch.record_at(centres[order]), ranks, reverse, min_distance, circular), order
    )


def make_calls(
    batch: Batch, peaks: Sites, scores: NDArray[np.int32], shapes: SiteShapes, calibration: Calibration
) -> list[Call]:
    """The calls that start in the batch's own stretch, in order of record and start."""
    _, motif, reverse = split_sites(peaks)
    centres = core_centres(peaks, shapes)
    records = batch.record_at(centres)
    starts = np.maximum(centres - shapes.extents[motif, 1 * reverse], batch.starts[records])
    ends = np.minimum(centres + 1 + shapes.extents[motif, 1 - reverse], batch.ends[records])
    order = np.lexsort((peaks, centres, starts))
    order = order[batch.owns(starts[order])]
    coordinates = np.stack([starts, ends, centres - HALF_CORE, centres + HALF_CORE + 1]) + batch.offsets[records]
    strands = np.where(shapes.stranded[motif], np.where(reverse, "-", "+"), ".")
    columns = (records[order], coordinates.T[order], calibration.probabilities(scores[order]), strands[order])
    return [
        Call(batch.names[record], start, end, probability, strand, core_start, core_end)
        for record, (start, end, core_start, core_end), probability, strand in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]
