"""How much memory this process may take: the machine's, a container's, a scheduler's or `ulimit`'s."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from sorf.core.errors import SorfError

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

WORKING_BYTES = 2**29  # that a job takes for its features and words
_UNFILLED = 2**29


def memory_limit() -> int:
    """The most bytes that it can ever have."""
    return min(int(psutil.virtual_memory().total), *_limits(), 2**62)


def require_memory(needed: int, purpose: str, remedy: str = "") -> None:
    if needed > (limit := memory_limit()):
        raise SorfError(
            f"{purpose} takes about {needed / 1e9:.1f} GB, and this process may have {max(limit, 0) / 1e9:.1f} GB; "
            f"raise the limit{remedy}"
        )


def free_memory() -> int:
    """The bytes that it can take now."""
    return min(int(psutil.virtual_memory().available), memory_limit() - int(psutil.Process().memory_info().rss))


def _limits() -> Iterator[int]:
    yield from _group_limits()
    if (megabytes := os.environ.get("SLURM_MEM_PER_NODE", "")).isdecimal() and int(megabytes):
        yield int(megabytes) * 2**20
    yield from _process_limits()


@cache
def _process_limits() -> list[int]:
    """`ulimit` counts address space, of which libraries and threads take much that they never fill."""
    if not psutil.LINUX:
        return []
    process = psutil.Process()
    used = process.memory_info()
    limits = (process.rlimit(psutil.RLIMIT_AS)[0], used.vms), (process.rlimit(psutil.RLIMIT_DATA)[0], used.data)
    return [limit - taken + used.rss - _UNFILLED for limit, taken in limits if limit != psutil.RLIM_INFINITY]


def _group_limits() -> Iterator[int]:
    """Of this process's control groups and those above them, in versions 2 and 1."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            for group in (Path(path.lstrip("/")), *Path(path.lstrip("/")).parents):
                file = _GROUPS / controllers / group / ("memory.limit_in_bytes" if controllers else "memory.max")
                with suppress(OSError, ValueError):
                    yield int(file.read_text())
