"""Views of a skeleton that never look ahead, for the online detector."""

from collections.abc import Callable
from typing import Any

import numpy as np

from body4d.learning.online.views import LiveViews, change
from body4d.skeleton.body import Body, level_axes
from body4d.skeleton.cleaning import filter_by_confidence
from body4d.skeleton.motion_views import sideless
from body4d.skeleton.segments import in_3d
from sensors.anatomy import stature
from sensors.arrays import Array, finite_median, lengths
from sensors.errors import InputError
from sensors.joints import both_sides
from sensors.layouts import Layout
from sensors.skeleton import SkeletonSequence

_JITTER_IN_HEIGHTS = 0.006
_JITTER_SPEED = 0.06
_HEADING_SAMPLES = 12
_TILT_RADIANS = 0.06
# The most that a body can move between frames, in its own radius: a fixed allowance, and one for each second.
_LEAP, _LEAP_A_SECOND = 0.2, 10.0


class LiveSkeletonViews(LiveViews):
    """A snapshot is the joints in the room. Features are in body heights, along the axes that the person lately faced.

    Args:
        layout: the model's joints.
        match: puts a sequence in those joints, or says why it cannot.
        travel: whether movement through the room counts.
    """

    def __init__(self, layout: Layout, match: Callable[[Any], SkeletonSequence], travel: bool) -> None:
        self._layout, self._match, self._travel = layout, match, travel
        count = len(layout.joints)
        # In a body whose joint i lies on axis i, a point's coordinates say which joints it is the mean of.
        self._root = np.flatnonzero(Body(np.eye(count)[None], layout).root)
        self._model = Body(np.zeros((1, count, 3)), layout)
        self._bones = np.array(layout.bones or [(self._root[0], joint) for joint in range(count)]).T
        self._has_limbs = stature(np.eye(count)[None], layout) is not None
        self.kind = "hands" if not self._has_limbs and any("thumb" in j for j in layout.joints) else "skeleton"
        trunk = [both_sides(part) for part in ("hip", "shoulder") if all(j in layout for j in both_sides(part))]
        sides: Array = np.array([layout.indices(pair) for pair in trunk]).T if trunk else np.array(self._model.pairs)
        self._lefts, self._rights = sides[0], sides[1]

    def snapshots(self, sequence: Any) -> Array:
        positions = in_3d(filter_by_confidence(self._match(sequence)).positions)
        return positions.reshape(len(positions), -1)

    def jitter(self, samples: Array) -> float:
        return _JITTER_IN_HEIGHTS * self._size(_joints(samples))

    def features(self, samples: Array) -> dict[str, Array]:
        joints = _joints(samples)
        joints = joints / self._size(joints)
        offsets, axes = joints - self._middle(joints), self._facing(joints)
        pose, own = offsets @ axes, change(offsets)
        velocity = _softened(change(joints) if self._travel else own) @ axes
        bones = pose[:, self._bones[1]] - pose[:, self._bones[0]]
        # Short bones are noisy, and count less.
        bones /= np.sqrt(lengths(bones) + 1e-3)[..., None]
        speeds = np.dstack([velocity[..., 1], lengths(velocity[..., ::2]), lengths(_softened(own))])
        features = {
            "bones": bones,
            "swing": _softened(change(bones) / 4),
            "velocity": velocity,
            "speeds": sideless(self._model, speeds),
            "heights": sideless(self._model, np.dstack([pose[..., 1], lengths(pose[..., ::2])])),
        }
        return {name: values.reshape(len(samples), -1) for name, values in features.items()}

    def vary(self, samples: Array, rng: np.random.Generator) -> Array:
        """Another posture, before a camera that is not quite level."""
        roll, pitch = rng.normal(0, _TILT_RADIANS, 2)
        tilted = _joints(super().vary(samples, rng)) @ np.array([[1, -roll, 0], [roll, 1, -pitch], [0, pitch, 1]])
        if _is_picture(_joints(samples)):
            tilted[..., 2] *= 0
        return tilted.reshape(samples.shape)

    def leaps(self, snapshots: Array, seconds: Array) -> Array:
        joints = _joints(snapshots)
        radii = np.nan_to_num(lengths(joints - self._middle(joints)), nan=0).max(axis=1) / 2
        far = (
            lengths(joints[1:] - joints[:-1])
            > (radii[1:] * (_LEAP + _LEAP_A_SECOND * np.maximum(seconds, 1 / 30)))[:, None]
        )
        return self._has_limbs & (radii[1:] > 0) & (far.sum(axis=1) > joints.shape[1] / 2)

    def places(self, sequence: Any) -> Array:
        if sequence.centred or not sequence.metric or sequence.dimensions == 2:
            raise InputError("does not say where in the room people are; leave out the zone, or use a depth camera")
        return self._middle(_joints(self.snapshots(sequence)))[:, 0]

    def _middle(self, joints: Array) -> Array:
        return joints[:, self._root].sum(axis=1, keepdims=True) / len(self._root)

    def _size(self, joints: Array) -> float:
        some = joints[:: len(joints) // 5 + 1]
        if size := stature(some, self._layout):
            return size
        return float(np.nan_to_num(4 * finite_median(lengths(some - self._middle(some)).ravel()))) or 1.0

    def _facing(self, joints: Array) -> Array:
        """Axes that follow the person's turns with a lag, so that a quick turn of the hips still shows."""
        if _is_picture(joints):
            return np.eye(3)
        totals = np.cumsum(np.nansum(joints[:, self._lefts] - joints[:, self._rights], axis=1), axis=0)
        totals[_HEADING_SAMPLES:] -= totals[:-_HEADING_SAMPLES].copy()
        return level_axes(totals)


def _joints(samples: Array) -> Array:
    return samples.reshape(len(samples), -1, 3)


def _is_picture(joints: Array) -> bool:
    return not (np.abs(joints[..., 2]) > 0).any()


def _softened(vectors: Array) -> Array:
    """The square root of the speed, so that one fast joint does not drown the rest; less than that for jitter."""
    speeds = lengths(vectors)[..., None]
    damped = speeds + _JITTER_SPEED
    return vectors * (speeds / (damped * np.sqrt(damped)))
