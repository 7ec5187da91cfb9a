"""Tables that put each joint's name above its X, Y and Z: those of Vicon Nexus, OptiTrack Motive and DeepLabCut."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, takewhile

from sensors.formats.table import Table

_NEXUS_SECTION = "trajectories"
# Motive lists a skeleton's bones, the markers that it expects on them, and the markers that it saw.
_MOTIVE_TYPES = ("Bone", "Marker", "Rigid Body")


@lru_cache(maxsize=16)
def is_axes(header: tuple[str, ...]) -> bool:
    return [name.lower().partition(" (")[0] for name in header].count("x") > 1


def nexus_section(lines: list[str]) -> slice | None:
    """The lines of a Nexus export's markers. Events, force plates and angles have sections before and after."""
    starts = (n for n, line in enumerate(lines) if line[:1] in 'Tt"' and _bare(line) == _NEXUS_SECTION)
    if (first := next(starts, None)) is None:
        return None
    return slice(first, first + sum(1 for _ in takewhile(_bare, lines[first:])))


def nexus_rate(table: Table) -> float | None:
    """The frame rate, which stands alone under the title of the section."""
    title, rate = map(_bare, ["", "", "", *table.above][-3:-1])
    return float(rate) if title == _NEXUS_SECTION and re.fullmatch(r"[1-9]\d*(\.\d+)?", rate) else None


def with_names_above(table: Table) -> Table:
    """The table, with the name of its joint in each column's own."""
    width = len(table.header)
    above = [([cell.strip(' "') for cell in line.split(table.separator)] + [""] * width) for line in table.above]
    first = [name.lower()[:1] for name in table.header].index("x")
    joints = _motive_names(above, first) or accumulate(above[-1][first:], _own_or_last)
    leading = ["frame" if name == "coords" else name for name in table.header[:first]]
    named = [f"{joint} {name}" if joint else "" for joint, name in zip(joints, table.header[first:], strict=False)]
    return replace(table, header=leading + named)


def _motive_names(above: list[list[str]], first: int) -> list[str] | None:
    """The names of the positions of the best type, and "" for other columns."""
    rows = {"".join(cells[:first]): cells[first:] for cells in above}
    if not {"Type", "Name"} <= rows.keys():
        return None
    best = next((kind for kind in _MOTIVE_TYPES if kind in rows["Type"]), None)
    return [
        re.sub(r"\bHip$", "Hips", name) if kind == best and part == "Position" and "Unlabeled" not in name else ""
        for kind, name, part in zip(rows["Type"], rows["Name"], above[-1][first:], strict=False)
    ]


def _own_or_last(last: str, own: str) -> str:
    return own or last


def _bare(line: str) -> str:
    return line.strip('",;\t ').lower()
