"""Parallel work inside a job.

Local workers are threads. The loops that matter release the GIL, so threads lose nothing to processes; they start at
once, share memory, and cannot outlive the run.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from sorf.core.memory import WORKING_BYTES, memory_limit


def thread_map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> Iterator[Result]:
    """Results in order. Only a few are computed ahead of the reader, so memory stays bounded."""
    if jobs == 1 or len(items) < 2:
        yield from map(function, items)
        return
    pool, ahead = ThreadPoolExecutor(jobs), deque[Future[Result]]()
    try:
        for item in items:
            ahead.append(pool.submit(function, item))
            if len(ahead) > 2 * jobs:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def cores(jobs: int | None) -> int:
    """None is every core that the memory suffices for. As in scikit-learn, so is -1, and -2 is all but one."""
    if jobs and jobs > 0:
        return jobs
    from joblib import cpu_count

    return max(min(int(cpu_count()) + 1 + (jobs or -1), memory_limit() // WORKING_BYTES), 1)


@contextmanager
def one_thread_each() -> Iterator[None]:
    """Keep BLAS and OpenCV from starting threads of their own, which would oversubscribe and could change sums."""
    import cv2
    from threadpoolctl import threadpool_limits

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
