"""JSON files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import simdjson

from sensors.errors import InputError
from sensors.formats.text import read_bytes, read_text, remembered


@remembered
def read_json(path: Path) -> Any:
    """The value in a JSON file."""
    data = read_bytes(path)
    # simdjson is several times quicker, but takes no NaN, which many pose estimators write.
    with suppress(ValueError, RuntimeError):
        return simdjson.Parser().parse(data, True)
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is cut short or is not JSON ({error}); export it again") from error


@contextmanager
def well_formed(kind: str) -> Iterator[None]:
    """Turn what goes wrong in picking nested values apart into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:80]
        raise InputError(f"is not laid out as {kind} data are ({cause}); export it again") from error
