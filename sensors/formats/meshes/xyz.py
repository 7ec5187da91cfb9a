"""Clouds as text: a point on each line, perhaps under a title, a count or the names of the columns."""

import re
from pathlib import Path

import numpy as np

from sensors.core.arrays import Array
from sensors.formats.common.text import read_lines
from sensors.formats.meshes.conventions import Scan

_TOP_CHARACTERS = 4096
_CHANNELS = (("r", "g", "b"), ("red", "green", "blue"), ("rf", "gf", "bf"))
_POINT = re.compile(r'(?im)^[ \t"]*(?:(?:[-+]?[\d.]+(?:e[-+]?\d+)?|nan)(?:[ \t,;"]+|$)){3,}')
# With something else between the numbers, commas are decimal ones.
_NOT_BY_COMMAS = re.compile(r"\d[ \t;]+[-+]?\d")


def parse(path: Path) -> Scan:
    text = "\n".join(read_lines(path))
    if not (first := _POINT.search(text, 0, _TOP_CHARACTERS)):
        raise ValueError("it has no lines of x, y and z")
    names = re.findall(r"\w+", text[: first.start()].rstrip().rpartition("\n")[2].lower())
    comma = "." if _NOT_BY_COMMAS.search(first[0]) else " "
    rows = text[first.start() :].replace(",", comma)
    # Every column of numbers is read, so that a row with an empty cell is refused and not shifted.
    width = len(re.findall(r'[^\s;"]+', first[0].replace(",", comma)))
    table = np.loadtxt(rows.replace(";", " ").replace('"', " ").split("\n"), usecols=range(max(width, 3)), ndmin=2)
    named = len(names) >= width and {*"xyz"} <= {*names[:width]}
    channels = _channels(table, names[:width] if named else [])
    points = table[:, [names.index(axis) for axis in "xyz"] if named else [0, 1, 2]]
    return Scan(points, colour=(lambda: table[:, channels]) if channels else None)


def _channels(table: Array, names: list[str]) -> list[int]:
    """The columns of red, green and blue: by name, or the fourth to sixth where they are bytes and not normals."""
    if names:
        return next(([names.index(name) for name in trio] for trio in _CHANNELS if {*trio} <= {*names}), [])
    values = table[:, 3:6]
    are_bytes = values.shape[1] == 3 and (values == np.rint(values.clip(0, 255))).all() and values.max() > 1
    return [3, 4, 5] if are_bytes else []
