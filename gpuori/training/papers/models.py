"""A window model from start to end: encode, fit the method, calibrate. From sets of sequences, or from a genome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpuori.backends.cpu import CpuBackend
from gpuori.bases import Codes
from gpuori.features.encodings import columns_of
from gpuori.features.plan import EncodingPlan
from gpuori.models.calibration import SCORE_UNIT, FragmentCalibration
from gpuori.models.card import Card
from gpuori.models.windowed import LONGEST_WINDOW, WindowModel, WindowScorer
from gpuori.scanning.encoding import Encoder
from gpuori.scanning.finders import WindowFinder
from gpuori.scanning.fragments import whole_scores
from gpuori.scanning.parallel import map_in_order
from gpuori.scanning.repeats import mask_repeats
from gpuori.scanning.windows import Grid
from gpuori.training.calibration import Scored, calibrate_fragments, even_odds_line, settle
from gpuori.training.labelled import LabelledGenome
from gpuori.training.layout import Layout
from gpuori.training.papers.fusion import fit_fusion
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.sampling import draw_windows
from gpuori.training.papers.sefori import fit_sefori
from gpuori.training.papers.sets import Sets
from gpuori.training.papers.statistics import point_figures
from gpuori.training.papers.table import Labels, Table
from gpuori.training.papers.yoripred import fit_yoripred

STEPS_PER_WINDOW = 6
USUAL_WINDOWS = (300, 1000)


def encoding_of(method: str) -> str:
    return "sefori" if method == "sefori" else "all"


def encoded(method: str, sequences: Sequence[Codes], labels: Labels, folds: NDArray[np.int64]) -> Table:
    encoder = Encoder(EncodingPlan(columns_of(encoding_of(method))), CpuBackend())
    return Table(encoder.matrix(sequences), labels, folds)


def _fit(method: str, table: Table, settings: Settings, workers: Workers) -> list[WindowScorer]:
    """One for each fold, fitted without it, and last the one on everything."""
    if method == "yoripred":
        stacks = fit_yoripred(table, settings, workers)
    elif method == "sefori":
        stacks = fit_sefori(table, settings, workers)
    else:
        stacks = fit_fusion(method, table, settings, workers)
    return [WindowScorer.of(encoding_of(method), stack) for stack in stacks]


def train_on_sets(method: str, sets: Sets, card: Card, settings: Settings, workers: Workers) -> WindowModel:
    folds = sets.deal(settings.folds, settings.seed)
    *by_fold, final = _fit(method, encoded(method, sets.sequences, sets.labels, folds), settings, workers)
    unseen = np.empty(len(folds))
    for fold, scorer in enumerate(by_fold):
        unseen[folds == fold] = whole_scores(scorer, CpuBackend(), sets.rows(folds == fold).sequences)
    lengths = [len(codes) for codes in sets.sequences]
    window = min(int(np.median(lengths)), LONGEST_WINDOW)
    line = even_odds_line(unseen / SCORE_UNIT, sets.labels)
    fragments = FragmentCalibration(np.array([window], np.int32), np.array([line]), floor=-1e6)
    figures = point_figures(fragments.probabilities(unseen, lengths) - 0.5, sets.labels)
    card = replace(card, origins=int(sets.labels.sum()), bases=sum(lengths), context=window // 2, out_of_fold=figures)
    return WindowModel(method, final, window, window // STEPS_PER_WINDOW, fragments, None, 0.5, 2 * window, card, None)


def usual_window(genome: LabelledGenome) -> int:
    """As long as the median origin, in round figures. A much shorter one would learn from a small part of each."""
    median = np.median([origin.end - origin.start for origin in genome.origins] or 0)
    return int(np.clip(round(median, -2), *USUAL_WINDOWS))


def train_on_genome(
    method: str, genome: LabelledGenome, window: int, card: Card, settings: Settings, workers: Workers
) -> WindowModel:
    layout, rng = Layout.of(genome, settings.folds), np.random.default_rng(settings.seed)
    mask_repeats(genome.batch.codes)
    *by_fold, final = _fit(method, encoded(method, *draw_windows(layout, window, rng)), settings, workers.part(0.85))
    grid = Grid(window, window // STEPS_PER_WINDOW)
    finders = [WindowFinder(scorer, grid) for scorer in by_fold]
    scored = [_scan_fold(layout, finder, fold, workers.count) for fold, finder in enumerate(finders)]
    settled = settle(layout, scored, None, replace(card, context=window // 2))
    workers.advance(0.1)
    fragments = calibrate_fragments(layout, [replace(one, short_records=True) for one in finders], workers.count, rng)
    workers.advance(0.05)
    return WindowModel(
        method, final, grid.window, grid.step, fragments,
        settled.calibration, settled.min_score, layout.min_distance, settled.card, settled.baseline,
    )  # fmt: skip


def _scan_fold(layout: Layout, finder: WindowFinder, fold: int, threads: int) -> Scored:
    batch, backend = layout.genome.batch, CpuBackend()
    windows = finder.windows(batch)
    own = np.flatnonzero(layout.folds[(windows.starts + windows.ends) // 2] == fold)
    parts = (windows.part(rows) for rows in np.array_split(own, len(own) // backend.windows_per_batch + 1))
    scored = map_in_order(lambda part: finder.score_windows(backend, batch, part.starts, part.ends), parts, threads)
    sites, scores = map(np.concatenate, zip(*scored, strict=True))
    return Scored(finder, sites, scores)
