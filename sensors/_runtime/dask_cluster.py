"""Running on Dask."""

import logging
import os
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import psutil

from sensors._runtime.threads import thread_count
from sensors._runtime.workers import Workers, chosen_workers, run_pickled
from sensors.core.errors import InputError, require

LOCAL = "local"
WAIT_SECONDS = 30


@contextmanager
def cluster(scheduler: Any = LOCAL) -> Iterator[Any]:
    """Run training, evaluation, prediction and `pairwise` on Dask, inside a `with` block.

    Args:
        scheduler: `local` for a cluster of this machine's cores that ends with the block, a scheduler's address, or
            your own `Client`. Recordings are sent to its workers, or read by them at the same paths.

    Returns:
        A context manager that yields the `distributed.Client`.
    """
    distributed = require("distributed", "dask")
    with ExitStack() as stack:
        if not isinstance(scheduler, str):
            client = scheduler
        elif local := scheduler.strip().lower() == LOCAL:
            client = stack.enter_context(_local_client(distributed))
        else:
            client = stack.enter_context(_named_client(distributed, scheduler.strip()))
        # Nothing is left on the disks of machines that `body4d cache clear` cannot reach.
        workers = Workers(partial(_threads, client), partial(_serving, client), isinstance(scheduler, str) and local)
        _check_workers(client)
        stack.callback(chosen_workers.reset, chosen_workers.set(workers))
        yield client


@contextmanager
def _local_client(distributed: Any) -> Iterator[Any]:
    """On loopback, with no web pages, and with keys made for this run: whoever reaches a scheduler can run code."""
    import dask

    # Importing loky registers a way to start processes that needs no main guard.
    from joblib.externals.loky.backend.process import LokyProcess

    # Dask kills a worker that is slow to stop, which loky's processes cannot do. Python would then wait for it at exit.
    LokyProcess.kill = _kill
    require("cryptography", "dask")
    settings = {
        "distributed.worker.multiprocessing-method": "loky",
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(
            n_workers=thread_count(),
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            # With no limit, workers never spill recordings to disk.
            memory_limit=None,
            silence_logs=logging.CRITICAL,
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


def _kill(process: Any) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(process.pid).kill()


def _named_client(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        remedy = f"give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786, or {LOCAL}"
        raise InputError(f"no Dask scheduler answers here; {remedy}", address) from error


def _check_workers(client: Any) -> None:
    address, ours = client.scheduler.address, _version()
    try:
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except TimeoutError as error:
        raise InputError("the scheduler has no workers; start some with `dask worker ADDRESS`", address) from error
    if any(theirs != ours for theirs in client.run(_version, on_error="return").values()):
        raise InputError(f"some workers lack body4d {ours}; install that version on each", address)


def _version() -> str:
    return version("body4d")


def _threads(client: Any) -> int:
    return sum(client.nthreads().values())


@contextmanager
def _serving(client: Any, task: bytes) -> Iterator[Callable[[bytes], Any]]:
    """The function is a task and not scattered data, so that Dask can make it again when a worker dies."""

    def submit(function: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(function, *arguments, key=f"body4d-{os.urandom(16).hex()}")

    yield partial(submit, run_pickled, submit(pickle.loads, task))
