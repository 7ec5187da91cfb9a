"""Where a command's work runs, and what it may keep."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext


@contextmanager
def working(scheduler: str | None = None) -> Iterator[None]:
    """Videos are read once, and a long run resumes. Commands that identify people must not use this."""
    from body4d.learning.resuming import resumable
    from body4d.temporal.dask_cluster import cluster
    from sensors.cache import caching

    with cluster(scheduler) if scheduler else nullcontext(), caching(), resumable():
        yield
