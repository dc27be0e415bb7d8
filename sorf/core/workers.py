"""Where jobs run: on joblib's local threads, or on a Dask cluster."""

import atexit
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

from joblib import Parallel, delayed

from sorf.core.errors import SorfError
from sorf.core.parallel import one_thread_each


@dataclass(frozen=True)
class Workers:
    jobs: int
    cluster: Any = None  # Dask's client

    def run[Result](self, calls: Sequence[Callable[[], Result]], at_once: int | None = None) -> Iterator[Result]:
        """The results, in the order in which they are finished."""
        if self.cluster is None:
            parallel = Parallel(at_once or self.jobs, backend="threading", return_as="generator_unordered")
            yield from parallel(delayed(call)() for call in calls)
        else:
            yield from _on_cluster(self.cluster, calls)


@contextmanager
def start_workers(jobs: int, scheduler: str | None = None) -> Iterator[Workers]:
    with one_thread_each(), nullcontext() if scheduler is None else _connect(scheduler) as cluster:
        yield Workers(jobs, cluster)


def _connect(scheduler: str) -> Any:
    if not find_spec("distributed"):
        raise SorfError("--scheduler needs an extra. In sorf's checkout, run: pip install '.[dask]'")
    from distributed import Client

    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise SorfError(
            f"no Dask scheduler answers at {scheduler}; start one with 'dask scheduler' ({error})"
        ) from error


def _on_cluster[Result](client: Any, calls: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """joblib's back end would count the cluster's threads only once, and do the work here if it found just one."""
    from distributed import as_completed

    finished = as_completed([client.submit(_on_worker, call, pure=False) for call in calls])
    return (future.result() for future in finished)


def _on_worker[Result](call: Callable[[], Result]) -> Result:
    _limit_threads_for_good()
    return call()


@cache
def _limit_threads_for_good() -> None:
    limits = ExitStack()
    limits.enter_context(one_thread_each())
    atexit.register(limits.close)
