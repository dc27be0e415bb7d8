"""Where jobs run: on local threads, or on a Dask cluster. Both go through joblib."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from sorf.core.errors import SorfError
from sorf.core.parallel import one_thread_each

Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    jobs: int
    remote: bool = False

    def run(self, calls: Sequence[Callable[[], Result]], at_once: int | None = None) -> Iterator[Result]:
        """The results, in the order in which they are finished."""
        if self.remote:
            # Given as arguments, the calls would be scattered, and Dask cannot recover those when a worker dies.
            calls = [partial(_on_worker, call) for call in calls]
            parallel = Parallel(-1, return_as="generator_unordered", batch_size=1)
        else:
            parallel = Parallel(at_once or self.jobs, backend="threading", return_as="generator_unordered")
        yield from parallel(delayed(call)() for call in calls)


@contextmanager
def start_workers(jobs: int, scheduler: str | None = None) -> Iterator[Workers]:
    with one_thread_each():
        if scheduler is None:
            yield Workers(jobs)
        else:
            with _connect(scheduler), parallel_config(backend="dask", wait_for_workers_timeout=3600):
                yield Workers(jobs, remote=True)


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


def _on_worker(call: Callable[[], Result]) -> Result:
    _limit_threads_for_good()
    return call()


@cache
def _limit_threads_for_good() -> object:
    limits = one_thread_each()
    limits.__enter__()
    return limits
