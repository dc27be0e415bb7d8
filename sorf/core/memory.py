"""How much memory this process may take: the machine's, a container's, a scheduler's or `ulimit`'s."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def memory_limit() -> int:
    """The most bytes that it can ever have."""
    return min(int(psutil.virtual_memory().total), *_limits(), 2**62)


def free_memory() -> int:
    """The bytes that it can take now."""
    return min(int(psutil.virtual_memory().available), memory_limit() - int(psutil.Process().memory_info().rss))


def _limits() -> Iterator[int]:
    yield from _group_limits()
    if (megabytes := os.environ.get("SLURM_MEM_PER_NODE", "")).isdecimal() and int(megabytes):
        yield int(megabytes) * 2**20
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        # These count address space, of which libraries and threads take much that is never filled.
        for kind, counted in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - counted + used.rss


def _group_limits() -> Iterator[int]:
    """Of this process's control groups and those above them, in versions 2 and 1."""
    with suppress(OSError):
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            for group in (Path(path.lstrip("/")), *Path(path.lstrip("/")).parents):
                file = _GROUPS / controllers / group / ("memory.limit_in_bytes" if controllers else "memory.max")
                with suppress(OSError, ValueError):
                    yield int(file.read_text())
