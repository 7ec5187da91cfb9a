"""The app's own small JSON files."""

import json
from pathlib import Path
from typing import Any

from sensors import InputError
from sensors._runtime.files import atomic_path
from sensors.core.errors import error_context
from tasks.cli.terminal import jsonable

FORMAT_VERSION = 2
DAMAGED = "is damaged; put back a copy of it, or remove it"


def read_document(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    with error_context(path):
        try:
            document = dict(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return {}
        except (TypeError, ValueError) as error:
            raise InputError(DAMAGED) from error
        if document.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError("was written by a later body4d; upgrade this one")
        return document


def write_document(path: Path, document: dict[str, Any]) -> None:
    with atomic_path(path) as partial:
        text = json.dumps(jsonable({"version": FORMAT_VERSION, **document}), ensure_ascii=False, indent=1)
        partial.write_text(text, encoding="utf-8")
