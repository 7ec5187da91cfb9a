"""`body4d.json`: options said once for the tables, arrays and keypoint files in a folder and below it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sensors.errors import InputError, blaming
from sensors.formats.json_text import read_json
from sensors.formats.options import MANIFEST_COLUMNS, ReadOptions

NAME = "body4d.json"
_FOLDERS_SEARCHED = 4
_TYPES: dict[str, Any] = {**dict.fromkeys((*MANIFEST_COLUMNS, "pattern"), str), "rate": int | float}


def described(path: Path, options: ReadOptions) -> ReadOptions:
    """The options, with those left open taken from the nearest description."""
    location = path.absolute()
    folders = ([location] * path.is_dir() + list(location.parents))[:_FOLDERS_SEARCHED]
    file = next((folder / NAME for folder in folders if (folder / NAME).is_file()), None)
    if file is None:
        return options
    with blaming(file):
        facts = read_json(file)
        if not isinstance(facts, dict):
            raise InputError('should hold options, as in {"layout": "kinect-v2", "rate": 30}')
        facts = {key.lower(): ",".join(map(str, v)) if isinstance(v, list) else v for key, v in facts.items()}
        for key, value in facts.items():
            if key not in _TYPES or not isinstance(value, _TYPES[key]):
                raise InputError(
                    f"cannot set {key} to {value!r}; it takes {', '.join(_TYPES)}, with a number for the rate"
                )
        return replace(options, **{key: value for key, value in facts.items() if getattr(options, key) is None})
