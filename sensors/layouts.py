"""Named sets of joints."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sensors.errors import InputError, MissingJointsError
from sensors.joints import PARENTS, both_sides, joint_name, joint_names


@dataclass(frozen=True)
class Layout:
    """An ordered set of named joints. Any names work; the known ones also give bones."""

    joints: tuple[str, ...]

    @property
    def name(self) -> str:
        """The name of the known layout with these joints, in any order, or `custom`."""
        matches = (name for name, joints in LAYOUTS.items() if set(joints) == set(self.joints))
        return next(matches, "custom")

    @cached_property
    def _places(self) -> dict[str, int]:
        return {joint: place for place, joint in enumerate(self.joints)}

    def _place(self, joint: str) -> int | None:
        return self._places[joint] if joint in self._places else self._places.get(joint_name(joint))

    def __contains__(self, joint: str) -> bool:
        return self._place(joint) is not None

    def indices(self, joints: Iterable[str], needed_by: str = "this task") -> list[int]:
        """Where the joints are in this layout; `MissingJointsError` names all that are not."""
        places = [(joint, self._place(joint)) for joint in joints]
        if missing := [joint for joint, place in places if place is None]:
            raise MissingJointsError(missing, needed_by)
        return [place for _, place in places if place is not None]

    @cached_property
    def bones(self) -> tuple[tuple[int, int], ...]:
        """(parent, child) indices. With no neck or pelvis, the trunk is drawn as a box."""
        links = [(self._ancestor(joint), joint) for joint in self.joints]
        if "neck" not in self:
            links.append(("left_shoulder", "right_shoulder"))
        if "pelvis" not in self:
            links += [("left_hip", "right_hip"), *zip(both_sides("hip"), both_sides("shoulder"), strict=True)]
        return tuple((self._places[a], self._places[b]) for a, b in links if a in self._places and b in self._places)

    def _ancestor(self, joint: str) -> str:
        parent = PARENTS.get(joint, "")
        return parent if not parent or parent in self._places else self._ancestor(parent)


_KINECT_LIMBS = both_sides("shoulder", "elbow", "wrist", "hand") + both_sides("hip", "knee", "ankle", "foot")

LAYOUTS: dict[str, tuple[str, ...]] = {
    "kinect-v1": ("pelvis", "spine", "neck", "head", *_KINECT_LIMBS),
    "openni": (
        *("head", "neck", "spine"),
        *both_sides("shoulder", "elbow", "wrist"),
        *both_sides("hip", "knee", "ankle"),
    ),
    "coco": (
        "nose",
        *(
            joint
            for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
            for joint in both_sides(part)
        ),
    ),
}


def as_layout(joints: Layout | str | Iterable[str]) -> Layout:
    """A layout from its name in `LAYOUTS` or from joint names in any spelling."""
    if isinstance(joints, Layout):
        return joints
    if isinstance(joints, str):
        if joints.lower() not in LAYOUTS:
            raise InputError(f"no layout is called {joints!r}; give joint names or one of {', '.join(LAYOUTS)}")
        return _named(LAYOUTS[joints.lower()])
    return _named(tuple(map(str, joints)))


@lru_cache(maxsize=256)
def _named(names: tuple[str, ...]) -> Layout:
    joints = joint_names(names)
    if repeated := sorted({joint for joint in joints if joints.count(joint) > 1}):
        raise InputError(f"joints named twice: {', '.join(repeated)}; give each its own name")
    return Layout(joints)
