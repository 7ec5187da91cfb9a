"""Tables of joints: plain CSV, and what Kinect and MediaPipe scripts write, wide or long, with or without a header."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from sensors.anatomy.conventions import without_zeros
from sensors.anatomy.joints import HAND_JOINTS, SIDES, words
from sensors.anatomy.layouts import LAYOUTS, Layout, as_layout, as_spelled
from sensors.anatomy.markers import PLACED, joint_centres
from sensors.anatomy.proportions import segments_of
from sensors.anatomy.skeleton import MAX_JOINTS, SkeletonSequence
from sensors.core.arrays import Array, finite_median, lengths
from sensors.core.errors import InputError
from sensors.formats.common.channels import with_fit, with_laboratory
from sensors.formats.common.clock import counted, in_order, newest_first, past_midnight
from sensors.formats.common.description import described
from sensors.formats.common.detections import as_tracks
from sensors.formats.common.image_coordinates import conventions
from sensors.formats.common.joint_naming import fitting_layout, name_joints
from sensors.formats.common.markers import with_markers
from sensors.formats.options import ReadOptions
from sensors.formats.tables.columns import Columns, parse_header
from sensors.formats.tables.headers import find_table
from sensors.formats.tables.table import Table

_STATES = {"nottracked": 0, "none": 0, "false": 0, "inferred": 1, "low": 1, "tracked": 2, "true": 2, "medium": 2}
# Written on every axis for "lost".
_PLACEHOLDERS = (-1, *(sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 7)))
KINECT_RATE = 30.0
# Each unit's seconds, and the longest step in seconds that could be in no other unit.
_TICKS = {
    "milliseconds": (1e-3, 0.25),
    "microseconds": (1e-6, 0.07),
    "ticks of 100 ns": (1e-7, 0.07),
    "nanoseconds": (1e-9, 0.25),
}
_FLAT_MARKERS = "these are markers in a plane, which place no joints, so they are kept"
_SHORTEST_STEP = 0.008
_SAME_TIMES = "export them with more digits, or give the rate with --rate"


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence] | None:
    general = described(path, options)
    table = find_table(path, general)
    if table is None or (columns := parse_header(tuple(table.header))) is None:
        return None
    ours = " ".join(line for line in table.above if "body4d" in line)
    remarks = dict(re.findall(r"\b(units|up|handed): *([\w-]+)", ours))
    if columns.reconstructed and not remarks:
        remarks = {"units": "m", "up": "y", "handed": "right"}
    stated = described(path, options, **remarks) if remarks else general
    if columns.units and "units" not in remarks:
        stated = replace(stated, units=options.units)
    options = replace(stated, rate=options.rate) if "time" in columns.roles else stated
    clock = next(
        (role for role in (("frame", "time") if options.rate else ("time", "frame")) if role in columns.roles), None
    )
    names, values, stamps, ids, places, notes = _rows(table, columns, clock)
    if clock == "frame" or not options.rate or newest_first(stamps):
        stamps, rows, strays = _ordered(stamps, ids, clock == "time" and columns.tick in (None, 1))
        if strays:
            values, stamps, places, notes = values[rows], stamps[rows], places[rows], notes + strays
            ids = None if ids is None else ids[rows]
    dimensions = len(columns.axes)
    written = values[..., :dimensions]
    _blank_placeholders(written)
    named: list[str] = []
    if ours and not columns.is_long:
        layout = as_spelled(table.header[fields["x"]].removesuffix("_x") for fields in columns.joints.values())
    else:
        layout, values, named = named_joints(names, values, dimensions, options)
    beside = table.numbers(list(columns.channels.values()))[places] if columns.channels else None
    # The table holds every number a second time.
    del table
    if _FLAT_MARKERS in named:
        options = replace(options, up=options.up or "y")
    facts = conventions(values[..., :dimensions], layout, options, columns.units)
    stamps, frames = _frames(stamps, ids, clock, values[..., :dimensions])
    timing = table_clock(stamps, clock, columns, "custom" if remarks else layout.name, options.rate)
    facts |= timing | {
        "notes": notes + named + facts["notes"] + timing["notes"],
        "confidence": _shares(values[..., dimensions]) if columns.rated and PLACED not in named else None,
        "uncertainty": values[..., -1] if columns.reconstructed and PLACED not in named else None,
    }
    if frames is not None:
        tracks = as_tracks(layout=layout, frames=frames, ids=ids, **facts)
    elif PLACED in named:
        tracks = [with_markers(SkeletonSequence(joints=layout, **facts), names, without_zeros(written))]
    else:
        tracks = [SkeletonSequence(joints=layout, **facts)]
    if beside is None or columns.is_long:
        return tracks
    times = timing["times"] if frames is None else timing["times"][frames]
    return [_with_channels(track, list(columns.channels), beside, times, ids) for track in tracks]


def _with_channels(
    track: SkeletonSequence, names: list[str], values: Array, times: Array, ids: Array | None
) -> SkeletonSequence:
    """The track with its own part of (poses, channels), given the time and the person of each pose."""
    if ids is not None and (own := ids.astype(str) == str(track.track)).any():
        values, times = values[own], times[own]
    if len(values) != len(track):
        values = values[np.searchsorted(times, track.times).clip(max=len(times) - 1)]
    channels = dict(zip(names, values.T, strict=True))
    return with_laboratory(with_fit(track, channels), channels)


def _rows(
    table: Table, columns: Columns, clock: str | None
) -> tuple[list[str], Array, Array, Array | None, Array, list[str]]:
    """The joints' names; the values, stamp, person and row of each pose; and notes."""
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
    return names, values, stamps[rows], ids[rows] if ids is not None and several else None, rows, notes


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
    values = table.numbers(np.where(places < 0, places[0], places).tolist(), _STATES if columns.rated else None)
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


