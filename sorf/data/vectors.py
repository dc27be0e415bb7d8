"""A file of vectors: numpy's npz, with the arrays `paths` (text) and `vectors` (float32), a row for each path."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sorf.core.arrays import Array, Float32s
from sorf.core.errors import SorfError
from sorf.core.files import atomic_write
from sorf.core.outputs import check_replaceable
from sorf.core.text import few

_MARK = b"Encoded by sorf"  # the archive's comment; a user's own vectors have the same arrays
_HOW = "write it with numpy.savez(FILE, paths=numpy.array(paths, str), vectors=vectors)"


class Vectors(NamedTuple):
    paths: list[str]
    values: Float32s  # (paths, length)


def check_vectors_file(path: Path) -> None:
    is_own = False
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        is_own = archive.comment == _MARK
    check_replaceable(path, "file of 'sorf encode'", is_own)
    if path.suffix.lower() != ".npz":
        raise SorfError(f"the vectors are written in numpy's npz format; call the file {path.with_suffix('.npz')}")


def write_vectors(path: Path, paths: Sequence[str], batches: Iterable[Float32s]) -> int:
    """A batch at a time, as all of them may not fit in memory. Returns the vectors' length."""
    length = 0
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.comment = _MARK
        with archive.open("paths.npy", "w", force_zip64=True) as member:
            np.save(member, np.array(paths, str))
        with archive.open("vectors.npy", "w", force_zip64=True) as member:
            for batch in batches:
                if not length:
                    length = batch.shape[1]
                    header = {"descr": "<f4", "fortran_order": False, "shape": (len(paths), length)}
                    np.lib.format.write_array_header_1_0(member, header)
                member.write(batch.astype("<f4").tobytes())
    return length


def read_vectors(path: Path) -> Vectors:
    if not path.is_file():
        raise SorfError(f"features.path: there is no file {path}; make it with 'sorf encode', or {_HOW}")
    paths, values = _arrays(path)
    if paths.dtype.kind not in "US" or paths.size != len(np.atleast_1d(paths)):
        raise SorfError(f"{path}: 'paths' is {paths.dtype} of the shape {paths.shape}, and no list of text; {_HOW}")
    if values.dtype.kind not in "buif" or values.ndim < 2 or len(values) != paths.size or not values.size:
        raise SorfError(
            f"{path}: 'vectors' is {values.dtype} of the shape {values.shape}; "
            f"give a row of numbers for each of the {paths.size} paths"
        )
    names = [os.fsdecode(name) for name in paths.ravel().tolist()]
    with np.errstate(over="ignore"):
        values = values.reshape(len(names), -1).astype(np.float32, copy=False)
    if faulty := [name for name, row in zip(names, values, strict=True) if not np.isfinite(row).all()]:
        raise SorfError(f"{path}: the vectors of {few(faulty)} hold NaN or infinity; mend them")
    return Vectors(names, values)


def _arrays(path: Path) -> tuple[Array, Array]:
    if not zipfile.is_zipfile(path):
        raise SorfError(f"{path} is no npz file, or is truncated; {_HOW}")
    with np.load(path, allow_pickle=False) as arrays:
        if not {"paths", "vectors"} <= set(arrays):
            raise SorfError(f"{path} holds {few(arrays) or 'nothing'}, and must hold paths and vectors; {_HOW}")
        try:
            return arrays["paths"], arrays["vectors"]
        except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise SorfError(f"{path} is damaged, or holds Python objects, which sorf never loads; {_HOW}") from error
