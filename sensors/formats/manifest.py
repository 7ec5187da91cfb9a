"""Manifests: a table with the `path` of each recording and any metadata."""

import math
from pathlib import Path
from typing import Any

from sensors.errors import InputError
from sensors.formats.table import read_table, unguarded
from sensors.joints import words

_SYNONYMS = {
    **dict.fromkeys(("file", "filename", "file_name", "filepath", "file_path", "recording"), "path"),
    **dict.fromkeys(("class", "action", "gesture", "activity", "labels"), "label"),
    **dict.fromkeys(("person", "participant", "patient", "subject_id", "participant_id", "patient_id"), "subject"),
    **dict.fromkeys(("start_s", "start_time"), "start"),
    **dict.fromkeys(("end_s", "end_time"), "end"),
}
_SUMS = ("total", "totals", "grand total", "sum", "average", "mean")
_NUMBERS = ("start", "end", "score", "rate")


def read_manifest(path: Path) -> list[dict[str, Any]] | None:
    """The rows of a manifest, or None if the file has no `path` column.

    Values are strings, except `start`, `end`, `score` and `rate`. Empty cells are None.
    """
    table = read_table(path, lambda header: "path" in _column_names(header))
    if table is None:
        return None
    names = _column_names(table.header)
    if repeated := sorted({name for name in names if name and names.count(name) > 1}):
        raise InputError(f"the header names {', '.join(repeated)} twice; keep one")
    rows = []
    for line, cells in table.rows():
        table.check_width(line, cells, 0)
        row: dict[str, Any] = {name: unguarded(cell) or None for name, cell in zip(names, cells, strict=False) if name}
        if not row.get("path"):
            raise InputError(f"line {line} has no path; fill it in or delete the row")
        if row["path"].lower().rstrip(":") in _SUMS and not (path.parent / row["path"]).exists():
            continue
        for name in row.keys() & _NUMBERS:
            number = table.number(row[name] or "", line, name)
            row[name] = None if math.isnan(number) else number
        if row.get("split"):
            row["split"] = row["split"].lower()
        start, end = row.get("start"), row.get("end")
        if (start is None) != (end is None) or (start is not None and end is not None and end < start):
            raise InputError(f"line {line} needs both a start and a later end, or neither")
        rows.append(row)
    if not rows:
        raise InputError("lists no recordings; add a row for each")
    return rows


def _column_names(header: list[str]) -> list[str]:
    names = ["_".join(words(name)) for name in header]
    for place, name in enumerate(names):
        if name in _SYNONYMS and _SYNONYMS[name] not in names:
            names[place] = _SYNONYMS[name]
    return names
