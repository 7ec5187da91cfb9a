"""What a therapist asks of an exercise, over and above its references."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from body4d.rehab.kinematics import ANGLES, MEASURED, MIRRORED_ANGLES, joint_of
from sensors.anatomy.joints import SIDES, unsided
from sensors.core.arrays import Array
from sensors.core.errors import InputError

JOINTS = ("trunk", "pelvis", "neck", "shoulder", "elbow", "hip", "knee", "ankle")
Bounds = tuple[float, float]


@dataclass(frozen=True)
class Prescription:
    """The checked settings of an `ExerciseScorer`. Sides are the patient's own."""

    side: str | None = None
    joints: tuple[str, ...] = ()
    targets: Mapping[str, Bounds] = field(default_factory=dict)
    seconds: Bounds | None = None

    @classmethod
    def of(
        cls, side: str | None, joints: Iterable[str] | None, targets: Mapping[str, Any] | None, seconds: Any
    ) -> Self:
        names = tuple(map(snake_case, joints.split(",") if isinstance(joints, str) else joints or ()))
        for name in names:
            if name not in JOINTS and (unsided(name) not in JOINTS[3:]):
                raise InputError(f"there is no joint called {name!r}; choose from {', '.join(JOINTS)}, or left_knee")
        ranges = {snake_case(angle): _bounds(each, f"the target of {angle}") for angle, each in (targets or {}).items()}
        choices = list(dict.fromkeys(map(unsided, MEASURED)))
        for angle in ranges:
            if angle not in MEASURED and angle not in choices:
                raise InputError(f"there is no angle called {angle!r}; choose from {', '.join(choices)}")
        return cls(checked_side(side), names, ranges, None if seconds is None else _bounds(seconds, "the tempo"))

    def named(self, mirrored: bool) -> Array | None:
        """(`ANGLES`,) on the references' side: those of the named joints. None if no joint is named."""
        if not self.joints:
            return None
        joints = [joint_of(angle).replace("shoulders", "shoulder").removeprefix("uneven_") for angle in ANGLES]
        named = np.array([joint in self.joints or unsided(joint) in self.joints for joint in joints])
        return named[MIRRORED_ANGLES] if mirrored else named

    def targeted(self, working_side: str | None) -> Iterator[tuple[str, Bounds]]:
        """Each target under the patient's own angle. One with no side holds for the side or sides that work."""
        sides = [side] if (side := working_side or self.side) else SIDES
        for name, bounds in self.targets.items():
            for angle in [name] if name in MEASURED else [f"{side}_{name}" for side in sides]:
                if name == angle or angle not in self.targets:
                    yield angle, bounds


def checked_side(side: str | None) -> str | None:
    side = side.strip().lower() if side else None
    if side not in (None, "auto", *SIDES):
        raise InputError(f"the side is {side!r}; use left, right or auto")
    return None if side == "auto" else side


def snake_case(text: str) -> str:
    return "_".join(str(text).lower().replace("-", " ").split())


def _bounds(given: Any, what: str) -> Bounds:
    try:
        low, high = map(float, () if isinstance(given, str) else given)
    except (TypeError, ValueError):
        low = high = np.nan
    if not (np.isfinite([low, high]).all() and low < high):
        raise InputError(f"{what} is {given!r}; give two numbers, the lower first")
    return low, high