def table_clock(stamps: Array, clock: str | None, columns: Columns, layout: str, rate: float | None) -> dict[str, Any]:
    """The `times`, `timed` and `notes` for stamps from a `time` or a `frame` column, or from none."""
    steps = stamps[1:] - stamps[:-1]
    if clock == "time" and not columns.tick and len(stamps) > 2 and (steps == 1).all():
        clock = "frame"
    if clock == "time" and not rate:
        step = float(finite_median(moves)) if len(moves := steps[steps > 0]) else 0
        if len(steps) and not steps.any():
            raise InputError(f"all its times are the same; {_SAME_TIMES}")
        if round(step * (columns.tick or 1), 6) == 1 and np.mean(steps == 0) > 0.7 and (steps >= 0).all():
            note = "its times are whole seconds, so the frames within each were spread evenly"
            return {"times": _spread(stamps * (columns.tick or 1)), "notes": [note]}
        if columns.tick or step < 1:
            return {"times": stamps * (columns.tick or 1), "notes": []}
        for name, (tick, longest) in _TICKS.items():
            if _SHORTEST_STEP <= step * tick <= longest:
                return {"times": stamps * tick, "notes": [f"its times step by {step:g}, so they are read as {name}"]}
        raise InputError(
            f"its times step by {step:g}, too much for seconds; name the column `time_ms` if it holds "
            "milliseconds, `time_s` if seconds, or give the frame rate with --rate"
        )
    stamps = stamps if clock == "frame" else np.arange(len(stamps), dtype=float)
    known = [*columns.roles.values(), *(place for fields in columns.joints.values() for place in fields.values())]
    # A first column that we cannot name may well be the clock.
    unexplained = min(known) > 0
    if not rate and "kinect" in layout and (clock or not unexplained):
        note = f"the file has no clock, so a Kinect's {KINECT_RATE:g} frames a second are used"
        return {"times": stamps / KINECT_RATE, "notes": [note]}
    if not rate and not clock and (layout == "custom" or unexplained):
        raise InputError(
            "has no `time` column, so its rows may be separate poses; if they are a recording, add one in seconds "
            "or give the frame rate with --rate"
        )
    return counted(stamps, rate)


def _spread(seconds: Array) -> Array:
    """Times from whole seconds, which is all that a spreadsheet keeps of a Unix time or a time of day."""
    firsts = np.flatnonzero(np.diff(seconds, prepend=-np.inf))
    counts = np.diff(firsts, append=len(seconds))
    if len(counts) < 3:
        raise InputError(f"its times are whole seconds, and too few to show a frame rate; {_SAME_TIMES}")
    # The first and last seconds are seldom whole.
    rates = counts.copy()
    rates[[0, -1]] = np.maximum(counts[[0, -1]], np.median(counts[1:-1]))
    firsts[0] -= rates[0] - counts[0]
    return seconds + (np.arange(len(seconds)) - firsts.repeat(counts)) / rates.repeat(counts)


def named_joints(
    names: list[str], values: Array, dimensions: int, options: ReadOptions
) -> tuple[Layout, Array, list[str]]:
    """The layout and its values, for joints that are named, numbered, or a laboratory's markers."""
    if all(name[-1:].isdigit() for name in names) and (numbered := _numbered(names, values, options)):
        return numbered
    layout = as_layout(names)
    # Those who track markers in a plane are laboratories too, whose y points up.
    if dimensions == 2 and not layout.bones and joint_centres(names, values[:1, :, [0, 1, 1]]):
        return layout, values, [_FLAT_MARKERS]
    if dimensions == 3 and not _has_limbs(layout) and (joints := joint_centres(names, without_zeros(values[..., :3]))):
        return as_layout(joints), np.stack(list(joints.values()), axis=1), [PLACED]
    return layout, values, []


def _has_limbs(layout: Layout) -> bool:
    return bool(len(segments_of(layout)[0])) and not any("asi" in joint for joint in layout.joints)


def _numbered(names: list[str], values: Array, options: ReadOptions) -> tuple[Layout, Array, list[str]] | None:
    """The same for names such as `12` or `left_hand_3`; None if they fit no layout."""
    parts: dict[str, dict[int, int]] = {}
    for place, name in enumerate(names):
        if not (match := re.fullmatch(r"(\D*?)_?(\d+)(?:\.0)?", name)):
            return None
        parts.setdefault(match[1], {})[int(match[2])] = place
    places = {stem: [part[number] for number in sorted(part)] for stem, part in parts.items()}
    if len(places) > 1:
        hands = {
            f"{side}_{joint}": place
            for side in SIDES
            for stem, part in places.items()
            if side in words(stem) and len(part) == len(HAND_JOINTS)
            for joint, place in zip(HAND_JOINTS, part, strict=True)
        }
        body = [part for part in places.values() if len(part) == len(LAYOUTS["mediapipe"])]
        if hands and (options.kind == "hands" or not body):
            return as_layout(hands), values[:, list(hands.values())], []
        if not body:
            return None
        places = {"": body[0]}
    ordered = values[:, next(iter(places.values()))]
    if not (options.layout or fitting_layout(ordered[..., :2])):
        return None
    layout, notes = name_joints(ordered[..., :2], options.layout)
    return layout, ordered, notes
