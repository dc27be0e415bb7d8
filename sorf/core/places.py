"""Where data sets and the cache are."""

import os
from pathlib import Path

import platformdirs

_CACHE_FOLDER = "sorf-cache-1"  # inside SORF_CACHE, so that clearing it can never touch a user's own files


def data_root() -> Path:
    return Path(os.environ.get("SORF_DATA") or "datasets").expanduser()


def cache_root() -> Path:
    root = Path(os.environ.get("SORF_CACHE") or platformdirs.user_cache_dir("sorf"))
    return root.expanduser().absolute() / _CACHE_FOLDER
