"""Tables of joints: plain CSV, and what Kinect and MediaPipe scripts write, wide or long, with or without a header."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sensors.arrays import Array
from sensors.errors import InputError
from sensors.formats.clock import counted
from sensors.formats.columns import Columns, described_header, parse_header
from sensors.formats.description import NAME, described
from sensors.formats.detections import as_tracks
from sensors.formats.numbered import fitting_layout, name_joints, stated_layout
from sensors.formats.options import ReadOptions
from sensors.formats.picture import conventions
from sensors.formats.table import Table, read_bare_table, read_table
from sensors.joints import HAND_JOINTS, words
from sensors.layouts import LAYOUTS, Layout, as_layout
from sensors.markers import joint_centres
from sensors.skeleton import MAX_JOINTS, SkeletonSequence

KINECT_RATE = 30.0
_STATES = {"nottracked": 0, "none": 0, "false": 0, "inferred": 1, "low": 1, "tracked": 2, "true": 2, "medium": 2}
# Steps of time that can only be in these units, for 14 to 125 frames a second.
_TICKS = {"milliseconds": 1e-3, "microseconds": 1e-6, "ticks of 100 ns": 1e-7, "nanoseconds": 1e-9}
_USUAL_STEPS = (0.008, 0.07)


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence] | None:
    stated_rate, options = options.rate, described(path, options)
    table = read_table(path, lambda header: parse_header(tuple(header)) is not None) or _headerless(path, options)
    columns = table and parse_header(tuple(table.header))
    if table is None or columns is None:
        return None
    remarks = dict(re.findall(r"\b(units|up): *([\w-]+)", " ".join(s for s in table.above if "body4d" in s)))
    options = replace(
        options,
        units=options.units or remarks.get("units") or columns.units,
        up=options.up or remarks.get("up"),
        rate=stated_rate if "time" in columns.roles else options.rate,
    )
    clock = next((role for role in ("time", "frame")[bool(options.rate) :] if role in columns.roles), None)
    values, stamps = _values(table, columns, clock)
    ids = table.keys(columns.roles["track"]) if "track" in columns.roles else None
    names, stamped = list(columns.joints), np.isfinite(stamps)
    if not stamped.all() and (columns.is_long or stamped.mean() < 0.8):
        raise InputError(f"row {stamped.argmin() + 1} under the header has no {clock}; fill it in or delete the row")
    left_out = [f"{(~stamped).sum()} rows have no {clock}, and were left out"] * (not stamped.all())
    if left_out:
        values, stamps, ids = values[stamped], stamps[stamped], None if ids is None else ids[stamped]
    if columns.is_long:
        names, values, rows = _widened(table, columns, values[:, 0], stamps, ids)
        stamps, ids = stamps[rows], None if ids is None else ids[rows]
    layout, values, notes = _named(names, values, options)
    dimensions = len(columns.axes)
    facts = conventions(values[..., :dimensions], layout, options)
    if ids is not None and len(set(ids.tolist())) > 1 and clock:
        stamps, frames = np.unique(stamps, return_inverse=True)
    else:
        ids, frames = None, np.arange(len(values))
    facts |= (timing := _timing(stamps, clock, columns, "custom" if remarks else layout.name, options)) | {
        "notes": left_out + notes + facts["notes"] + timing["notes"],
        "confidence": _shares(values[..., dimensions]) if values.shape[2] > dimensions else None,
    }
    if ids is None:
        return [SkeletonSequence(joints=layout, **facts)]
    return as_tracks(layout=layout, frames=frames, ids=ids, **facts)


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


def _values(table: Table, columns: Columns, clock: str | None) -> tuple[Array, Array]:
    """(rows, joints, axes and any confidence), and each row's time or frame number."""
    rated = any("confidence" in fields for fields in columns.joints.values())
    wanted = [
        fields.get(name, -1) for fields in columns.joints.values() for name in columns.axes + ("confidence",) * rated
    ]
    places = np.array([*wanted, columns.roles[clock] if clock else -1])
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
    keys = np.unique(stamps, return_inverse=True)[1] * (people.max() + 1) + people
    _, rows, frames = np.unique(keys, return_index=True, return_inverse=True)
    if len(rows) * len(names) > 50 * len(values) or np.bincount(frames * len(names) + joints).max() > 1:
        raise InputError("does not give each joint once a frame; add a `track` column if it has several people")
    wide = np.full((len(rows), len(names), values.shape[1]), np.nan)
    wide[frames, joints] = values
    order = np.argsort(np.unique(joints, return_index=True)[1])
    return names[order].tolist(), wide[:, order], rows


