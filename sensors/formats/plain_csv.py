"""Plain CSV: a header of `time` and `<joint>_x`, `<joint>_y`, `<joint>_z`, then one row a frame."""

import re
from pathlib import Path

import numpy as np

from sensors.arrays import Array
from sensors.errors import InputError
from sensors.files import PathLike
from sensors.formats.options import ReadOptions
from sensors.formats.table import Table, read_table, write_table
from sensors.joints import words
from sensors.skeleton import SkeletonSequence

_AXES = ("x", "y", "z")
_CONFIDENCE = ("confidence", "conf", "visibility", "score", "likelihood")
_TIME_NAMES = {"time", "t", "timestamp", "seconds", "times"}
_SECONDS_PER_UNIT = {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_UNIT_SUFFIX = re.compile(r"[\s_]*[(\[]?(?<![A-Za-z])(m|cm|mm|px)[)\]]?$", re.IGNORECASE)


def read(path: Path, options: ReadOptions) -> list[SkeletonSequence] | None:
    table = read_table(path, lambda header: any({"x", "y"} <= set(joint) for joint in _joint_columns(header).values()))
    if table is None:
        return None
    joints = {name: fields for name, fields in _joint_columns(table.header).items() if fields.keys() & set(_AXES)}
    axes = _AXES if any("z" in fields for fields in joints.values()) else _AXES[:2]
    if absent := [f"{name}_{axis}" for name, fields in joints.items() for axis in axes if axis not in fields]:
        raise InputError(f"the header lacks {', '.join(absent[:5])}; each joint needs a column for every axis")
    columns = [fields[axis] for fields in joints.values() for axis in axes]
    rated = {place: fields["confidence"] for place, fields in enumerate(joints.values()) if "confidence" in fields}
    clock = _clock(table, options.rate)
    values = table.numbers([*columns, *rated.values(), *([clock[0]] if clock else [])])
    if not len(values):
        raise InputError("has a header but no frames; export it again")
    confidence = np.ones((len(values), len(joints)))
    confidence[:, list(rated)] = values[:, len(columns) : len(columns) + len(rated)]
    stated_units = _UNIT_SUFFIX.search(table.header[columns[0]])
    sequence = SkeletonSequence(
        values[:, : len(columns)].reshape(len(values), len(joints), len(axes)),
        list(joints),
        options.rate,
        times=_seconds(values[:, -1] * clock[1]) if clock else None,
        confidence=confidence if rated else None,
        units=options.units or (stated_units[1] if stated_units else None),
        up=options.up,
    )
    return [sequence]


def write(sequence: SkeletonSequence, path: PathLike, overwrite: bool = False) -> None:
    """Write a sequence as plain CSV, with empty cells for what is missing."""
    fields, values = list(_AXES[: sequence.dimensions]), sequence.positions
    if sequence.confidence is not None:
        fields, values = [*fields, "confidence"], np.dstack([values, sequence.confidence])
    header = ["time", *(f"{joint}_{field}" for joint in sequence.joints for field in fields)]
    table = np.column_stack([sequence.times.round(9), values.reshape(len(sequence), -1).round(6)])
    write_table(path, header, np.where(np.isnan(table), np.array(None), table).tolist(), overwrite)


def _joint_columns(header: list[str]) -> dict[str, dict[str, int]]:
    joints: dict[str, dict[str, int]] = {}
    for column, name in enumerate(header):
        parts = words(_UNIT_SUFFIX.sub("", name.rpartition(":")[2]))
        if len(parts) > 1 and parts[0] in _AXES and parts[-1] not in _AXES:
            parts = [*parts[1:], parts[0]]
        if len(parts) > 1 and parts[-1] in (*_AXES, *_CONFIDENCE):
            field = parts[-1] if parts[-1] in _AXES else "confidence"
            if joints.setdefault("_".join(parts[:-1]), {}).setdefault(field, column) != column and field in _AXES:
                raise InputError(f"the header names {name!r} twice; keep one person a file")
    return joints


def _clock(table: Table, rate: float | None) -> tuple[int, float] | None:
    """The column that tells the time and the seconds in each of its units. A stated rate wins over times."""
    for column, parts in enumerate(map(words, table.header)):
        if rate and parts[:1] == ["frame"]:
            return column, 1 / rate
        unit = "".join(parts[1:]).removeprefix("stamp")
        if not rate and parts and parts[0] in _TIME_NAMES and unit in _SECONDS_PER_UNIT:
            return column, _SECONDS_PER_UNIT[unit]
    if not rate:
        raise InputError("has no `time` column; add one in seconds, or give the frame rate with --rate")
    return None


def _seconds(times: Array) -> Array:
    if len(times) > 1 and (step := np.median(np.diff(times))) >= 1:
        raise InputError(
            f"its times step by {step:g}, too much for seconds; name the column `time_ms` if it holds "
            "milliseconds, or give the frame rate with --rate"
        )
    return times
