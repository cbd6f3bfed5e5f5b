"""The locator: motifs that say where to look, features to measure there, a scorer, and a calibration.

Everything up to the calibration is in integers, so that every backend gives the same score to the last bit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gpuori.features.tracks import TRACK_COUNT, reach_of
from gpuori.methods import LOCATOR
from gpuori.models.baseline import Baseline
from gpuori.models.calibration import Calibration, FragmentCalibration
from gpuori.models.card import Card
from gpuori.models.checks import check_array, check_call_defaults, require

MOTIF_WIDTH = 54
HALF_WIDTH = MOTIF_WIDTH // 2
MOTIF_STEPS = MOTIF_WIDTH - 1  # pairs of neighbouring columns
HALF_CORE = 8  # A core is its centre base and this many on each side.
SITE_RADIUS = 25  # A site is the best match within this distance.
MAX_MOTIFS = 8
READOUT_COUNT = 8
READOUT_UNIT = 64  # The first readout is the first motif's match, with this much for a log-odds of one.
MAX_READOUT_WEIGHT = 32767 // MOTIF_STEPS
FILL_BITS = 15
TREE_SPLITS, TREE_LEAVES = 7, 8

MAX_CONTEXT = 10_000
MAX_WINDOWS = 1000
MAX_EDGES = 192


@dataclass(frozen=True, eq=False)
class Motifs:
    """A site is a place where a motif's summed penalties are within its limit, and lowest within SITE_RADIUS.

    A site stands at the middle of its motif, between two bases. Offsets from it run in the motif's direction.
    """

    penalties: NDArray[np.uint8]  # [motif, column, base]
    limits: NDArray[np.uint8]  # [motif]
    cores: NDArray[np.int32]  # [motif] offset of the core's centre base
    extents: NDArray[np.int32]  # [motif, 2] how far a call reaches before and after that base
    stranded: NDArray[np.bool_]  # [motif] whether calls report the strand

    def __post_init__(self) -> None:
        check_array("penalties", self.penalties, np.uint8, (None, MOTIF_WIDTH, 4))
        count = len(self)
        require(1 <= count <= MAX_MOTIFS, f"there must be 1 to {MAX_MOTIFS} motifs")
        check_array("limits", self.limits, np.uint8, (count,), (0, 254))
        check_array("cores", self.cores, np.int32, (count,), (HALF_CORE - HALF_WIDTH, HALF_WIDTH - HALF_CORE - 1))
        check_array("extents", self.extents, np.int32, (count, 2), (HALF_CORE, MAX_CONTEXT))
        check_array("stranded", self.stranded, np.bool_, (count,))

    def __len__(self) -> int:
        return len(self.penalties)

    @cached_property
    def by_strand(self) -> NDArray[np.uint8]:
        """[motif, strand, column, code], to lay along the forward strand. An unknown base costs its column's most."""
        both = np.stack([self.penalties, self.penalties[:, ::-1, ::-1]], axis=1)
        return np.concatenate([both, both.max(axis=3, keepdims=True)], axis=3)


@dataclass(frozen=True, eq=False)
class SiteFeatures:
    """READOUT_COUNT weighted sums over the motif's pairs of neighbouring bases, then a count for each window.

    The part of a window that is unknown, or past the record's end, counts at the window's `fill` rate.
    """

    readouts: NDArray[np.int16]  # [motif, step, code, next code, readout]
    windows: NDArray[np.int32]  # [window, (track, start, stop)]
    fills: NDArray[np.int32]  # [window] share of bases, in units of 2**-FILL_BITS

    def __post_init__(self) -> None:
        weight_limits = (-MAX_READOUT_WEIGHT, MAX_READOUT_WEIGHT)
        check_array("readouts", self.readouts, np.int16, (None, MOTIF_STEPS, 5, 5, READOUT_COUNT), weight_limits)
        check_array("windows", self.windows, np.int32, (None, 3), (-MAX_CONTEXT, MAX_CONTEXT))
        require(1 <= len(self.windows) <= MAX_WINDOWS, f"there must be 1 to {MAX_WINDOWS} windows")
        tracks, starts, stops = self.windows.T
        require(((tracks >= 0) & (tracks < TRACK_COUNT)).all(), "a window names no known track")
        require((starts < stops).all(), "a window is empty")
        require(len(self.edges) <= MAX_EDGES, f"the windows have over {MAX_EDGES} distinct edges")
        check_array("fills", self.fills, np.int32, (len(self.windows),), (0, 1 << FILL_BITS))

    def __len__(self) -> int:
        return READOUT_COUNT + len(self.windows)

    @cached_property
    def edges(self) -> NDArray[np.int32]:
        """Every offset at which a window starts or stops on either strand, ascending."""
        return np.union1d(self.windows[:, 1:], -self.windows[:, 1:])

    @cached_property
    def reach(self) -> int:
        """How far from a site a base can matter."""
        windows = (max(-start, stop) + reach_of(track) for track, start, stop in self.windows.tolist())
        return int(max(HALF_WIDTH + SITE_RADIUS, *windows))


@dataclass(frozen=True, eq=False)
class Scorer:
    """A linear model plus complete trees of depth 3, in SCORE_UNITs.

    Node n has the children 2n + 1 and 2n + 2, and takes the second when its feature is at least its threshold.
    """

    weights: NDArray[np.int32]  # [feature]
    split_features: NDArray[np.int32]  # [tree, node]
    split_thresholds: NDArray[np.int16]  # [tree, node]
    leaves: NDArray[np.int32]  # [tree, leaf]

    def __post_init__(self) -> None:
        check_array("weights", self.weights, np.int32, (None,))
        check_array("split_features", self.split_features, np.int32, (None, TREE_SPLITS), (0, len(self.weights) - 1))
        check_array("split_thresholds", self.split_thresholds, np.int16, self.split_features.shape)
        check_array("leaves", self.leaves, np.int32, (len(self.split_features), TREE_LEAVES))


@dataclass(frozen=True, eq=False)
class Locator:
    motifs: Motifs
    features: SiteFeatures
    scorer: Scorer
    calibration: Calibration
    min_score: float
    min_distance: int
    card: Card
    baseline: Baseline
    fragments: FragmentCalibration

    def __post_init__(self) -> None:
        require(len(self.features.readouts) == len(self.motifs), "the readouts do not match the motifs")
        require(len(self.scorer.weights) == len(self.features), "the scorer does not match the features")
        check_call_defaults(self.min_score, self.min_distance)

    @property
    def motif_frequencies(self) -> NDArray[np.float64]:
        """[column, base] of the discovered motif. A column's log-odds are split between the steps on its two sides."""
        match = self.features.readouts[0, :, :4, :4, 0] / READOUT_UNIT
        log_odds = np.pad(match[:, :, 0], ((0, 1), (0, 0))) + np.pad(match[:, 0], ((1, 0), (0, 0)))
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True)) * self.baseline.base_shares
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    @property
    def method(self) -> str:
        return LOCATOR