def _named(names: list[str], values: Array, options: ReadOptions) -> tuple[Layout, Array, list[str]]:
    """The layout and its values, for joints that are named, numbered, or a laboratory's markers."""
    matches = [re.fullmatch(r"(\D*?)_?(\d+)(?:\.0)?", name) for name in names]
    parts: dict[str, dict[int, int]] = {}
    for place, match in enumerate(matches):
        if match:
            parts.setdefault(match[1], {})[int(match[2])] = place
    places = {stem: [part[number] for number in sorted(part)] for stem, part in parts.items()}
    if all(matches) and len(places) > 1:
        hands = [
            (f"{side}_{j}", p)
            for side in ("left", "right")
            for stem, part in places.items()
            if side in words(stem) and len(part) == len(HAND_JOINTS)
            for j, p in zip(HAND_JOINTS, part, strict=True)
        ]
        body = [part for part in places.values() if len(part) == len(LAYOUTS["mediapipe"])]
        if hands and (options.kind == "hands" or not body):
            return as_layout([name for name, _ in hands]), values[:, [place for _, place in hands]], []
        places = {"": body[0]} if body else places
    if all(matches) and len(places) == 1:
        ordered = values[:, next(iter(places.values()))]
        if options.layout or fitting_layout(ordered[..., :2]):
            layout, notes = name_joints(ordered[..., :2], options.layout)
            return layout, ordered, notes
    if values.shape[2] == 3 and any("asi" in name for name in names) and (joints := joint_centres(names, values)):
        return (
            as_layout(joints),
            np.stack(list(joints.values()), axis=1),
            ["joint centres were placed from the markers"],
        )
    return as_layout(names), values, []


def _timing(stamps: Array, clock: str | None, columns: Columns, layout: str, options: ReadOptions) -> dict[str, Any]:
    if clock == "time":
        steps = np.diff(stamps)
        step = np.median(steps[steps > 0]) if (steps > 0).any() else 0
        if len(steps) and not steps.any():
            raise InputError("all its times are the same; export them with more digits, or give the rate with --rate")
        if columns.tick or step < 1:
            return {"times": stamps * (columns.tick or 1), "notes": []}
        for name, tick in _TICKS.items():
            if _USUAL_STEPS[0] <= step * tick <= _USUAL_STEPS[1]:
                return {"times": stamps * tick, "notes": [f"its times step by {step:g}, so they are read as {name}"]}
        raise InputError(
            f"its times step by {step:g}, too much for seconds; name the column `time_ms` if it holds "
            "milliseconds, `time_s` if seconds, or give the frame rate with --rate"
        )
    stamps = stamps if clock else np.arange(len(stamps), dtype=float)
    ours = [*columns.roles.values(), *(place for fields in columns.joints.values() for place in fields.values())]
    if not options.rate and "kinect" in layout and (clock or min(ours) == 0):
        note = f"the file has no clock, so a Kinect's {KINECT_RATE:g} frames a second are used"
        return {"times": stamps / KINECT_RATE, "notes": [note]}
    if not options.rate and not clock and (layout == "custom" or min(ours) > 0):
        raise InputError(
            "has no `time` column, so its rows may be separate poses; if they are a recording, add one in seconds "
            "or give the frame rate with --rate"
        )
    return counted(stamps, options.rate)


def _shares(confidence: Array) -> Array:
    """Confidences from 0 to 1, also from tracking states (0 lost, 1 inferred, 2 tracked) and from percentages."""
    top = confidence[np.isfinite(confidence)].max(initial=0)
    return np.minimum(confidence / (1 if top < 2 else 2 if top <= 3 else 100), 1)
