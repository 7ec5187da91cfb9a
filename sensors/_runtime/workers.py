"""The one place that decides where work runs: in this process, in one process for each core, or on Dask."""

import logging
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice
from operator import call
from time import perf_counter, sleep
from typing import Any, NamedTuple

from sensors._runtime import cache
from sensors._runtime.threads import ONE_BLAS_THREAD, Item, Result, is_single_threaded, single_threaded, thread_count
from sensors.core.errors import InputError

# Starting processes takes about a second, so a job goes to them only when it has proved to be longer.
WORTH_PROCESSES = 3.0
_WAITING_FOR_EACH_WORKER = 2


class Workers(NamedTuple):
    """Places to run work. `serve` takes a pickled function, and yields what turns a pickled item into a future."""

    size: Callable[[], int]
    serve: Callable[[bytes], AbstractContextManager[Callable[[bytes], Any]]]
    may_cache: bool = True


chosen_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)
_served: Any = None
# The formats, views and representations that the user has added. Each worker adds them too.
registrations: list[Callable[[], None]] = []


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    count: int,
    failed: Callable[[Result], bool] | None = None,
    expected: float = 0.0,
) -> Iterator[Result]:
    """`function` of each of `count` items, in order, with only a few items and results in memory at a time.

    Inside `cluster` the items go to Dask. Otherwise they are done here, where `thread_map` has the cores, until
    the rest promises to take long enough to repay processes. An item whose result from Dask has `failed` is done
    again here, since a file that another machine cannot read may be there on this one. `expected` is the seconds
    that an item is known to take at least.
    """
    if on_cluster() and count > 1 and (workers := chosen_workers.get()):
        yield from _elsewhere(function, items, workers, failed)
        return
    cores, seconds = 1 if is_single_threaded() else thread_count(), [expected]
    for place, item in enumerate(coming := iter(items)):
        left = count - place
        # One slow item proves nothing, since it may have waited for imports or for the compiler.
        if min(cores, left) > 1 and min(seconds[-2:]) * left >= WORTH_PROCESSES:
            workers = Workers(partial(min, cores, left), partial(_processes, min(cores, left)))
            yield from _elsewhere(function, chain([item], coming), workers)
            return
        start = perf_counter()
        result = function(item)
        seconds.append(perf_counter() - start)
        yield result


@contextmanager
def in_background(job: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start a job in another process, if there is a core for it. Call what is yielded to wait for the result."""
    from cloudpickle import dumps

    if is_single_threaded() or thread_count() == 1:
        yield job
        return
    with _processes(1, dumps(partial(_as_worker, call, cache.is_on(), registrations))) as submit:
        future = submit(dumps(job))

        def result() -> Result:
            # Doing it again here gives either its result or its true error.
            return job() if isinstance(outcome := _outcome(partial(_awaited, future)), _Failure) else outcome

        yield result


def register_everywhere(register: Callable[[], None]) -> None:
    """Call `register` now, and in every worker. Calling it twice must do no harm."""
    register()
    registrations.append(register)


def on_cluster() -> bool:
    return chosen_workers.get() is not None and not is_single_threaded()


def run_pickled(function: Callable[[Any], Any], item: bytes) -> Any:
    """What a worker does with an item."""
    return function(pickle.loads(item))


def _elsewhere(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: Workers,
    failed: Callable[[Result], bool] | None = None,
) -> Iterator[Result]:
    """Whatever fails elsewhere is done again here, which gives either its result or its true error."""
    from cloudpickle import dumps

    try:
        task = dumps(partial(_as_worker, function, workers.may_cache and cache.is_on(), registrations))
    except (pickle.PicklingError, TypeError):
        yield from map(function, items)
        return
    with workers.serve(task) as submit:
        coming, warned = iter(items), False
        waiting: deque[tuple[Item, Any]] = deque()
        while True:
            for item in islice(coming, max(_WAITING_FOR_EACH_WORKER * max(workers.size(), 1) - len(waiting), 0)):
                waiting.append((item, _outcome(lambda: submit(dumps(item)))))  # noqa: B023
            if not waiting:
                return
            item, future = waiting.popleft()
            result = future if isinstance(future, _Failure) else _outcome(partial(_awaited, future))
            if isinstance(result, _Failure):
                error, result = result.error, function(item)
                if not warned:
                    logging.getLogger("body4d").warning(f"A worker failed ({_briefly(error)}); its share ran here.")
                    warned = True
            elif failed and failed(result):
                result = function(item)
            yield result


class _Failure(NamedTuple):
    error: Exception


def _outcome(action: Callable[[], Any]) -> Any:
    try:
        return action()
    except Exception as error:
        return _Failure(error)


def _awaited(future: Any) -> Any:
    """On Windows, Ctrl-C does not interrupt a wait that has no limit."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=0.5)
    return future.result()


def _briefly(error: Exception) -> str:
    return ascii(error.reason)[1:-1] if isinstance(error, InputError) else type(error).__name__


def _as_worker(
    function: Callable[[Item], Result], caching: bool, setup: list[Callable[[], None]], item: Item
) -> Result:
    for register in setup:
        register()
    with single_threaded(), cache.caching(caching):
        return function(item)


@contextmanager
def _processes(count: int, task: bytes) -> Iterator[Callable[[bytes], Any]]:
    """loky starts fresh interpreters that never import the user's script, so it needs no main guard."""
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        count, initializer=_serve, initargs=(task, os.getpid()), env=ONE_BLAS_THREAD | {"OMP_NUM_THREADS": "1"}
    )
    try:
        yield partial(pool.submit, _run_served)
    finally:
        pool.shutdown(kill_workers=True)


def _serve(task: bytes, parent: int) -> None:
    global _served
    # Ctrl-C reaches every process in the terminal, and it is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _served = pickle.loads(task)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(parent)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            sleep(1)
    os._exit(1)


def _run_served(item: bytes) -> Any:
    return run_pickled(_served, item)
