"""The sequence that all fits of one training share, and its sites as examples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend, HostBatch
from gpuori.backends.interface import Batch, Sites, split_sites
from gpuori.formats.genome import GenomeReader
from gpuori.models.locator import HALF_WIDTH, SiteFeatures
from gpuori.scanning.batching import as_one_batch
from gpuori.scanning.repeats import mask_repeats
from gpuori.training import synthetic
from gpuori.training.examples import Examples
from gpuori.training.labelled import Spans
from gpuori.training.sites import site_bases

FRAGMENT_LENGTHS = ((100, 600), (300, 6000))  # like cloned inserts, and like a poor assembly's contigs


@dataclass(frozen=True, eq=False)
class Corpus:
    """All but the decoys have the genome's coordinates, so its sites and labels carry over."""

    genome: HostBatch
    fragments: list[HostBatch]
    cloned: HostBatch
    decoys: HostBatch

    @classmethod
    def of(cls, batch: Batch, origins: Spans, rng: np.random.Generator) -> Self:
        decoys = as_one_batch(GenomeReader(synthetic.decoys(synthetic.pair_counts(batch.codes), rng)))
        for one in (batch, decoys):
            mask_repeats(one.codes)
        fragments = [HostBatch(synthetic.fragmented(batch, *lengths, rng)) for lengths in FRAGMENT_LENGTHS]
        return cls(HostBatch(batch), fragments, HostBatch(synthetic.cloned(batch, origins, rng)), HostBatch(decoys))


def examples_at(
    view: HostBatch, sites: Sites, labels: NDArray[np.int32], features: SiteFeatures, weight: float = 1
) -> Examples:
    """Of the sites whose motif is not cut in this view."""
    position, motif, _ = split_sites(sites)
    whole = position + HALF_WIDTH <= view.batch.ends[view.batch.record_at(position - HALF_WIDTH)]
    values, bases = CpuBackend().measure(view, sites[whole], features).T, site_bases(view.batch.codes, sites[whole])
    pairs = 5 * bases[:, :-1] + bases[:, 1:]
    return Examples(values, motif[whole], pairs, labels[whole], np.full(len(bases), float(weight)))
