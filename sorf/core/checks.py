"""Compiled loops check no bounds, so whatever reaches them from a plugin or a file is checked where it is made."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sorf.core.arrays import Array
from sorf.core.errors import SorfError


class MisfitError(SorfError):
    """Arrays that do not fit together."""


def require(holds: object, rule: str) -> None:
    if not holds:
        raise MisfitError(rule)


def require_bytes(descriptors: Array, length: int) -> None:
    if descriptors.dtype != np.uint8 or descriptors.shape[1] != length:
        raise MisfitError(f"descriptors must be {length} uint8, and are {descriptors.shape[1]} {descriptors.dtype}")


def conform(owner: object, field: str, dtype: type[np.generic], *shape: int | None) -> None:
    """Make a field of a frozen dataclass a C-contiguous array of this type. None in the shape is any length."""
    array = getattr(owner, field)
    if not (isinstance(array, np.ndarray) and array.dtype == dtype and array.flags.c_contiguous):
        array = _converted(np.asarray(array), dtype, f"{type(owner).__name__}.{field}")
        object.__setattr__(owner, field, array)
    fits = array.ndim == len(shape)
    for side, given in zip(shape, array.shape, strict=False):
        fits &= side is None or side == given
    if not fits:
        wanted = str(shape).replace("None", "any")
        raise MisfitError(f"{type(owner).__name__}.{field} has the shape {array.shape}, and must have {wanted}")


def _converted(array: Array, dtype: type[np.generic], name: str) -> Array:
    if array.dtype.kind in "buif":
        converted = np.ascontiguousarray(array, dtype)
        if converted.dtype.kind == "f" or np.array_equal(converted, array):
            return converted
    raise MisfitError(f"{name} holds {array.dtype} values that are no {dtype.__name__}")


def is_within(array: Array, low: int, high: int) -> bool:
    """From `low`, and below `high`."""
    return not array.size or bool(array.min() >= low and array.max() < high)


def are_offsets(offsets: Array, end: int) -> bool:
    return bool(len(offsets) and offsets[0] == 0 and offsets[-1] == end and (offsets[1:] >= offsets[:-1]).all())


@contextmanager
def blaming(part: object) -> Iterator[None]:
    """Name the stage, or the fitted stage, that a misfit comes from."""
    try:
        yield
    except MisfitError as error:
        name = f"{part.kind} '{part.name}'" if hasattr(part, "kind") and hasattr(part, "name") else type(part).__name__
        raise SorfError(f"the {name} is faulty, or does not fit the stage before it: {error}") from error
