"""Jobs that are over sooner than numba starts, which takes about half a second."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_brief = ContextVar("brief", default=False)


@contextmanager
def brief_job(brief: bool = True) -> Iterator[None]:
    """Inside, the default recogniser uses NumPy in place of its compiled kernels. Only rounding differs."""
    token = _brief.set(brief)
    try:
        yield
    finally:
        _brief.reset(token)


def is_brief() -> bool:
    return _brief.get()
