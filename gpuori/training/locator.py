"""Training a locator: one fit on everything, and one a fold, whose unseen calls set calibration and threshold."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from gpuori.models.card import Card
from gpuori.models.locator import Locator
from gpuori.scanning.finders import MotifFinder
from gpuori.scanning.parallel import map_in_order
from gpuori.training.calibration import Scored, calibrate_fragments, settle
from gpuori.training.corpus import Corpus
from gpuori.training.examples import BACKGROUND, UNUSED
from gpuori.training.fitting import Fit, fit_locator
from gpuori.training.labelled import LabelledGenome
from gpuori.training.layout import Layout
from gpuori.training.sites import context_windows

FOLDS = 5
FITS = FOLDS + 1


def train_locator(
    genome: LabelledGenome,
    card: Card,
    threads: int = 1,
    advance: Callable[[float], None] = lambda share: None,
    device: str = "cpu",
) -> Locator:
    """`card` gives the context and the seed. The result does not depend on `threads`."""
    layout, rng = Layout.of(genome, FOLDS), np.random.default_rng([card.seed, FITS])
    origins, folds = layout.origins, layout.folds
    corpus, windows = Corpus.of(genome.batch, origins, rng), context_windows(card.context)

    def fit_without(fold: int) -> Fit:
        kept = folds[origins[:, 0]] != fold
        rows = np.append(np.where(kept, np.cumsum(kept) - 1, UNUSED), [UNUSED, BACKGROUND]).astype(np.int32)
        visible = np.where(folds == fold, np.int32(UNUSED), rows[layout.labels])
        return fit_locator(corpus, origins[kept], visible, windows, np.random.default_rng([card.seed, fold]), device)

    scored = []
    # A fit has one thread, since sums in parallel would round differently from one machine to the next.
    with threadpool_limits(1):
        for fit in map_in_order(fit_without, range(FITS), threads):
            scored.append(Scored(MotifFinder(fit.motifs, fit.features, fit.scorer), fit.sites, fit.scores))
            advance(1 / FITS)

    settled = settle(layout, scored[:FOLDS], scored[FOLDS], card)
    fragments = calibrate_fragments(layout, [one.finder for one in scored[:FOLDS]], threads, rng)
    return Locator(
        fit.motifs, fit.features, fit.scorer,
        settled.calibration, settled.min_score, layout.min_distance, settled.card, settled.baseline, fragments,
    )  # fmt: skip
