"""The file format of models, indexes, predictions and cache entries. Reading it runs no code.

    SORF <kind> <format version> <XXH3-128 of all that follows this line>
    one line of JSON, padded so that it ends at a multiple of 64 bytes
    the arrays' bytes, each padded to a multiple of 64

In the JSON, an object is one of {"array": [dtype, shape, offset]}, {"map": {...}}, {"stage": [kind, settings]} and
{"class": [name, fields]}.
"""

import dataclasses
import json
import math
import mmap
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from sorf.core.arrays import Array
from sorf.core.errors import SorfError
from sorf.core.files import atomic_write
from sorf.core.stage import STAGES, Stage
from sorf.core.stored import STORED, Stored

_ALIGNMENT = 64
_FIRST_LINE = 128  # at most


def save(path: Path, kind: str, version: int, content: object, durable: bool = True) -> None:
    chunks: list[Array] = []
    header = json.dumps(_flatten(content, chunks, [0])).encode()
    opening = f"SORF {kind} {version} ".encode()
    header += b" " * (-(len(opening) + 33 + len(header) + 1) % _ALIGNMENT) + b"\n"
    checksum = xxhash.xxh3_128(header)
    for chunk in chunks:
        checksum.update(chunk.data)
    with atomic_write(path, durable) as file:
        file.write(opening + checksum.hexdigest().encode() + b"\n" + header)
        file.writelines(chunk.data for chunk in chunks)


def load[Content](
    path: Path, kind: str, version: int, expected: type[Content], verify: bool = True, mapped: bool = False
) -> Content:
    """Of a `mapped` file only the parts in use take time and memory.

    It stays open while any array of it lives, and Windows cannot replace it meanwhile: map no file of the user's.
    """
    with path.open("rb") as file:
        words = file.readline(_FIRST_LINE).decode(errors="replace").split()
        if len(words) != 4 or words[:2] != ["SORF", kind] or not words[2].isdecimal():
            raise SorfError(f"{path} is not a sorf {kind} file, or is damaged; make it again")
        if int(words[2]) > version:
            raise SorfError(f"{path} has {kind} format {words[2]}, newer than this sorf's {version}; upgrade sorf")
        checked_from, header, arrays_from = file.tell(), file.readline(), file.tell()
        file.seek(0)
        data = (
            memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
            if mapped
            else np.fromfile(file, np.uint8).data
        )
    if verify and xxhash.xxh3_128_hexdigest(data[checked_from:]) != words[3]:
        raise SorfError(f"{path} is truncated or damaged (its checksum is wrong); copy or make it again")
    try:
        content = _rebuild(json.loads(header), data[arrays_from:])
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise SorfError(f"cannot read {path}: {error}") from error
    if not isinstance(content, expected):
        raise SorfError(f"{path} holds no {kind}; make it again")
    return content


def _flatten(value: Any, chunks: list[Array], end: list[int]) -> Any:
    if isinstance(value, np.ndarray):
        offset, spare = end[0], -value.nbytes % _ALIGNMENT
        chunks += [np.ascontiguousarray(value).reshape(-1).view(np.uint8), np.zeros(spare, np.uint8)]
        end[0] += value.nbytes + spare
        return {"array": [value.dtype.str, value.shape, offset]}
    if isinstance(value, Stage):
        return {"stage": [value.kind, value.spec()]}
    if isinstance(value, Stored) and dataclasses.is_dataclass(value):
        fields = {field.name: _flatten(getattr(value, field.name), chunks, end) for field in dataclasses.fields(value)}
        return {"class": [type(value).__name__, fields]}
    if isinstance(value, dict):
        return {"map": {key: _flatten(item, chunks, end) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_flatten(item, chunks, end) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(value: Any, arrays: memoryview) -> Any:
    if isinstance(value, list):
        return tuple([_rebuild(item, arrays) if isinstance(item, list | dict) else item for item in value])
    if not isinstance(value, dict):
        return value
    match value:
        case {"array": [dtype, shape, offset]}:
            return np.frombuffer(arrays, dtype, math.prod(shape), offset).reshape(shape)  # refuses Python objects
        case {"map": dict(items)}:
            return {key: _rebuild(item, arrays) for key, item in items.items()}
        case {"stage": [kind, settings]} if settings["name"] in STAGES[kind]:
            return STAGES[kind][settings["name"]].model_validate(settings)
        case {"class": [name, dict(fields)]} if name in STORED:
            return STORED[name].from_file({key: _rebuild(item, arrays) for key, item in fields.items()})
    raise ValueError(f"it uses {str(value)[:60]}, which this sorf lacks; load its plugin with --plugin, or upgrade")
