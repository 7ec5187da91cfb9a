"""Using every core from one process."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np

from sensors.arrays import Array

Item = TypeVar("Item")
Result = TypeVar("Result")
_alone = ContextVar("alone", default=False)


def thread_count() -> int:
    """`BODY4D_THREADS` if set, or else the cores that this process may use."""
    if (wanted := os.environ.get("BODY4D_THREADS", "")).isdecimal():
        return max(1, int(wanted))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def alone() -> Iterator[None]:
    """Inside, work keeps to one core, since other workers have the rest."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def is_alone() -> bool:
    return _alone.get()


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. Only work that releases the interpreter lock gains.

    The outermost call takes the cores: BLAS and any nested call run on one thread meanwhile.
    """
    items = list(items)
    workers = min(thread_count(), len(items))
    if workers <= 1 or is_alone():
        return [function(item) for item in items]
    with one_blas_thread():
        pool = ThreadPoolExecutor(workers, "body4d", _alone.set, (True,))
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)


def one_blas_thread() -> Any:
    """A context for matrix products beside busy workers, with which BLAS's own threads would only compete."""
    return _libraries().limit(limits=1, user_api="blas")


def by_rows(rows: int, columns: int | None, from_one: Callable[[int, slice], Array]) -> Array:
    """A matrix of distances, from a function of one row and a slice of the columns.

    With no `columns` it is symmetric, and only the part above the diagonal is asked for.
    """
    if columns is not None:
        return np.array(thread_map(lambda row: from_one(row, slice(columns)), range(rows)))
    upper = np.zeros((rows, rows))
    for row, values in enumerate(thread_map(lambda row: from_one(row, slice(row + 1, rows)), range(rows - 1))):
        upper[row, row + 1 :] = values
    return upper + upper.T


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
