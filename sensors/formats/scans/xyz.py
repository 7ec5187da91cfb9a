"""Clouds as text, with x, y and z first on each line. Titles and a count may stand above them."""

import re
from pathlib import Path

from sensors.formats.scans.placing import Scan
from sensors.formats.table import Table
from sensors.formats.text import read_lines

_NUMBER = r"[-+]?(?:nan|[\d.,]{1,40}(?:e[-+]?\d+)?)"
# Commas come last, since between other separators they are decimal ones.
_POINTS = {mark: re.compile(rf"(?i) *{_NUMBER}(?: *{mark} *(?<!, ){_NUMBER}){{2}}") for mark in (";", "\t", " ")}
_POINTS[","] = re.compile(r"(?i) *[-+\d.nae]+(?:, *[-+\d.nae]+){2}")


def parse(path: Path) -> Scan:
    lines = read_lines(path)
    for place, line in enumerate(lines[:50]):
        if separator := next((mark for mark, point in _POINTS.items() if point.match(line[:200])), None):
            rows = lines[place:] if separator != " " else [" ".join(row.split()) for row in lines[place:]]
            header = ["x", "y", "z", *[""] * (rows[0].count(separator) - 2)]
            return Scan(Table(header, rows, separator, place + 1).numbers([0, 1, 2]))
    raise ValueError("it has no lines of x, y and z")
