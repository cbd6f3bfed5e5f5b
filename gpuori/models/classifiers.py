"""Forests, SVMs, networks and stacks of them, as plain arrays. Each gives one score for a row of float32 features."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gpuori.models.checks import check_array, require

LEAF = -1
MAX_DEPTH = 64
MAX_INPUTS = 1 << 17
MAX_MEMBERS = 256
VECTOR_STEPS = 8  # Support vectors are whole numbers of these parts of a standardised unit.

Columns = NDArray[np.int32]
Rows = NDArray[np.float32]

_FINITE = (-1e30, 1e30)
# In float32, an SVM's score errs by up to 8e-8 times the quantity that is compared with this.
_FLOAT32_LIMIT = 80


class Walk(NamedTuple):
    """A forest as the kernels walk it: from a node to its `child`, or to the node after that if the feature is over
    the threshold. A leaf is its own child, under an infinite threshold, so every row can take `depths` steps."""

    nodes: NDArray[np.uint32]  # [node, (feature, the threshold's bits, child, the leaf value's bits)]
    roots: NDArray[np.int32]
    depths: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Forest:
    """The score is `bias` plus one leaf of each tree.

    A tree's nodes are in breadth-first order, so its split number k has the children 2k + 1 and 2k + 2. A row takes
    the second when its feature is over the threshold.
    """

    sizes: NDArray[np.int32]  # [tree] nodes
    features: Columns  # [node], or LEAF
    values: NDArray[np.float32]  # [node] a split's threshold, or a leaf's value
    bias: float
    boosted: bool

    def __post_init__(self) -> None:
        check_array("features", self.features, np.int32, (None,), (LEAF, MAX_INPUTS - 1))
        check_array("values", self.values, np.float32, self.features.shape, _FINITE)
        check_array("sizes", self.sizes, np.int32, (None,), (1, len(self.features)))
        require(len(self.sizes) and self.sizes.sum() == len(self.features), "the trees' sizes do not match the nodes")
        require(abs(self.bias) <= _FINITE[1], "the bias is out of range")
        _ = self.walk

    @property
    def columns(self) -> Columns:
        return np.unique(self.features[self.features != LEAF])

    def reading(self, columns: Columns) -> Self:
        """With feature i taken from column `columns[i]`."""
        return replace(self, features=np.append(columns, LEAF).astype(np.int32)[self.features])

    @cached_property
    def walk(self) -> Walk:
        is_split = self.features != LEAF
        splits_before = np.append(0, np.cumsum(is_split))
        roots = np.cumsum(self.sizes) - self.sizes
        require((2 * np.add.reduceat(is_split, roots, dtype=int) + 1 == self.sizes).all(), "a tree is not binary")
        depths, reached = np.zeros(len(roots), np.int32), np.ones(len(roots), np.int64)
        for _ in range(MAX_DEPTH):
            depths += reached < self.sizes
            reached = 1 + 2 * (splits_before[roots + reached] - splits_before[roots])
        require((reached == self.sizes).all(), f"a tree is broken, or over {MAX_DEPTH} deep")
        own_root = np.repeat(roots, self.sizes)
        children = own_root + 2 * (splits_before[:-1] - splits_before[own_root]) + 1
        fields = (
            np.maximum(self.features, 0),
            np.where(is_split, self.values, np.float32(np.inf)).view(np.uint32),
            np.where(is_split, children, np.arange(len(is_split))),
            self.values.view(np.uint32),
        )
        return Walk(np.column_stack(fields).astype(np.uint32), roots.astype(np.int32), depths)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Input i is (the row's `columns[i]` - `centres[i]`) * `scales[i]`, in float32."""

    columns: Columns
    centres: NDArray[np.float32]
    scales: NDArray[np.float32]

    def __post_init__(self) -> None:
        check_array("columns", self.columns, np.int32, (None,), (0, MAX_INPUTS - 1))
        require(1 <= len(self) <= MAX_INPUTS, f"a classifier must have 1 to {MAX_INPUTS} inputs")
        check_array("centres", self.centres, np.float32, (len(self),), _FINITE)
        check_array("scales", self.scales, np.float32, (len(self),), _FINITE)

    def __len__(self) -> int:
        return len(self.columns)


@dataclass(frozen=True, eq=False)
class Layer:
    """What an SVM and a network share: score = bias + the sum over units of weight * f(inputs @ matrix + offset).

    With a `gamma`, f(t) is exp(t - gamma * |inputs|^2). With none, it is max(t, 0).
    """

    inputs: Inputs
    matrix: NDArray[np.floating]  # [input, unit], in the precision that the product needs
    offsets: NDArray[np.float64]
    weights: NDArray[np.float64]
    gamma: float
    bias: float


