"""The tables that motion capture programs export: Vicon Nexus and Tracker, OptiTrack Motive, Qualisys QTM, Captury.

Each has a column for every axis of every point, among columns of other things. Only the positions are read.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, filterfalse, pairwise
from pathlib import Path

import numpy as np

from sensors.anatomy.bone_names import as_joints
from sensors.anatomy.skeleton import MAX_JOINTS, SkeletonSequence
from sensors.core.errors import InputError
from sensors.core.units import METRES_PER_UNIT
from sensors.formats.common.clock import counted, in_order
from sensors.formats.common.description import described
from sensors.formats.common.text import read_lines
from sensors.formats.mocap.laboratory import marker_tracks
from sensors.formats.options import ReadOptions
from sensors.formats.tables.headers import own_or_last
from sensors.formats.tables.table import HEADER_SEARCH_LINES, Table

_FRAME_ROW = re.compile(r'"? *(?:frames?|field ?#) *"? *([,;\t|])', re.IGNORECASE)
_DATA_ROW = re.compile(r'"? *\d')
_NUMBER_ROW = re.compile(r"\d[\d.]*(?:[,;\t]-?\d[\d.]*){4}")
_REVERSED_AXES = re.compile(r'(?:(?<![^,;\t|])"?t?z"?([,;\t|])"?t?y"?\1"?t?x"?(?:\1|$)){2}', re.IGNORECASE)
_REORDERED = "has its columns in the order Z, Y, X; export it again, and leave the columns in place"
_AXIS = re.compile(r"t?([xyz])(?: *\((.*)\))?", re.IGNORECASE)
# A Nexus export has sections, each under a title and a rate that stand alone.
_TITLE = re.compile(r'"?([A-Za-z][\w ]*)"?[,;\t|" ]*')
_LONE_RATE = re.compile(r'"?(\d+(?:\.\d+|,\d\d+)?)"?(?:[,;\t| ]Hz)?[,;\t|" ]*')
_DECORATION = re.compile(r"^(Position - |Global Angle )|(?<=\w)Positions?$")
# Motive lists a skeleton's bones, the markers that it expects on them, and the markers that it saw.
_MOTIVE_TYPES = ("Bone", "Marker", "Rigid Body")
_MOTIVE_TYPE = re.compile(r"(bone|rigid body)( marker)?|marker", re.IGNORECASE)


@dataclass
class _Export:
    """`points` has the label of each point under the place of its x. `frame` and `time` are places too."""

    table: Table
    points: dict[int, str]
    frame: int | None = 0
    time: int | None = None
    rate: float | None = None
    units: str = "mm"
    up: str = "z"


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence] | None:
    lines = read_lines(path)
    # Each of these has several lines above its numbers, so a plain table need not be searched.
    if len(lines) > 1 and _NUMBER_ROW.match(lines[1]):
        return None
    if (export := _qualisys(lines) or _stacked(lines)) is None:
        if any(map(_REVERSED_AXES.search, filterfalse(_NUMBER_ROW.match, lines[:HEADER_SEARCH_LINES]))):
            raise InputError(_REORDERED)
        return None
    folder = described(path, ReadOptions())
    options = replace(options, handed=options.handed or folder.handed, up=options.up or folder.up)
    if len(points := export.points) > MAX_JOINTS:
        raise InputError(f"has {len(points)} points, more than the limit of {MAX_JOINTS}; export those of the body")
    places = [place + axis for place in points for axis in range(3)]
    _refuse_if_cut_short(export.table, max(places) + 1)
    values = export.table.numbers([export.frame or 0, export.time or 0, *places])
    frames = np.arange(len(values), dtype=float) if export.frame is None else values[:, 0]
    if not (kept := np.isfinite(frames)).any():
        raise InputError("has a header but no frames; export it again")
    values, frames = values[kept], frames[kept]
    # Vicon and Qualisys count frames from 1, and Motive and Captury from 0.
    clock = counted(frames - min(1, frames.min()), options.rate or export.rate or folder.rate)
    if export.time is not None and not options.rate and np.isfinite(values[:, 1]).all():
        clock = {"times": values[:, 1], "timed": True, "notes": []}
    rows, strays = in_order(clock["times"])
    positions = values[rows, 2:].reshape(len(rows), -1, 3)
    notes = clock["notes"] + strays
    tracks = marker_tracks(
        list(points.values()), positions, clock["times"][rows], export.units, export.up, options, notes
    )
    return [track.replace(timed=clock["timed"]) for track in tracks]


def _qualisys(lines: list[str]) -> _Export | None:
    """QTM's lines of facts end with the markers' names. A row of column names is optional, as are frames and times."""
    top = (place for place, line in enumerate(lines[:HEADER_SEARCH_LINES]) if line.lstrip('"').startswith("NO_OF_MARK"))
    if (start := next(top, None)) is None:
        return None
    separator = next((mark for mark in "\t;,|" if mark in lines[start]), "\t")
    first = next((n for n in range(start, len(lines)) if re.match(r'"?(-?\d|NULL)', lines[n])), len(lines))
    facts = {cells[0].lower(): cells[1:] for line in lines[:first] if (cells := _cells(line, separator))}
    names = [name for name in facts.get("marker_names", []) if name]
    if not names or first == len(lines):
        raise InputError("is a Qualisys table with no marker positions; export the 3D data, with the TSV header")
    if (f"{names[0]} Y", f"{names[0]} X") in pairwise(_cells(lines[first - 1], separator)):
        raise InputError(_REORDERED)
    header = next((["Frame", *cells] for key, cells in facts.items() if key == "frame"), None)
    if header is None or f"{names[0]} X" not in header[:-2]:
        width = len(lines[first].rstrip(separator).split(separator))
        leading = ["Frame", "Time", "SMPTE"][: max(width - 3 * len(names), 0)]
        header = leading + [f"{name} {axis}" for name in names for axis in "XYZ"]
    places = [place for place, name in enumerate(header[:-2]) if name.endswith(" X")]
    # QTM puts the name of a skeleton before each of its markers.
    prefix = stems.pop() if len(stems := {name.rpartition("_")[0] for name in names}) == 1 else ""
    labels = [re.sub(rf"^{re.escape(prefix)}_(?=[A-Za-z])", "", header[place][:-2]) for place in places]
    table = Table(header, lines[first:], separator, first + 1, ragged=True)
    frame, time = (header.index(name) if name in header else None for name in ("Frame", "Time"))
    return _Export(
        table, dict(zip(places, labels, strict=True)), frame, time, _rate("".join(facts.get("frequency", [])[:1]))
    )


def _stacked(lines: list[str]) -> _Export | None:
    """The others name the points in rows above a row of X, Y and Z. Of several sections, that of markers is taken."""
    titles = [0]
    if any(map(_LONE_RATE.fullmatch, lines[:HEADER_SEARCH_LINES])):
        pairs = enumerate(pairwise(lines))
        titles += [place for place, (title, rate) in pairs if _TITLE.fullmatch(title) and _LONE_RATE.fullmatch(rate)]
    sections = [(start, end) for start, end in pairwise([*titles, len(lines)]) if start < end]
    for start, end in sorted(sections, key=lambda section: "trajectories" not in lines[section[0]].lower()):
        top = lines[start : min(start + HEADER_SEARCH_LINES, end)]
        marks = (match[1] for line in top if "devices" not in top[0].lower() and (match := _FRAME_ROW.match(line)))
        if (separator := next(marks, None)) and (export := _section(lines[start:end], separator, start)):
            return export
    return None


def _section(lines: list[str], separator: str, skipped: int) -> _Export | None:
    head: list[list[str]] = []
    for line in lines[:HEADER_SEARCH_LINES]:
        if _DATA_ROW.match(line) and not _LONE_RATE.fullmatch(line):
            break
        head.append(_cells(line, separator))
    rows = [cells for cells in head if any(cells[2:])]
    place = next((place for place, cells in enumerate(rows) if any(_triples(cells))), 0)
    if not place or rows[place - 1][0].lower() not in ("", "frame"):
        return None
    axes = rows[place]
    above, below = ([cells + [""] * len(axes) for cells in part] for part in (rows[:place], rows[place + 1 :]))
    units = {first: below[-1][first] if below else axes[first].partition("(")[2][:-1] for first in _triples(axes)}
    names = list(accumulate(above[-1], own_or_last))
    triples = [first for first, unit in units.items() if names[first] and unit.lower() in ("", *METRES_PER_UNIT)]
    if not triples:
        return None
    header = [f"{name} {axis}".strip() for name, axis in zip(names, axes, strict=False)]
    export = _Export(Table(header, lines[len(head) :], separator, skipped + len(head) + 1, ragged=True), {})
    export.time = next((column for column, name in enumerate(axes[:3]) if name.lower().startswith("time")), None)
    facts = {key.lower(): value for cells in head for key, value in pairwise(cells)}
    rates = [match[1] for line in lines[: len(head)] if (match := _LONE_RATE.fullmatch(line))]
    rates += [value for key, value in facts.items() if re.search("frame ?rate|fps", key)][::-1]
    export.rate = next(filter(None, map(_rate, rates)), None)
    typed = (pair for pair in pairwise(above[:-1]) if _MOTIVE_TYPE.fullmatch(pair[0][triples[0]]))
    if motive := next(typed, None):
        if facts.get("coordinate space", "").lower() == "local":
            raise InputError("holds each bone's place on its parent; export it from Motive in global coordinates")
        export.points = _motive_points(*motive, [first for first in triples if names[first].lower() == "position"])
        export.units, export.up = facts.get("length units", ""), "y"
    else:
        # Tracker names an object's one segment after the object.
        export.points = {first: re.sub(r"^(.*):\1$", r"\1", _DECORATION.sub("", names[first])) for first in triples}
        export.units, export.up = units[triples[0]], "y" if "Annotations" in axes else "z"
    return export if export.points else None


def _motive_points(kinds: list[str], names: list[str], positions: list[int]) -> dict[int, str]:
    """The positions of the best type. In format 1.21, `_` and not `:` follows the name of a skeleton."""
    best = next((kind for kind in _MOTIVE_TYPES if any(kinds[first].title() == kind for first in positions)), None)
    points = {first: names[first] for first in positions if kinds[first].title() == best}
    if best != "Rigid Body":
        points = {first: re.sub(r"^([^:]*)_(?=[A-Za-z][^_:]*$)", r"\1:", name) for first, name in points.items()}
    for subject in {name.rpartition(":")[0] for name in points.values()} if best == "Bone" else ():
        own = {first: name.rpartition(":")[2] for first, name in points.items() if name.rpartition(":")[0] == subject}
        joints = as_joints(tuple("Hips" if bone in ("Hip", subject) else bone for bone in own.values()))
        points |= {first: f"{subject}:{joint}" for first, joint in zip(own, joints, strict=True)}
    return points


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


def _triples(cells: list[str]) -> Iterator[int]:
    """The place of each X that a Y and a Z follow."""
    axes = "".join(match[1].lower() if (match := _AXIS.fullmatch(cell)) else " " for cell in cells)
    return (match.start() for match in re.finditer("xyz", axes))


def _rate(text: str) -> float | None:
    match = re.fullmatch(r"\d{1,6}([.,]\d+)?", text)
    return (float(text.replace(",", ".")) or None) if match else None


def _refuse_if_cut_short(table: Table, needed: int) -> None:
    """Exporters leave out the empty cells at the end of a row, so only a last row that is shorter than all is cut."""
    widths = [line.count(table.separator) + 1 for line in table.lines[-HEADER_SEARCH_LINES:] if line[:1].isdigit()]
    if len(widths) > 1 and widths[-1] < min(needed, *widths[:-1]):
        raise InputError(f"its last row has {widths[-1]} of {needed} values, so the file is cut short; delete that row")
