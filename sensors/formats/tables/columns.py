"""What the columns of a table of joints mean, from their names."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from sensors.anatomy.joints import PARENTS, joint_name, words
from sensors.anatomy.layouts import POINT
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.formats.common.channels import channel_name

AXES = ("x", "y", "z")
_JOINTS = {"pelvis", *PARENTS}
_FIELDS = {axis: axis for axis in (*AXES, "w", "sd")} | dict.fromkeys(
    ("confidence", "conf", "c", "visibility", "vis", "v", "score", "likelihood", "state", "tracked"), "confidence"
)
_FILLERS = set("position pos location loc translation tracking level coordinate coord landmark keypoint world".split())
_NOT_POSITIONS = {
    *("orientation", "rotation", "rot", "quat", "quaternion", "euler", "angle", "scale"),
    *("velocity", "vel", "speed", "acceleration", "acc", "accel", "gyro", "gyr", "magnitude", "color", "depth"),
    *("force", "for", "moment", "mom", "torque", "cop", "grf"),
}
_UNIT = re.compile(r"[\s_]*[(\[]?(?<![A-Za-z])(m|cm|mm|px|in|(?:milli|centi)?met(?:er|re)s?|pixels?)[)\]]?$", re.I)
_SECONDS_PER_UNIT = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "\N{GREEK SMALL LETTER MU}s", "usec", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanoseconds"), 1e-9),
}
_TIMES = re.compile(
    r"(?:elapsed|relative|frame|game|world|real|unity|unix|system|time(?=time))?"
    r"(?:timestamp|datetime|time|times|t|zeit|temps|tiempo|elapsed|(?=sec|ms|millis))(?:sincestart(?:up)?)?(?:in)?"
    rf"({'|'.join(_SECONDS_PER_UNIT)})?"
)
_SERIAL = "(?:id|idx|index|number|num|no|nr)?"
_ROLES = {
    "frame": re.compile(f"frames?{_SERIAL}"),
    "track": re.compile(f"(?:track|tracking|person|body|skeleton|hand|handedness){_SERIAL}"),
    "joint": re.compile(f"(?:joint|bone|landmark|keypoint|marker|bodypart|point)(?:name|type|{_SERIAL})|name|id"),
}


@dataclass(frozen=True)
class Columns:
    """The places of a header's columns.

    Attributes:
        joints: for each joint as written, the place of `x`, `y`, `z`, `confidence` and `sd`. Long tables have one, ``.
        roles: the places of `time`, `frame`, `track` and, in a long table, `joint`.
        channels: the places of what our own tables hold beside the joints.
        tick: the seconds in a unit of time, and `units` the unit of length, where the names state them.
    """

    joints: dict[str, dict[str, int]]
    roles: dict[str, int]
    channels: dict[str, int]
    tick: float | None
    units: str | None

    @property
    def is_long(self) -> bool:
        return list(self.joints) == [""]

    @cached_property
    def axes(self) -> tuple[str, ...]:
        return AXES if any("z" in fields for fields in self.joints.values()) else AXES[:2]

    @cached_property
    def rated(self) -> bool:
        return any("confidence" in fields for fields in self.joints.values())

    @cached_property
    def reconstructed(self) -> bool:
        """Whether every joint has a standard deviation, as in the table of a fitted body."""
        return self.axes == AXES and all("sd" in fields for fields in self.joints.values()) and not self.is_long

    @cached_property
    def places(self) -> Array:
        """(joints, the axes and any confidence and deviation): the place of each, or -1 for one that a joint lacks."""
        names = self.axes + (("confidence",) if self.rated else ()) + (("sd",) if self.reconstructed else ())
        return np.array([[fields.get(name, -1) for name in names] for fields in self.joints.values()])


@lru_cache(maxsize=64)
def parse_header(header: tuple[str, ...]) -> Columns | None:
    """What a line names, or None if it is not the header of a table of joints."""
    joints: dict[str, dict[str, int]] = {}
    roles: dict[str, int] = {}
    channels: dict[str, int] = {}
    twice: dict[str, str] = {}
    tick = None
    for place, name in enumerate(header):
        if channel := channel_name(name):
            channels[channel] = place
            continue
        joined = "".join(words(name))
        if time := _TIMES.fullmatch(joined):
            # `time_s` states a unit, and `times` does not.
            if roles.setdefault("time", place) == place and words(name)[-1] != "times":
                tick = _SECONDS_PER_UNIT.get(time[1])
        elif role := next((role for role, pattern in _ROLES.items() if pattern.fullmatch(joined)), None):
            roles.setdefault(role, place)
        elif split := _joint_and_field(name):
            joint, field = split
            if joints.setdefault(joint, {}).setdefault(field, place) != place and field in AXES:
                twice.setdefault(joint, name)
    joints = {name: fields for name, fields in joints.items() if fields.keys() & AXES and "w" not in fields}
    whole = {name: fields for name, fields in joints.items() if {"x", "y"} <= fields.keys()}
    if not whole:
        return None
    # Known joints decide which axes there are. Whatever else does not have those is some other column.
    known = {name: fields for name, fields in joints.items() if joint_name(name) in _JOINTS}
    if repeated := next((name for joint, name in twice.items() if joint in (known or whole)), None):
        raise InputError(
            f"the header names {repeated!r} twice; give each person rows of their own and a `track` column"
        )
    deep = ["z" in fields for fields in (known or whole).values()]
    axes = AXES if (any(deep) if known else 2 * sum(deep) >= len(deep)) else AXES[:2]
    if absent := [f"{name}_{axis}" for name, fields in known.items() for axis in axes if axis not in fields]:
        raise InputError(f"the header lacks {', '.join(absent[:5])}; each joint needs a column for every axis")
    joints = {name: fields for name, fields in whole.items() if ("z" in fields) == ("z" in axes)}
    if "joint" in roles and (len(joints) == 1 or "" in joints):
        joints = {"": joints.get("") or next(iter(joints.values()))}
    elif (unnamed := joints.pop("", None)) and not joints:
        if "time" not in roles and "frame" not in roles:
            return None
        joints = {POINT: unnamed}
    stated = _UNIT.search(header[next(iter(joints.values()))["x"]])
    return Columns(joints, roles, channels, tick, stated[1] if stated else None)


def _joint_and_field(name: str) -> tuple[str, str] | None:
    """`LeftWrist.X (mm)`, `x_left_wrist` and `LEFTWRISTX` name a joint and a field; so do `x12` and `L12_x`."""
    parts = words(re.sub(r"^([a-zA-Z])(?=\d+$)|^PoseLandmark", r"\1 ", _UNIT.sub("", name.rpartition(":")[2])))
    parts = [part for part in parts if part not in _FILLERS]
    if not parts or _NOT_POSITIONS.intersection(parts):
        return None
    if parts[-1] in _FIELDS:
        return "_".join(parts[:-1]), _FIELDS[parts[-1]]
    if parts[0] in _FIELDS:
        return "_".join(parts[1:]), _FIELDS[parts[0]]
    stem, axis = "_".join(parts)[:-1], parts[-1][-1]
    if parts[-1][:-1] in _FILLERS and axis in AXES:
        return "_".join(parts[:-1]), axis
    return (stem, axis) if axis in AXES and joint_name(stem) in _JOINTS else None


def described_header(columns: str, joints: tuple[str, ...]) -> list[str]:
    """A header from a description such as `time,x,y,z,state`: those from the first axis on repeat for each joint."""
    names = [name.strip().lower() for name in columns.split(",")]
    first = next((place for place, name in enumerate(names) if name in AXES), None)
    if first is None or not {"x", "y"} <= set(names):
        raise InputError(f"the columns {columns!r} lack x or y; describe them as in time,x,y,z,confidence")
    return names[:first] + [f"{joint}_{name}" if name in _FIELDS else "" for joint in joints for name in names[first:]]
