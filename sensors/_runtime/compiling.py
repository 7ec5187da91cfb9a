"""numba's `njit`, with a notice in the `body4d` log when a run has to wait for the compiler.

numba keeps compiled code beside the source, or else in the user's cache folder. Where it can do neither, or the disk
is full, it raises an error. Here the work goes on, and the log says how to stop the wait from recurring.
"""

import functools
import logging
from typing import Any

import numba
from numba.core import caching, event

_FIRST_TIME = "Compiling for this machine. It takes some seconds, and only the first time."
_NOT_KEPT = "Compiled code cannot be kept, so every run compiles it again. Set NUMBA_CACHE_DIR to a folder with room."


def njit(function: Any = None, *, cache: bool = False, **options: Any) -> Any:
    if function is None:
        return functools.partial(njit, cache=cache, **options)
    # No kernel is passed as a first-class function, so the wrapper for that would only lengthen the compiling.
    compiled = numba.njit(function, no_cfunc_wrapper=True, **options)
    if cache:
        try:
            compiled._cache = _Cache(function)
        except RuntimeError:
            _once(logging.WARNING, _NOT_KEPT)
    return compiled


class _Cache(caching.FunctionCache):
    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:
            _once(logging.WARNING, _NOT_KEPT)


class _Listener(event.Listener):
    def on_start(self, happening: Any) -> None:
        if happening.data["dispatcher"].py_func.__module__.startswith(("sensors.", "body4d.", "face4d.")):
            _once(logging.INFO, _FIRST_TIME)

    def on_end(self, happening: Any) -> None:
        pass


@functools.cache
def _once(level: int, message: str) -> None:
    logging.getLogger("body4d").log(level, message)


event.register("numba:compile", _Listener())
