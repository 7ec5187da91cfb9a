"""Tables of joints: plain CSV, and what Kinect and MediaPipe scripts write, wide or long, with or without a header."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from sensors.arrays import Array, finite_median, lengths
from sensors.conventions import without_zeros
from sensors.errors import InputError
from sensors.formats.columns import Columns, parse_header
from sensors.formats.description import described
from sensors.formats.detections import as_tracks
from sensors.formats.headers import find_table
from sensors.formats.options import ReadOptions
from sensors.formats.picture import conventions
from sensors.formats.row_order import in_order, newest_first, past_midnight
from sensors.formats.stacked_headers import nexus_rate
from sensors.formats.table import Table
from sensors.formats.table_clock import table_clock
from sensors.formats.table_joints import named_joints
from sensors.joints import words
from sensors.skeleton import MAX_JOINTS, SkeletonSequence

_STATES = {"nottracked": 0, "none": 0, "false": 0, "inferred": 1, "low": 1, "tracked": 2, "true": 2, "medium": 2}
# Written on every axis for "lost".
_PLACEHOLDERS = (-1, *(sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 7)))


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence] | None:
    general = described(path, options)
    table = find_table(path, general)
    if table is None or (columns := parse_header(tuple(table.header))) is None:
        return None
    ours = " ".join(line for line in table.above if "body4d" in line)
    remarks = dict(re.findall(r"\b(units|up|handed): *([\w-]+)", ours))
    # The user's word comes first, then the file's, then that of its folder.
    options = replace(
        general,
        units=options.units or remarks.get("units") or columns.units or general.units,
        up=options.up or remarks.get("up") or general.up,
        handed=options.handed or remarks.get("handed") or general.handed,
        rate=options.rate or (None if "time" in columns.roles else nexus_rate(table) or general.rate),
    )
    clock = next(
        (role for role in (("frame", "time") if options.rate else ("time", "frame")) if role in columns.roles), None
    )
    names, values, stamps, ids, notes = _rows(table, columns, clock)
    if clock == "frame" or not options.rate or newest_first(stamps):
        stamps, rows, strays = _ordered(stamps, ids, clock == "time" and columns.tick in (None, 1))
        if strays:
            values, stamps, ids, notes = values[rows], stamps[rows], None if ids is None else ids[rows], notes + strays
    layout, values, named = named_joints(names, values, options)
    dimensions = len(columns.axes)
    _blank_placeholders(values[..., :dimensions])
    facts = conventions(values[..., :dimensions], layout, options)
    stamps, frames = _frames(stamps, ids, clock, values[..., :dimensions])
    timing = table_clock(stamps, clock, columns, "custom" if remarks else layout.name, options.rate)
    facts |= timing | {
        "notes": notes + named + facts["notes"] + timing["notes"],
        "confidence": _shares(values[..., dimensions]) if values.shape[2] > dimensions else None,
    }
    if frames is None:
        return [SkeletonSequence(joints=layout, **facts)]
    return as_tracks(layout=layout, frames=frames, ids=ids, **facts)


def _rows(table: Table, columns: Columns, clock: str | None) -> tuple[list[str], Array, Array, Array | None, list[str]]:
    """The joints' names; the values, stamp and person of each pose; and notes."""
    values, stamps = _values(table, columns, clock)
    ids = table.keys(columns.roles["track"]) if "track" in columns.roles else None
    names, stamped, notes = list(columns.joints), np.isfinite(stamps), []
    if columns.is_long and stamped.all():
        names, values, rows = _widened(table, columns, values[:, 0], stamps, ids)
    elif columns.is_long or stamped.mean() < 0.8:
        raise InputError(f"row {stamped.argmin() + 1} under the header has no {clock}; fill it in or delete the row")
    elif len(rows := np.flatnonzero(stamped)) < len(stamps):
        values, notes = values[rows], [f"{len(stamps) - len(rows)} rows have no {clock}, and were left out"]
    several = ids is not None and (ids != ids[0]).any()
    return names, values, stamps[rows], ids[rows] if ids is not None and several else None, notes


def _ordered(stamps: Array, ids: Array | None, seconds: bool) -> tuple[Array, Array, list[str]]:
    """The stamps, counting on past midnight; the rows in which each person's run forward; and notes."""
    stamps = past_midnight(stamps, ids) if seconds else stamps
    if ids is None:
        return stamps, *in_order(stamps)
    order = np.argsort(ids, kind="stable")
    people = np.split(order, np.flatnonzero(ids[order][1:] != ids[order][:-1]) + 1)
    kept = [(own[rows], notes) for own in people for rows, notes in [in_order(stamps[own])]]
    return stamps, np.sort(np.concatenate([rows for rows, _ in kept])), [n for _, notes in kept for n in notes][:1]


