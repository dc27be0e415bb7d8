"""The one way in which sorf compiles a loop."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from sorf.core.sources import source_digest

_digest_of = cache(source_digest)


class _MachineCode(FunctionCache):  # type: ignore[misc]
    """numba's cache notices a change to the function's own file only, and fails on a damaged entry or a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _digest_of(Path(inspect.getfile(function))), numba.config.BOUNDSCHECK
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, without the GIL so that threads run in parallel, and keep the machine code on disk."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # a read-only install and home: compile in every run
        dispatcher._cache = _MachineCode(function)
    return cast(Function, dispatcher)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper of compiled loops, pasted into its callers so that its vectors stay in registers."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
