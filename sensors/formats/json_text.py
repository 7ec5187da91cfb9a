"""JSON files."""

import json
from pathlib import Path
from typing import Any

from sensors.errors import InputError
from sensors.formats.table import read_text


def read_json(path: Path) -> Any:
    """The value in a JSON file."""
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"is cut short or is not JSON ({error}); export it again") from error