@dataclass(frozen=True, eq=False)
class _Dense:
    inputs: Inputs
    weights: NDArray[np.float64]  # [unit]
    bias: float

    def __post_init__(self) -> None:
        check_array("weights", self.weights, np.float64, (None,), _FINITE)
        require(len(self.weights) and abs(self.bias) <= _FINITE[1], "a classifier has no units, or a bias out of range")

    @property
    def columns(self) -> Columns:
        return self.inputs.columns

    def reading(self, columns: Columns) -> Self:
        return replace(self, inputs=replace(self.inputs, columns=columns[self.columns].astype(np.int32)))


@dataclass(frozen=True, eq=False)
class Svm(_Dense):
    """The score is `bias` plus the sum over support vectors of weight * exp(-gamma * |inputs - vector|^2)."""

    vectors: NDArray[np.int8]  # [input, vector] in VECTOR_STEPS
    gamma: float

    def __post_init__(self) -> None:
        super().__post_init__()
        check_array("vectors", self.vectors, np.int8, (len(self.inputs), len(self.weights)))
        require(0 < self.gamma <= 1e6, "gamma is out of range")

    @cached_property
    def layer(self) -> Layer:
        # Large weights cancel, and leave the product's rounding errors behind.
        roughness = np.linalg.norm(self.weights) * min(5 * self.gamma * len(self.inputs), 1)
        matrix: NDArray[np.floating] = self.vectors.astype(np.float32 if roughness < _FLOAT32_LIMIT else np.float64)
        squares = np.einsum("iv,iv->v", matrix, matrix, dtype=np.float64) / VECTOR_STEPS**2
        matrix *= 2 * self.gamma / VECTOR_STEPS
        return Layer(self.inputs, matrix, -self.gamma * squares, self.weights.copy(), self.gamma, self.bias)


@dataclass(frozen=True, eq=False)
class Network(_Dense):
    """One hidden layer of rectified units. The score is in log-odds."""

    matrix: NDArray[np.float32]  # [input, unit]
    offsets: NDArray[np.float64]  # [unit]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_array("matrix", self.matrix, np.float32, (len(self.inputs), len(self.weights)), _FINITE)
        check_array("offsets", self.offsets, np.float64, self.weights.shape, _FINITE)

    @cached_property
    def layer(self) -> Layer:
        return Layer(self.inputs, self.matrix, self.offsets.copy(), self.weights.copy(), 0.0, self.bias)


Classifier = Forest | Svm | Network


@dataclass(frozen=True, eq=False)
class Member:
    """A classifier whose log-odds are slope * score + intercept."""

    classifier: Classifier
    slope: float
    intercept: float

    def __post_init__(self) -> None:
        require(max(abs(self.slope), abs(self.intercept)) <= 1e9, "a member's calibration is out of range")

    def reading(self, columns: Columns) -> Self:
        return replace(self, classifier=self.classifier.reading(columns))


@dataclass(frozen=True, eq=False)
class Stack:
    """The `bases` read a window's features. Each of the `rounds` reads the probabilities of all members before it.

    The stack's score is the log-odds of its last member. A single classifier is a stack with one base.
    """

    bases: tuple[Member, ...]
    rounds: tuple[Member, ...] = ()

    def __post_init__(self) -> None:
        require(self.bases and len(self.members) <= MAX_MEMBERS, f"a stack must have 1 to {MAX_MEMBERS} members")
        for before, member in enumerate(self.rounds, len(self.bases)):
            require((member.classifier.columns < before).all(), "a round reads a member that comes after it")

    @property
    def members(self) -> tuple[Member, ...]:
        return self.bases + self.rounds

    @property
    def columns(self) -> Columns:
        return np.unique(np.concatenate([member.classifier.columns for member in self.bases]))

    @property
    def layers(self) -> list[Layer]:
        return [member.classifier.layer for member in self.members if not isinstance(member.classifier, Forest)]

    @property
    def products_per_row(self) -> int:
        return sum(layer.matrix.size for layer in self.layers)

    @cached_property
    def bytes_per_row(self) -> int:
        """Its features and probabilities, and the inputs and products of the largest member."""
        working = max((layer.matrix.itemsize * sum(layer.matrix.shape) for layer in self.layers), default=0)
        return 4 * (len(self.columns) + len(self.members)) + working + 64

    def reading(self, columns: Columns) -> Self:
        return replace(self, bases=tuple(member.reading(columns) for member in self.bases))
