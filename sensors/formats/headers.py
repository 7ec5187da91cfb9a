"""Finding the header of a table of joints: on one line, on two, or in a description."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from sensors.errors import InputError
from sensors.formats.columns import AXES, described_header, parse_header
from sensors.formats.description import NAME
from sensors.formats.numbered import fitting_layout, stated_layout
from sensors.formats.options import ReadOptions
from sensors.formats.table import HEADER_SEARCH_LINES, Table, read_bare_table, read_table
from sensors.formats.text import read_lines

_NUMBER = r"\s*(-?\d[\d.eE+-]*|NaN|nan)\s*"
_UNITY_VECTOR, _UNREAL_VECTOR = rf"\({_NUMBER},{_NUMBER},{_NUMBER}\)", rf"\(?X={_NUMBER},?Y={_NUMBER},?Z={_NUMBER}\)?"
_VECTOR = re.compile(rf'"?(?:{_UNITY_VECTOR}|{_UNREAL_VECTOR})"?')
_QUATERNION = re.compile(rf'"?\((?:{_NUMBER},){{3}}{_NUMBER}\)"?')


def find_table(path: Path, options: ReadOptions) -> Table | None:
    """The table, with a name for each column."""
    table = read_table(path, lambda header: _is_axes(header) or parse_header(header) is not None)
    if table is None:
        return _of_vectors(path) or _headerless(path, options)
    return _with_names_above(table) if table.above and _is_axes(tuple(table.header)) else table


@lru_cache(maxsize=16)
def _is_axes(header: tuple[str, ...]) -> bool:
    return [name.lower().partition(" (")[0] for name in header].count("x") > 1


def _with_names_above(table: Table) -> Table:
    """Vicon Nexus and DeepLabCut put each joint's name over its x, y and z."""
    above = [cell.strip(' "') for cell in table.above[-1].split(table.separator)] + [""] * len(table.header)
    first = [name.lower()[:1] for name in table.header].index("x")
    joints = above[first:]
    for place in range(1, len(joints)):
        joints[place] = joints[place] or joints[place - 1]
    leading = ["frame" if name == "coords" else name for name in table.header[:first]]
    return replace(
        table, header=leading + [f"{j} {name}" for j, name in zip(joints, table.header[first:], strict=False)]
    )


def _of_vectors(path: Path) -> Table | None:
    """Unity and Unreal print a position in one cell, as `(0.1, 1.2, 0.3)` or `X=10 Y=120 Z=30`."""
    lines = read_lines(path)
    first = next((place for place, line in enumerate(lines[:HEADER_SEARCH_LINES]) if _VECTOR.search(line)), 0)
    if not first:
        return None
    separator = max(",;\t|", key=lines[first - 1].count)
    names = [name.strip(' "') for name in lines[first - 1].split(separator)]
    rows = [_QUATERNION.sub("", line) for line in lines[first:]]
    held = [cell.strip() == "\0" for cell in _VECTOR.sub("\0", rows[0]).split(separator)]
    header = [
        f"{name} {axis}".strip()
        for name, vector in zip(names, held, strict=False)
        for axis in (AXES if vector else [""])
    ]
    rows = [_VECTOR.sub(lambda vector: separator.join(filter(None, vector.groups())), row) for row in rows]
    return Table(header, rows, separator, first + 1, lines[: first - 1])


def _headerless(path: Path, options: ReadOptions) -> Table | None:
    table = read_bare_table(path)
    if table is None:
        return None
    width, columns, layout = len(table.header), options.columns, options.layout
    if not layout and not columns and width in (4 * 20, 4 * 25):
        first = table.numbers(range(width))[:50].reshape(-1, width // 4, 4)
        if np.isin(first[..., 3], (0, 1, 2)).all() and (fitting := fitting_layout(first[..., :3]) or "").startswith(
            "kinect"
        ):
            layout, columns = fitting, "x,y,z,state"
    if not layout:
        raise InputError(
            f"has {width} columns and no header; describe it with --layout, --columns and --rate, or once in {NAME}"
        )
    header = described_header(columns or "x,y,z", stated_layout(layout).joints)
    if len(header) != width:
        raise InputError(f"has {width} columns, but the layout and columns describe {len(header)}; check --columns")
    return replace(table, header=header)
