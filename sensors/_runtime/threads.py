"""Threads: how many to use, and the limits that keep numerical libraries from competing with them."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# The settings that keep BLAS on one thread in a process that has not loaded it yet.
ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
_AHEAD = 4
_alone = ContextVar("alone", default=False)


def thread_count() -> int:
    """`BODY4D_THREADS` if set, or else the cores that this process may use."""
    if (wanted := os.environ.get("BODY4D_THREADS", "")).isdecimal():
        return max(1, int(wanted))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded() -> Iterator[None]:
    """Inside, work keeps to one core, since other workers have the rest."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def is_single_threaded() -> bool:
    return _alone.get()


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. Only work that releases the interpreter lock gains.

    The outermost call takes the cores: BLAS and any nested call run on one thread meanwhile.
    """
    items = list(items)
    workers = min(thread_count(), len(items))
    if workers <= 1 or is_single_threaded():
        return [function(item) for item in items]
    with one_blas_thread():
        pool = ThreadPoolExecutor(workers, "body4d", _alone.set, (True,))
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)


def run_side_by_side(kernel: Callable[[int], None], shares: int) -> None:
    """Call a kernel that uses no BLAS with each number below `shares`. It starts sooner than `thread_map` does."""
    if shares == 1 or is_single_threaded():
        for share in range(shares):
            kernel(share)
        return
    others = [_kept_threads(os.getpid()).submit(kernel, share) for share in range(1, shares)]
    kernel(0)
    for other in others:
        other.result()


@cache
def _kept_threads(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, and so needs a pool of its own."""
    return ThreadPoolExecutor(thread_name_prefix="body4d")


def prefetched(items: Iterable[Item]) -> Generator[Item, None, None]:
    """The items, each made on another thread while the few before it are used. Closing waits for that thread."""
    if thread_count() == 1 or is_single_threaded():
        yield from items
        return
    pool, coming = ThreadPoolExecutor(1, "body4d"), ([item] for item in items)
    waiting: deque[Future[list[Item]]] = deque()
    try:
        while True:
            waiting.extend(pool.submit(next, coming, []) for _ in range(_AHEAD - len(waiting)))
            if not (made := waiting.popleft().result()):
                return
            yield made[0]
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Inside, or as a decorator, BLAS keeps to one thread. Its idle threads spin, which slows small products down."""
    with _libraries("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
        yield


def own_process() -> None:
    """Keep BLAS on one thread for good, unless the user has set a number. Call it before NumPy is imported."""
    for name, value in ONE_BLAS_THREAD.items():
        os.environ.setdefault(name, value)


@cache
def _libraries(with_scipy: bool) -> Any:
    """SciPy brings a second BLAS, so the libraries are looked up again once it is loaded."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
