"""The disposable cache on disk: features, and finished work of any other kind.

Entries are keyed by content, written atomically and checksummed. A damaged one is computed again, and a cache that
cannot be written only makes runs slower. At the size limit, features that this run has not used make way.
Windows can neither replace nor delete a file that is open or mapped, so nothing here depends on doing so.
"""

import os
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from sorf.core import archive
from sorf.core.errors import SorfError, log
from sorf.core.files import remove_abandoned
from sorf.core.keys import key_of
from sorf.core.places import cache_root
from sorf.core.sources import installation_digest

DEFAULT_LIMIT_GB = 10.0

_COARSEST_FILE_TIME = 2  # seconds, on FAT


def user_cache() -> Cache:
    """The cache that `SORF_CACHE` and `SORF_CACHE_GB` describe."""
    text, limit = os.environ.get("SORF_CACHE_GB") or str(DEFAULT_LIMIT_GB), -1
    with suppress(ValueError, OverflowError):
        limit = int(float(text) * 1e9)
    if limit < 0:
        raise SorfError(f"SORF_CACHE_GB is '{text}'; give the cache's size limit in gigabytes, such as 10")
    return Cache(cache_root(), limit)


def mark_used(path: Path) -> None:
    """So that the entry does not make way."""
    with suppress(OSError):
        os.utime(path)


class Cache:
    def __init__(self, root: Path, limit: int) -> None:
        self.root, self.limit = root, limit
        self.stores: dict[str, Any] = {}  # the open feature stores
        self._opened = time.time() - _COARSEST_FILE_TIME
        self._used: int | None = None
        self._writable = self._can_free = True
        self._accounting = threading.Lock()
        self._computing: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_of_worker, (self.root, self.limit, self._opened)

    def read[Value](self, path: Path, expected: type[Value], verify: bool = True, mapped: bool = False) -> Value | None:
        try:
            return archive.load(path, "cache", 1, expected, verify, mapped)
        except OSError:
            return None
        except SorfError:
            pass  # the error holds the file's mapping until here
        with suppress(OSError):
            path.unlink()
        return None

    def write(self, path: Path, value: object) -> bool:
        if self._writable:
            try:
                archive.save(path, "cache", 1, value, durable=False)
            except OSError as error:
                if isinstance(error, PermissionError) and self.read(path, object, mapped=True) is not None:
                    return True  # another thread or run was first, and is using the entry
                self._writable = False
                log.warning(f"Cannot write to the cache in {self.root} ({error.strerror}); going on without saving.")
        return self._writable

    def _path(self, key: str) -> Path:
        return self.root / "work" / key_of(installation_digest(), key)

    def get(self, key: str) -> Any:
        return self.read(self._path(key), object)

    def put(self, key: str, value: object) -> None:
        self.write(self._path(key), value)

    def remember[Value](self, key: str, compute: Callable[[], Value]) -> Value:
        """The stored value, or else the computed one. Threads that want the same value wait for the first."""
        with self._computing[key]:
            value = self.get(key)
            if value is None:
                value = compute()
                self.put(key, value)
        return cast(Value, value)

    def remember_large[Value](self, key: str, compute: Callable[[], Value], size: Callable[[Value], int]) -> Value:
        """The same for a value that must count towards the limit. It is mapped, and not read, from its file."""
        path = self.root / "features" / "large" / key_of(installation_digest(), key)
        if (value := self.read(path, object, mapped=True)) is not None:
            mark_used(path)
            return cast(Value, value)
        computed = compute()
        if self.make_room(size(computed)):
            self.write(path, computed)
        return computed

    def make_room(self, size: int) -> bool:
        """Whether `size` more bytes of features may be written."""
        with self._accounting:
            if self._used is None:
                self._used = sum(size for _, size, _ in self.files("features"))
            if self._used + size > self.limit and self._can_free:
                for modified, freed, path in sorted(self.files("features")):
                    if self._used + size <= 0.9 * self.limit or modified >= self._opened:
                        break
                    with suppress(OSError):
                        path.unlink()
                        self._used -= freed
                self._can_free = self._used + size <= 0.9 * self.limit  # or else all that is left is in use
            fits = self._writable and self._used + size <= self.limit
            self._used += size * fits
            return fits

    def files(self, part: str) -> list[tuple[float, int, Path]]:
        """When each file of "features" or "work" was last used, its size, and its path."""
        found = []
        for path in (self.root / part).glob("*/[!.]*" if part == "features" else "[!.]*"):
            with suppress(OSError):  # another run may remove it meanwhile
                status = path.stat()
                found.append((status.st_mtime, status.st_size, path))
        return found

    def tidy(self) -> None:
        for folder in (self.root / "work", *self.root.glob("features/*")):
            remove_abandoned(folder)

    def clear(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.root)


@cache
def _cache_of_worker(root: Path, limit: int, opened: float) -> Cache:
    """One cache object for each run in a worker process, so that its indexes are read once."""
    shared = Cache(root, limit)
    shared._opened = opened
    return shared
