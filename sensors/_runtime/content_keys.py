"""Keys that change whenever a value changes, or the code that works on it."""

import hashlib
import pickle
import sys
from functools import cache, cached_property
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from sensors.core.errors import InputError
from sensors.core.sequence import LazyFrames

_PACKAGES = ("sensors", "body4d", "face4d")


def content_key(*values: Any) -> str | None:
    """The SHA-256 of values and of our own code; None for what cannot be told by its content, such as a lambda.

    Lazy frames are read, and a path stands for the bytes of its file.
    """
    digest = hashlib.sha256(_our_code())
    pickler = _ContentPickler(SimpleNamespace(write=digest.update), protocol=5)
    # With its memo, a pickle would also depend on which equal objects are one and the same.
    pickler.fast = True
    try:
        pickler.dump(values)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError, OSError):
        return None
    return digest.hexdigest()


def lasting_state(value: Any) -> dict[str, Any]:
    """An object's attributes, less those that it only keeps to save time."""
    kind = type(value)
    return {k: item for k, item in vars(value).items() if not isinstance(getattr(kind, k, None), cached_property)}


class _ContentPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if value is tuple or value is list:
            return NotImplemented
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return tuple, (value.dtype.str, value.shape, value.tobytes())
        if isinstance(value, LazyFrames):
            return list, (), None, map(value.read, range(len(value)))
        if isinstance(value, Path):
            return tuple, (_file_digest(value),)
        if isinstance(value, type | FunctionType) and "<" not in value.__qualname__:
            return tuple, (value.__module__, value.__qualname__, _source(value.__module__))
        if hasattr(value, "__dataclass_fields__") and hasattr(value, "__dict__"):
            state = lasting_state(value)
            # Most work never reads a recording's colour, so its middle picture stands for it.
            if isinstance(colours := state.get("colours"), LazyFrames):
                try:
                    state["colours"] = colours.read(len(colours) // 2)
                except InputError as error:
                    state["colours"] = error.reason
            return tuple, (type(value), state)
        return NotImplemented


@cache
def _our_code() -> bytes:
    """Stricter than a version number, which an edit to an installed checkout would not change."""
    root = Path(__file__).parents[2]
    files = sorted(
        file for name in _PACKAGES for file in (root / name).rglob("*.*") if file.parent.name != "__pycache__"
    )
    digests = [_file_digest(file) for file in files if file.is_file()]
    return hashlib.sha256(b"".join([np.__version__.encode(), *digests])).digest()


@cache
def _source(module: str) -> bytes:
    """Users' own views and representations count too. Those typed into a notebook have no file, and so no key."""
    return b"" if module in sys.builtin_module_names else _file_digest(Path(str(sys.modules[module].__file__)))


def _file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
