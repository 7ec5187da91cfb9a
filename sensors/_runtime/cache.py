"""Results that were slow to get, on disk: keyed by content, bounded, and for their owner's eyes only.

They are health data, so nothing is read or kept outside `caching`, and an entry goes when its source file does.
An entry is a line of JSON that lists its sources, and then a pickle.
"""

import json
import math
import os
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from sensors._runtime.content_keys import content_key
from sensors._runtime.files import atomic_path
from sensors.core.errors import InputError

FOLDER_VARIABLE, SIZE_VARIABLE = "BODY4D_CACHE", "BODY4D_CACHE_GB"
_USUAL_GIGABYTES = 4
_LIFE_SECONDS = 30 * 24 * 3600
# Only files with this ending are ever removed, whatever else is in the folder.
_SUFFIX = ".b4dcache"
_TRIMS_TO_FILL = 64

Value = TypeVar("Value")
_on: ContextVar[bool | None] = ContextVar("caching", default=None)
_room_until_trim = 0.0


@contextmanager
def caching(on: bool = True) -> Iterator[None]:
    """Inside, the people found in a video are kept, so that it goes through MediaPipe once.

    `caching(False)` also stops training, evaluation and prediction from keeping anything.
    """
    token = _on.set(on)
    try:
        yield
    finally:
        _on.reset(token)


def is_on() -> bool:
    return bool(_on.get()) and limit() > 0


def is_refused() -> bool:
    return _on.get() is False


def folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("body4d", appauthor=False)) / "entries-v1"


def limit() -> float:
    """The most bytes that are kept."""
    try:
        return float(os.environ.get(SIZE_VARIABLE) or _USUAL_GIGABYTES) * 1e9
    except ValueError:
        raise InputError(f"{SIZE_VARIABLE} must be a number of gigabytes, or 0 for no cache") from None


def kept(kind: str, inputs: Any, compute: Callable[[], Value]) -> Value:
    """What `compute` gave for inputs of this content, now or before. Paths in a tuple of inputs are its sources."""
    if not is_on() or (key := content_key(inputs)) is None:
        return compute()
    _tidy_once(folder(), time.monotonic() // 60)
    if (value := fetch(f"{kind}-{key}")) is None:
        sources = [each for each in inputs if isinstance(each, Path)] if isinstance(inputs, tuple) else []
        store(f"{kind}-{key}", value := compute(), sources=sources)
    return value


def fetch(name: str) -> Any:
    """A stored value; None if it is absent or damaged."""
    with suppress(Exception):
        path = _private_folder() / f"{name}{_SUFFIX}"
        with path.open("rb") as file:
            file.readline()
            value = pickle.load(file)
        os.utime(path)
        return value
    return None


def store(name: str, value: Any, most_bytes: float = math.inf, sources: Iterable[Path] = ()) -> None:
    """Keep a value, if there is room, until a source changes. A full or read-only disk does not stop the work."""
    global _room_until_trim
    with suppress(OSError, InputError, pickle.PicklingError, AttributeError, TypeError):
        header = json.dumps({os.path.abspath(source): _stamp(source) for source in sources})
        parts = header.encode() + b"\n", pickle.dumps(value, protocol=5)
        if (size := sum(map(len, parts))) > min(most_bytes, limit() / 2):
            return
        folder().mkdir(0o700, parents=True, exist_ok=True)
        if (_room_until_trim := _room_until_trim - size) < 0:
            _room_until_trim = limit() / _TRIMS_TO_FILL
            _trim(limit() - size - _room_until_trim)
        with atomic_path(_private_folder() / f"{name}{_SUFFIX}") as partial, partial.open("wb") as file:
            file.writelines(parts)


def discard(name: str) -> None:
    with suppress(OSError):
        (folder() / f"{name}{_SUFFIX}").unlink()


def entries(kind: str = "") -> dict[Path, os.stat_result]:
    found = {}
    for path in folder().glob(f"{kind}*{_SUFFIX}"):
        with suppress(FileNotFoundError):
            found[path] = path.stat()
    return found


def tidy() -> None:
    """Remove what has lost its source, and what has not been used for a month."""
    with suppress(OSError, InputError):
        _trim(limit())


@lru_cache(maxsize=1)
def _tidy_once(place: Path, minute: float) -> None:
    """Once a minute at most, or reading thousands of videos would take quadratic time."""
    tidy()


def clear() -> int:
    """Remove every entry, and return how many bytes they took."""
    return _trim(-1)


def _trim(room: float) -> int:
    """Remove what is old or has lost its source, and then what was used longest ago until the rest fits."""
    freed = 0
    for path, facts in sorted(entries().items(), key=lambda entry: -entry[1].st_mtime):
        is_current = facts.st_mtime >= time.time() - _LIFE_SECONDS and _has_its_sources(path)
        if is_current:
            room -= facts.st_size
        if room < 0 or not is_current:
            path.unlink(missing_ok=True)
            freed += facts.st_size
    return freed


def _has_its_sources(entry: Path) -> bool:
    try:
        with entry.open("rb") as file:
            return all(_stamp(Path(source)) == stamp for source, stamp in json.loads(file.readline()).items())
    except (OSError, ValueError, AttributeError):
        return False


def _stamp(source: Path) -> list[int]:
    facts = source.stat()
    return [facts.st_size, facts.st_mtime_ns]


def _private_folder() -> Path:
    """Entries are pickles, so they are read only from a folder in which nobody else can write."""
    facts = (path := folder()).stat()
    if hasattr(os, "getuid") and (facts.st_uid != os.getuid() or facts.st_mode & 0o022):
        raise PermissionError(f"others can write in {path}")
    return path
