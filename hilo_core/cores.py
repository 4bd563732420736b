"""Shares steps that do not depend on each other among the processor's cores.

Threads are enough, since numpy, SciPy, OpenCV and Embree release the GIL. No result depends on which step ends first.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

First = TypeVar("First")
Second = TypeVar("Second")
CORES = min(os.cpu_count() or 1, 4)  # More threads would only queue for the GIL.
_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


def side_by_side(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """The results of two calls, the second of which runs on another thread."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


def each(function: Callable[[First], Second], items: Iterable[First]) -> list[Second]:
    """`function` of each item, in order."""
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, items))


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
