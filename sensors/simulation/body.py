"""A jointed figure that turns angles into the skeleton that a sensor would report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from sensors.anatomy.joints import SIDES, both_sides
from sensors.anatomy.layouts import LAYOUTS
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.errors import InputError

JOINTS = LAYOUTS["kinect-v1"]
_LIMB_ANGLES = ("arm_forward", "arm_out", "arm_twist", "elbow", "leg_forward", "leg_out", "knee", "ankle")
ANGLES = ("turn", "lean", "side_lean", "twist", *both_sides(*_LIMB_ANGLES))
_SEGMENTS = {
    "trunk": 0.3,
    "head": 0.11,
    "shoulder": 0.105,
    "upper_arm": 0.17,
    "forearm": 0.145,
    "hand": 0.045,
    "hip": 0.05,
    "thigh": 0.245,
    "shank": 0.24,
    "foot": 0.075,
}
_X, _Y, _Z = range(3)
Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Person:
    """A simulated person's build and style of moving.

    Attributes:
        segments: the metres of each segment, by name.
        pace: a factor on the speed of movements.
        vigour: a factor on their size.
        habits: degrees that are added to joint angles, by name.
    """

    segments: Mapping[str, float]
    pace: float = 1.0
    vigour: float = 1.0
    habits: Mapping[str, float] | None = None

    @classmethod
    def average(cls, height: float = 1.72) -> Self:
        return cls({name: share * height for name, share in _SEGMENTS.items()})

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        height = rng.uniform(1.45, 1.95)
        return cls(
            {name: share * height * rng.normal(1, 0.04) for name, share in _SEGMENTS.items()},
            pace=rng.uniform(0.75, 1.3),
            vigour=rng.uniform(0.8, 1.15),
            habits={angle: rng.normal(0, 3) for angle in ANGLES},
        )


def chosen(choices: Mapping[str, Choice], name: str) -> Choice:
    if name not in choices:
        raise InputError(f"cannot simulate {name!r}; choose from {', '.join(choices)}")
    return choices[name]


def smoothstep(share: Array) -> Array:
    """From 0 to 1 as `share` goes from 0 to 1, starting and ending at rest."""
    return share**2 * (3 - 2 * share)


def rotation(axis: int, degrees: Array) -> Array:
    """(frames, 3, 3) right-handed rotations about axis 0, 1 or 2."""
    radians = np.radians(degrees)
    matrices = np.tile(np.eye(3), (len(radians), 1, 1))
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices[:, first, first] = matrices[:, second, second] = np.cos(radians)
    matrices[:, second, first], matrices[:, first, second] = np.sin(radians), -np.sin(radians)
    return matrices


def pose(person: Person, angles: Mapping[str, Array]) -> Array:
    """(frames, joints, 3) positions from curves of `ANGLES` in degrees, with the lower foot on the floor.

    With no angles, the figure stands over the origin, faces +z and has its left side at +x.
    """
    still = np.zeros(len(next(iter(angles.values()))))
    angle = {name: still + angles.get(name, 0) + (person.habits or {}).get(name, 0) for name in ANGLES}
    size = person.segments
    hips = rotation(_Y, angle["turn"])
    trunk = hips @ rotation(_X, angle["lean"]) @ rotation(_Z, -angle["side_lean"]) @ rotation(_Y, angle["twist"])
    at = {"pelvis": np.zeros((len(still), 3)), "neck": trunk[..., _Y] * size["trunk"]}
    at["spine"] = at["neck"] * 0.4
    at["head"] = at["neck"] + trunk[..., _Y] * size["head"]
    for side, outward in zip(SIDES, (1, -1), strict=True):
        limb = {name: angle[f"{side}_{name}"] for name in _LIMB_ANGLES}
        arm = trunk @ rotation(_X, -limb["arm_forward"]) @ rotation(_Z, outward * (limb["arm_out"] + 6))
        forearm = arm @ rotation(_Y, outward * limb["arm_twist"]) @ rotation(_X, -limb["elbow"] - 8)
        thigh = hips @ rotation(_X, -limb["leg_forward"]) @ rotation(_Z, outward * limb["leg_out"])
        shank = thigh @ rotation(_X, limb["knee"])
        foot = shank @ rotation(_X, 20 - limb["ankle"])
        for joint, parent, offset in (
            ("shoulder", "neck", trunk @ [outward * size["shoulder"], -0.1 * size["trunk"], 0]),
            ("elbow", f"{side}_shoulder", -arm[..., _Y] * size["upper_arm"]),
            ("wrist", f"{side}_elbow", -forearm[..., _Y] * size["forearm"]),
            ("hand", f"{side}_wrist", -forearm[..., _Y] * size["hand"]),
            ("hip", "pelvis", hips @ [outward * size["hip"], -0.08 * size["trunk"], 0]),
            ("knee", f"{side}_hip", -thigh[..., _Y] * size["thigh"]),
            ("ankle", f"{side}_knee", -shank[..., _Y] * size["shank"]),
            ("foot", f"{side}_ankle", foot[..., _Z] * size["foot"]),
        ):
            at[f"{side}_{joint}"] = at[parent] + offset
    positions = np.stack([at[joint] for joint in JOINTS], axis=1)
    positions[..., _Y] += 0.02 - positions[..., _Y].min(axis=1, keepdims=True)
    return positions


def planted(positions: Array, joint: str) -> Array:
    """The positions, slid over the floor so that `joint` stays above where it began."""
    path = positions[:, [JOINTS.index(joint)]]
    return positions - (path - path[0]) * [1, 0, 1]


def observe(
    positions: Array,
    rate: float,
    rng: np.random.Generator,
    noise: float = 0.01,
    joints: Sequence[str] = JOINTS,
    heading: float | None = None,
) -> SkeletonSequence:
    """The figure somewhere in a room, with `noise` metres of jitter and a few lost joints. It may face any way."""
    turn = rng.uniform(-180, 180, 1) if heading is None else np.array([heading])
    placed = positions @ rotation(_Y, turn)[0].T + [rng.uniform(-1, 1), 0, rng.uniform(2, 3.5)]
    placed += rng.normal(0, noise, placed.shape)
    placed[rng.random(placed.shape[:2]) < noise] = np.nan
    return SkeletonSequence(placed, joints, rate, units="m", up="y", handed="right", notes=["simulated"])
