"""numba's `njit`, with a notice in the `body4d` log when a first run has to wait for the compiler."""

import logging
from functools import cache
from typing import Any

from numba import njit
from numba.core import event

__all__ = ["njit"]


class _Listener(event.Listener):
    def on_start(self, happening: Any) -> None:
        if happening.data["dispatcher"].py_func.__module__.startswith(("sensors.", "body4d.", "face4d.")):
            _announce()

    def on_end(self, happening: Any) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("body4d").info("Compiling for this machine. It takes some seconds, and only the first time.")


event.register("numba:compile", _Listener())
