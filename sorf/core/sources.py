"""Digests of code, so that nothing that other code has computed is ever reused."""

import re
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import xxhash

from sorf.core.keys import key_of

PACKAGE = Path(__file__).parents[1]

_IMPORT = re.compile(rb"^[ \t]*(?:from +([\w.]+) +import|import +([\w., ]+))", re.MULTILINE)


@cache
def installation_digest() -> str:
    """Of all of sorf, and of the versions of the libraries that its results rest on."""
    import cv2
    import numba
    import numpy as np
    import PIL

    versions = [library.__version__ for library in (cv2, numba, np, PIL)]
    versions += map(library_version, ("scipy", "scikit-learn", "tifffile", "imagecodecs"))
    return key_of([_digest(file) for file in sorted(PACKAGE.rglob("*.py"))], versions)


def source_digest(file: Path) -> str:
    """Of a file, of the files of sorf and of the user that it imports, and of the versions of other libraries."""
    files, libraries = [file], set()
    for each in files:
        for name in _imports(each.read_bytes()):
            found = _files_of(name, each.parent)
            files += [new for new in found if new not in files]
            libraries |= set() if found else {name.partition(".")[0]}
    # For sorf's own files, numba checks its version itself, and asking for the others' would slow every start.
    installed = [] if file.is_relative_to(PACKAGE) else sorted(libraries - sys.stdlib_module_names)
    return key_of([*map(_digest, files)], [*map(library_version, installed)])


@cache
def library_version(name: str) -> str:
    from importlib.metadata import PackageNotFoundError, version

    with suppress(PackageNotFoundError, ValueError):
        return version(name)
    return str(getattr(sys.modules.get(name), "__version__", ""))


def _digest(file: Path) -> str:
    return xxhash.xxh3_64_hexdigest(file.read_bytes())


@cache
def _imports(source: bytes) -> list[str]:
    listed = (part for single, several in _IMPORT.findall(source) for part in (single or several).decode().split(","))
    return [part.split()[0] for part in listed if part.strip()]


def _files_of(name: str, beside: Path) -> list[Path]:
    """Nothing for an installed library."""
    top, *inner = name.split(".")
    if top == "sorf":
        module = PACKAGE.joinpath(*inner).with_suffix(".py")
        return [module] if inner and module.is_file() else []
    if not top:
        return sorted(beside.glob("*.py"))
    if top in sys.stdlib_module_names or beside.is_relative_to(PACKAGE):
        return []
    with suppress(ValueError, ImportError):
        if spec := find_spec(top):
            places = [*map(Path, spec.submodule_search_locations or [spec.origin or ""])]
            own = [place for place in places if not {"site-packages", "dist-packages"} & set(place.parts)]
            return [file for place in own for file in ([place] if place.is_file() else sorted(place.rglob("*.py")))]
    return []
