"""Where a tracker's joints lie in the body. No two trackers agree, so each joint's offset is fitted too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from body4d.shape.fitting.gauss_newton import Residuals
from body4d.shape.fitting.inverse_kinematics import REACH
from body4d.shape.fitting.skin import Posed, Skin, by_parameter
from sensors.anatomy.joints import side_of, unsided
from sensors.core.arrays import Array
from sensors.models.rig import BONES, Rig

# For each joint: the bone that carries it, the joints or landmarks that it lies among, and in centimetres its offset
# from them in the T pose (out, up, ahead), how far trackers differ on that, and how much it jitters.
_MARKERS: dict[str, tuple[str, str, tuple[float, float, float], float, float]] = {
    "pelvis": ("pelvis", "left_hip right_hip", (0, 3, 0), 5, 1.5),
    "lower_spine": ("pelvis", "lower_spine", (0, 0, 0), 5, 2),
    "spine": ("lower_spine", "spine", (0, -3, 2), 8, 1.5),
    "chest": ("spine", "chest", (0, 0, 2), 6, 1.5),
    "spine_shoulder": ("chest", "left_shoulder right_shoulder", (0, 3, 0), 4, 1.5),
    "neck": ("chest", "neck", (0, -1, 0), 4, 1.5),
    "head": ("head", "left_ear right_ear", (0, 0, 0), 3, 1.5),
    "head_top": ("head", "head_top", (0, 0, 0), 2, 2),
    "nose": ("head", "nose", (0, 0, 0), 1.5, 1.5),
    "eye": ("head", "{}eye", (0, 0, 0), 1.5, 2),
    "ear": ("head", "{}ear", (0, 0, 0), 1.5, 2),
    "clavicle": ("chest", "{}clavicle", (0, 0, 0), 4, 2),
    "shoulder": ("{}clavicle", "{}shoulder", (0, 0, 0), 2, 1.5),
    "elbow": ("{}shoulder", "{}elbow", (0, 0, 0), 1.5, 1.5),
    "wrist": ("{}elbow", "{}wrist", (0, 0, 0), 1.5, 1.5),
    "hand": ("{}wrist", "{}wrist", (7, 0, 0), 2, 2),
    "hand_tip": ("{}wrist", "{}wrist", (15, -1, 0), 2.5, 3),
    "thumb": ("{}wrist", "{}wrist", (7, -2, 4), 2, 3),
    "index": ("{}wrist", "{}wrist", (9, 0, 2), 2, 2),
    "pinky": ("{}wrist", "{}wrist", (8, 0, -3), 2, 2),
    "hip": ("pelvis", "{}hip", (-1, 0, 0), 3, 1.5),
    "knee": ("{}hip", "{}knee", (0, 0, 0), 2, 1.5),
    "ankle": ("{}knee", "{}ankle", (0, 0, 0), 1.5, 1.5),
    "heel": ("{}ankle", "{}heel", (0, 0, 0), 1.5, 1.5),
    "foot": ("{}ankle", "{}foot {}foot {}ankle", (0, 0, 0), 2.5, 2.5),
    "small_toe": ("{}ankle", "{}small_toe", (0, 0, 0), 2, 2.5),
}
_THREE_WAYS = np.eye(3)


def _split_side(joint: str) -> tuple[str, str]:
    """`left_` and `knee` for `left_knee`. A joint on the midline has an empty side."""
    return f"{side}_" if (side := side_of(joint)) else "", unsided(joint)


def is_marker(joint: str) -> bool:
    side, part = _split_side(joint)
    return part in _MARKERS and bool(side) == ("{}" in _MARKERS[part][1])


def marker_skin(rig: Rig, joints: Sequence[str]) -> Skin:
    """The joints as a skin. After the shape come three offsets for each kind of joint, which both sides share."""
    model, parts = rig.model, list(dict.fromkeys(unsided(joint) for joint in joints))
    marks = list(model.landmarks.values())
    anchors = (*BONES, *model.landmarks)
    places = np.r_[model.joints, model.vertices[marks]]
    moves = by_parameter(np.concatenate([model.joint_shapes, model.shapes[:, marks]], axis=1))
    rest, bones = np.empty((len(joints), 3)), np.empty((len(joints), 1), np.int64)
    shaping, shifting = np.empty((len(joints), *moves.shape[1:])), np.zeros((len(joints), 3, len(parts), 3))
    for place, joint in enumerate(joints):
        side, part = _split_side(joint)
        bone, among, offset, spread, _ = _MARKERS[part]
        bones[place] = BONES.index(bone.format(side))
        near = [anchors.index(anchor.format(side)) for anchor in among.split()]
        axes = rig.straightening[bones[place, 0]].T * [-0.01 if side == "right_" else 0.01, 0.01, 0.01]
        rest[place], shaping[place] = places[near].mean(axis=0) + axes @ offset, moves[near].mean(axis=0)
        shifting[place, :, parts.index(part)] = axes * [spread if side else 0.7, spread, spread]
    basis = np.concatenate([shaping, shifting.reshape(len(joints), 3, -1)], axis=2)
    joint_basis = np.pad(moves[: len(BONES)], [(0, 0), (0, 0), (0, 3 * len(parts))])
    return Skin(rig, rest, rest * 0, basis, joint_basis, bones, np.ones(bones.shape))


def jitter(joints: Sequence[str]) -> Array:
    """The metres by which each joint is expected to stray."""
    return np.array([_MARKERS[unsided(joint)][4] for joint in joints]) / 100


@dataclass
class Targets:
    """Evidence that a skin's points lie at these places, give or take their spreads. NaN says nothing.

    A point that is `REACH` spreads from its place counts half.
    """

    places: Array
    spreads: Array

    def __post_init__(self) -> None:
        self._seen = np.flatnonzero(~np.isnan(self.places[:, 0]))
        self._points, self._directions = self._seen.repeat(3), np.tile(_THREE_WAYS, (len(self._seen), 1))

    def __call__(self, posed: Posed) -> Residuals:
        gaps = (self.places - posed.points)[self._seen]
        weights = 1 / (self.spreads[self._seen] ** 2 + (gaps * gaps).sum(axis=1) / REACH**2)
        return Residuals(self._points, self._directions, gaps.ravel(), weights.repeat(3))
