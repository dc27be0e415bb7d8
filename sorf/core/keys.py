"""Keys and random generators that depend on names and content alone, never on the order of work."""

import json

import numpy as np
import xxhash


def key_of(*parts: object) -> str:
    """A 128-bit digest of JSON-like values."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True).encode())


def rng_for(*names: object) -> np.random.Generator:
    """The generator that belongs to a seed and a name, such as `rng_for(0, "holdout", 3)`."""
    return np.random.default_rng(int(key_of(*names), 16))
