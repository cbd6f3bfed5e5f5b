"""The model file: safetensors that holds a model's arrays, and everything else as one JSON text (docs/model-file.md).

A model is a tree of dataclasses. The array at `model.motifs.limits` is the tensor "motifs.limits".
"""

import dataclasses
import hashlib
import json
import typing
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from gpuori.errors import InputError
from gpuori.formats.output import open_output
from gpuori.formats.source import PathLike, label_of, open_source
from gpuori.models.checks import require
from gpuori.models.locator import Locator

FORMAT_VERSION = 1
MAX_FILE_BYTES = 256 << 20

_METADATA_KEY = "gpuori"

Arrays = dict[str, NDArray[Any]]


def save_model(model: Locator, path: PathLike) -> None:
    with open_output(path) as stream:
        stream.write(model_bytes(model))


def model_bytes(model: Locator) -> bytes:
    arrays: Arrays = {}
    return pack({"format": FORMAT_VERSION, "method": "locator", "model": _flatten(model, "", arrays)}, arrays)


def pack(header: dict[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps(header | {"sha256": _checksum(header, arrays)}, sort_keys=True)
    return safetensors.numpy.save(arrays, metadata={_METADATA_KEY: text})


def unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    arrays = safetensors.numpy.load(data)
    # safetensors hands out metadata only for files on disk; a model may come through a pipe.
    layout = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return dict(json.loads(layout["__metadata__"][_METADATA_KEY])), arrays


def load_model(path: PathLike) -> Locator:
    """Read a model that `gpuori train` wrote. Nothing in the file is executed, and every index in it is checked."""
    label = label_of(path)
    with open_source(path) as source:
        data = source.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{label} is over the limit of {MAX_FILE_BYTES >> 20} MiB for a model file")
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
    try:
        require(header.pop("sha256") == _checksum(header, arrays), "its checksum does not match")
        require(version == FORMAT_VERSION and header["method"] == "locator", "its format or method is unknown")
        model: Locator = _restore(Locator, header["model"], "", arrays)
    except KeyError as error:
        raise InputError(f"{label} is damaged: it lacks {error}") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{label} is damaged: {error}") from error
    return model


def _checksum(header: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _flatten(part: Any, prefix: str, arrays: Arrays) -> dict[str, Any]:
    """Moves the part's arrays into `arrays`, and returns the rest."""
    rest = {}
    for field in dataclasses.fields(part):
        value = getattr(part, field.name)
        if isinstance(value, np.ndarray):
            arrays[prefix + field.name] = value
        elif dataclasses.is_dataclass(value):
            rest[field.name] = _flatten(value, f"{prefix}{field.name}.", arrays)
        else:
            rest[field.name] = value
    return rest


def _restore(kind: Any, rest: dict[str, Any], prefix: str, arrays: Arrays) -> Any:
    values = {}
    for name, hint in typing.get_type_hints(kind).items():
        expected = typing.get_origin(hint) or hint
        if dataclasses.is_dataclass(hint):
            values[name] = _restore(hint, rest[name], f"{prefix}{name}.", arrays)
        elif expected in (bool, int, float, str, dict):
            allowed = (int, float) if expected is float else expected
            require(isinstance(rest[name], allowed), f"{prefix}{name} is not of the type {expected.__name__}")
            values[name] = rest[name]
        else:
            values[name] = arrays[prefix + name]
    return kind(**values)
