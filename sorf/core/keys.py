"""Keys and random generators that depend on names and content alone, never on the order of work."""

import json
from typing import TYPE_CHECKING

import xxhash

if TYPE_CHECKING:
    from numpy.random import Generator


def key_of(*parts: object) -> str:
    """A 128-bit digest of JSON-like values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True).encode())


def rng_for(*names: object) -> Generator:
    """The generator that belongs to a seed and a name, such as `rng_for(0, "holdout", 3)`."""
    from numpy.random import default_rng  # the quick commands need keys, but not numpy

    return default_rng(int(key_of(*names), 16))
