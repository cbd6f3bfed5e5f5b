"""The encodings of yORIpred and sefOri as lists of columns, and the notation that selects them (docs/encodings.md)."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any

from gpuori.errors import UsageError
from gpuori.features import properties as tables
from gpuori.features.columns import Column, Correlation, Divisor, Word

MAX_K = 8
MAX_GAP = 100
MAX_LAMBDA = 50

Names = tuple[str, ...]


def _words(length: int) -> Iterator[tuple[int, str]]:
    return enumerate(map("".join, product("ACGT", repeat=length)))


def _kmer(k: tuple[int, ...]) -> Iterator[Column]:
    for length in k:
        yield from (Column(word, Word(length), index) for index, word in _words(length))


def _cksnap(gaps: tuple[int, ...]) -> Iterator[Column]:
    for gap in gaps:
        shape = Word(1, 1, gap + 1) if gap else Word(2)
        yield from (Column(f"gap{gap}.{pair}", shape, index) for index, pair in _words(2))


def _eiip() -> Iterator[Column]:
    for index, word in _words(3):
        yield Column(word, Word(3), index, sum(tables.EIIP["ACGT".index(base)] for base in word))


def _weighted(length: int, properties: Names, scale: str) -> Iterator[Column]:
    for name, values in zip(properties, tables.property_values(properties, raw=scale == "raw"), strict=True):
        yield from (Column(f"{name}.{word}", Word(length), index, values[index]) for index, word in _words(length))


def _pseudo(k: int, weight: float, correlations: dict[str, Correlation]) -> Iterator[Column]:
    divisor = Divisor(weight, tuple(correlations.values()))
    yield from (Column(word, Word(k), index, 1.0, divisor) for index, word in _words(k))
    yield from (Column(name, one.word, one, weight, divisor) for name, one in correlations.items())


def _parallel(length: int, k: int, lags: int, weight: float, properties: Names) -> Iterator[Column]:
    thetas = {f"theta{lag}": Correlation(Word(length, length, lag), properties, False) for lag in range(1, lags + 1)}
    return _pseudo(k, weight, thetas)


def _series(lags: int, weight: float, properties: Names) -> Iterator[Column]:
    pairs = product(range(1, lags + 1), properties)
    return _pseudo(3, weight, {f"tau{lag}.{name}": Correlation(Word(3, 3, lag), (name,), True) for lag, name in pairs})


# Each encoding's function, and its parameters with their defaults in the order in which the function takes them.
ENCODINGS: dict[str, tuple[Callable[..., Iterator[Column]], dict[str, Any]]] = {
    "kmer": (_kmer, {"k": (2, 3, 4, 5)}),
    "cksnap": (_cksnap, {"gaps": (0, 1, 2, 3, 4, 5)}),
    "eiip": (_eiip, {}),
    "dpcp": (partial(_weighted, 2), {"properties": tables.DPCP, "scale": "zscore"}),
    "tpcp": (partial(_weighted, 3), {"properties": tables.TPCP, "scale": "zscore"}),
    "psednc": (partial(_parallel, 2, 2), {"lambda": 2, "weight": 1.0, "properties": tables.PSEDNC}),
    "pseknc": (partial(_parallel, 2), {"k": 5, "lambda": 5, "weight": 0.8, "properties": tables.PSEDNC}),
    "scpsetnc": (_series, {"lambda": 2, "weight": 0.5, "properties": tables.TPCP}),
    "sefori": (partial(_parallel, 3), {"k": 6, "lambda": 5, "weight": 0.5, "properties": tables.SEFORI}),
}
YORIPRED = tuple(name for name in ENCODINGS if name != "sefori")

_RANGES = {"k": (1, MAX_K), "gaps": (0, MAX_GAP), "lambda": (0, MAX_LAMBDA)}


def columns_of(encodings: str | Iterable[str]) -> list[Column]:
    """Columns for encodings written as NAME or NAME:KEY=VALUE:KEY=VALUE, side by side. `all` is yORIpred's eight."""
    texts = [text.strip().lower() for text in ([encodings] if isinstance(encodings, str) else encodings)]
    columns: dict[str, Column] = {}
    for text in (one for given in texts for one in (YORIPRED if given == "all" else [given])):
        name, *settings = map(str.strip, text.split(":"))
        if name not in ENCODINGS:
            raise UsageError(f"there is no encoding {text!r}; choose all, {', '.join(ENCODINGS)}")
        build, defaults = ENCODINGS[name]
        for column in build(*(defaults | dict(_setting(name, setting) for setting in settings)).values()):
            full_name = f"{name}.{column.name}"
            if full_name in columns:
                raise UsageError(f"the column {full_name} is asked for twice")
            columns[full_name] = column._replace(name=full_name)
    if not columns:
        raise UsageError("no encoding is given")
    return list(columns.values())


def _setting(encoding: str, text: str) -> tuple[str, Any]:
    defaults = ENCODINGS[encoding][1]
    key, _, value = map(str.strip, text.partition("="))
    if key not in defaults:
        raise UsageError(f"{encoding} has no parameter {key!r}; it has {', '.join(defaults) or 'none'}")
    try:
        if isinstance(defaults[key], tuple):
            items = tuple(_value(key, item.strip(), defaults[key][0]) for item in value.split(","))
            if len(set(items)) < len(items):
                raise ValueError("a list without repeats")
            return key, items
        return key, _value(key, value, defaults[key])
    except ValueError as error:
        raise UsageError(f"{encoding}: {key}={value} must be {error}") from error


def _value(key: str, text: str, example: Any) -> Any:
    """Raises a ValueError that says what the value must be."""
    if key in _RANGES:
        low, high = _RANGES[key]
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ValueError(f"a whole number from {low} to {high}")
        return int(text)
    if key == "weight":
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if not 0 <= weight <= 1000:
            raise ValueError("a number from 0 to 1000")
        return weight
    if key == "scale":
        choices = ["zscore", "raw"]
    else:
        choices = tables.property_names(2 if example in tables.property_names(2) else 3)
    if text not in choices:
        raise ValueError(f"among {', '.join(choices)}")
    return text