def _blank_placeholders(points: Array) -> None:
    if (level := points[..., 0] == points[..., 1]).any():
        points[level & (points[..., 0] == points[..., -1]) & np.isin(points[..., 0], _PLACEHOLDERS)] = np.nan


def _frames(stamps: Array, ids: Array | None, clock: str | None, poses: Array) -> tuple[Array, Array | None]:
    """The stamps of the frames and, where poses share frames, the frame of each."""
    if ids is not None and clock is None:
        counts: dict[Any, Iterator[int]] = defaultdict(count)
        stamps = np.array([next(counts[name]) for name in ids.tolist()], dtype=float)
    if ids is not None and len(set(zip(ids.tolist(), stamps.tolist(), strict=True))) < len(ids) / 3:
        raise InputError(f"gives one person several rows at each {clock}; export the {clock}s with more digits")
    steps = np.diff(stamps)
    shared = np.flatnonzero((steps == 0) & (steps >= 0).all())
    if ids is not None or (len(shared) and (clock == "frame" or _stand_apart(poses[shared], poses[shared + 1]))):
        return np.unique(stamps, return_inverse=True)
    return stamps, None


def _stand_apart(poses: Array, others: Array) -> bool:
    """Whether rows with the same time are different people, and not one person under a coarse clock."""
    poses, others = without_zeros(poses), without_zeros(others)
    size = finite_median(lengths(poses - np.roll(poses, 1, axis=1)).ravel())
    return bool(finite_median(lengths(poses - others).ravel()) > 0.5 * size)


def _values(table: Table, columns: Columns, clock: str | None) -> tuple[Array, Array]:
    """(rows, joints, axes and any confidence), and each row's time or frame number."""
    places = np.append(columns.places, columns.roles[clock] if clock else -1)
    rated = columns.places.shape[1] > len(columns.axes)
    values = table.numbers(np.where(places < 0, places[0], places).tolist(), _STATES if rated else None)
    if not len(values):
        raise InputError("has a header but no frames; export it again")
    # A joint with no confidence of its own is fully trusted.
    values[:, places < 0] = np.inf
    stamps = values[:, -1] if clock else np.arange(len(values), dtype=float)
    return values[:, :-1].reshape(len(values), len(columns.joints), -1), stamps


def _widened(
    table: Table, columns: Columns, values: Array, stamps: Array, ids: Array | None
) -> tuple[list[str], Array, Array]:
    """A long table's joint names, its (frames, joints, fields), and the first row of each of those frames."""
    names, joints = np.unique(table.keys(columns.roles["joint"]), return_inverse=True)
    spelled = np.array(["_".join(words(name)) for name in names.astype(str)])
    names, merged = np.unique(spelled, return_inverse=True)
    joints = merged[joints]
    if len(names) > MAX_JOINTS:
        raise InputError(f"names {len(names)} joints, more than the limit of {MAX_JOINTS}")
    if "frame" in columns.roles and "time" in columns.roles:
        stamps = table.numbers([columns.roles["frame"]])[:, 0]
    elif len(np.unique(stamps)) > len(stamps) / 2:
        # Rows are stamped one by one, or not at all, so a frame begins whenever the first joint comes again.
        stamps = np.cumsum(joints == joints[0])
    people = np.zeros(len(stamps), int) if ids is None else np.unique(ids, return_inverse=True)[1]
    stamps = past_midnight(stamps, people * len(names) + joints)
    keys = np.unique(stamps, return_inverse=True)[1] * (people.max() + 1) + people
    _, rows, frames = np.unique(keys, return_index=True, return_inverse=True)
    if len(rows) * len(names) > 50 * len(values) or np.bincount(frames * len(names) + joints).max() > 1:
        raise InputError("does not give each joint once a frame; add a `track` column if it has several people")
    wide = np.full((len(rows), len(names), values.shape[1]), np.nan)
    wide[frames, joints] = values
    order = np.argsort(np.unique(joints, return_index=True)[1])
    return names[order].tolist(), wide[:, order], rows


def _shares(confidence: Array) -> Array:
    """Confidences from 0 to 1, also from tracking states (0 lost, 1 inferred, 2 tracked) and from percentages."""
    top = confidence[np.isfinite(confidence)].max(initial=0)
    return np.minimum(confidence / (1 if top < 2 else 2 if top <= 3 else 100), 1)
