"""Shares steps that do not depend on each other among the processor's cores.

Threads are enough, since numpy, SciPy, OpenCV and Embree release the GIL. No result depends on which step ends first.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar, cast

import cv2
from threadpoolctl import threadpool_limits

First = TypeVar("First")
Second = TypeVar("Second")
# OpenCV counts only the cores that a container may use. More than four threads would queue for the GIL.
CORES = 1 if os.environ.get("OMP_NUM_THREADS") == "1" else min(cv2.getNumberOfCPUs(), 4)
# The same few threads serve every call, as the allocator keeps the freed memory of each thread apart.
_helpers = ThreadPoolExecutor(max(CORES - 1, 1))
_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """The results of two calls. The second runs on another thread, if one comes free before the first has ended."""
    offered = _offer(second)
    return first(), second() if offered.cancel() else offered.result()


def each(function: Callable[[First], Second], items: Iterable[First]) -> list[Second]:
    """`function` of each item, in order."""
    offers = [(item, _offer(partial(function, item))) for item in items]
    # The caller takes back whatever no helper has begun. So it never idles, and nested calls cannot wait on each other.
    own = [function(item) if offered.cancel() else None for item, offered in offers]
    return [
        cast(Second, found) if offered.cancelled() else offered.result() for found, (_, offered) in zip(own, offers)
    ]


def _offer(call: Callable[[], First]) -> Future[First]:
    try:
        return _helpers.submit(call)
    except RuntimeError:  # The main thread has ended, and taken the pool with it, while a script's own thread goes on.
        return Future()


@contextmanager
def serial_blas() -> Iterator[None]:
    """A context, or decorator, in which numpy and SciPy multiply matrices on one thread.

    Ours are too thin to gain from more, and OpenBLAS's idle threads spin on the cores that other steps need.
    The limit holds for the whole process, so the last caller to leave lifts it.
    """
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
