"""Where a command's work runs, and what it may keep."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any


def workers_of(scheduler: str | None) -> AbstractContextManager[Any]:
    """Dask, if it was asked for. Nothing is kept."""
    from body4d.temporal.dask_cluster import cluster

    return cluster(scheduler) if scheduler else nullcontext()


@contextmanager
def working(scheduler: str | None = None) -> Iterator[None]:
    """Videos are read once, and a long run resumes. Commands that identify people must not use this."""
    from body4d.learning.resuming import resumable
    from sensors.cache import caching

    with workers_of(scheduler), caching(), resumable():
        yield
