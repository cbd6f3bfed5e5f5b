"""The model file: safetensors that holds a model's arrays, and everything else as one JSON text (docs/model-file.md).

A model is a tree of dataclasses. The array at `model.motifs.limits` is the tensor "motifs.limits".
"""

import dataclasses
import hashlib
import json
import types
import typing
from functools import cache
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from gpuori.errors import InputError
from gpuori.formats.output import open_output
from gpuori.formats.source import PathLike, label_of, read_all
from gpuori.methods import LOCATOR
from gpuori.models.checks import require
from gpuori.models.locator import Locator
from gpuori.models.migration import add_fragment_calibration
from gpuori.models.windowed import WindowModel

FORMAT_VERSION = 2
MAX_FILE_BYTES = 256 << 20

_METADATA_KEY = "gpuori"

Model = Locator | WindowModel
Arrays = dict[str, NDArray[Any]]


def title_of(model: Model) -> str:
    return " ".join(f"{model.card.title}, {model.method}".split())


def save_model(model: Model, path: PathLike) -> None:
    with open_output(path) as stream:
        stream.write(model_bytes(model))


def model_bytes(model: Model) -> bytes:
    arrays: Arrays = {}
    return pack({"format": FORMAT_VERSION, "method": model.method, "model": flatten(model, "", arrays)}, arrays)


def pack(header: dict[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps(header | {"sha256": _checksum(header, arrays)}, sort_keys=True)
    return safetensors.numpy.save(arrays, metadata={_METADATA_KEY: text})


def unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    arrays = safetensors.numpy.load(data)
    # safetensors hands out metadata only for files on disk; a model may come through a pipe.
    layout = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return dict(json.loads(layout["__metadata__"][_METADATA_KEY])), arrays


def unpack_checked(data: bytes, label: str) -> tuple[dict[str, Any], Arrays]:
    """What `pack` was given."""
    try:
        header, arrays = unpack(data)
    except (safetensors.SafetensorError, AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        damaged = f'"{_METADATA_KEY}"'.encode() in data[:64]
        cause = "is damaged or cut short" if damaged else "is not a gpuori model file"
        raise InputError(f"{label} {cause}") from error
    version = header.get("format")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{label} has model format {version}, newer than this gpuori's {FORMAT_VERSION}; upgrade gpuori"
        )
    if header.pop("sha256", None) != _checksum(header, arrays):
        raise InputError(f"{label} is damaged: its checksum does not match")
    return header, arrays


def load_model(path: PathLike) -> Model:
    """Read a model that `gpuori train` wrote. Nothing in the file is executed, and every index in it is checked."""
    return model_from_bytes(read_all(path, MAX_FILE_BYTES, "a model file"), label_of(path))


def model_from_bytes(data: bytes, label: str) -> Model:
    header, arrays = unpack_checked(data, label)
    try:
        require(header["format"] in range(1, FORMAT_VERSION + 1), "its format is unknown")
        if header["format"] == 1:
            add_fragment_calibration(header["model"], arrays)
        model: Model = restore(Locator if header["method"] == LOCATOR else WindowModel, header["model"], "", arrays)
    except KeyError as error:
        raise InputError(f"{label} is damaged: it lacks {error}") from error
    except (ArithmeticError, TypeError, ValueError) as error:
        raise InputError(f"{label} is damaged: {error}") from error
    return model


def _checksum(header: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def flatten(part: Any, prefix: str, arrays: Arrays) -> Any:
    """Moves the part's arrays into `arrays`, and returns the rest."""
    if isinstance(part, tuple):
        return [flatten(item, f"{prefix}{index}.", arrays) for index, item in enumerate(part)]
    if not dataclasses.is_dataclass(part):
        return part
    rest: dict[str, Any] = {"kind": type(part).__name__}
    for field in dataclasses.fields(part):
        value = getattr(part, field.name)
        if isinstance(value, np.ndarray):
            arrays[prefix + field.name] = value
        else:
            rest[field.name] = flatten(value, f"{prefix}{field.name}.", arrays)
    return rest


_fields_of = cache(typing.get_type_hints)


def restore(hint: Any, rest: Any, prefix: str, arrays: Arrays) -> Any:
    """The inverse of `flatten`, for a part of the type `hint`."""
    kind, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind in (types.UnionType, typing.Union):
        by_name = {choice.__name__: choice for choice in arguments}
        return restore(by_name["NoneType" if rest is None else rest["kind"]], rest, prefix, arrays)
    if kind is tuple:
        return tuple(restore(arguments[0], item, f"{prefix}{index}.", arrays) for index, item in enumerate(rest))
    if not dataclasses.is_dataclass(kind):
        require(isinstance(rest, (int, float) if kind is float else kind), f"{prefix[:-1]} is no {kind.__name__}")
        if kind is str:
            rest.encode(errors="surrogateescape")  # JSON can hold text that no file can.
        return float(rest) if kind is float else rest
    values = {
        name: arrays[prefix + name] if _is_array(field) else restore(field, rest[name], f"{prefix}{name}.", arrays)
        for name, field in _fields_of(hint).items()
    }
    return hint(**values)


def _is_array(hint: Any) -> bool:
    return typing.get_origin(hint) in (np.ndarray, NDArray)
