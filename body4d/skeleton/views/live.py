"""Views of a skeleton that never look ahead, for the online detector."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from body4d.learning.online.views import RATE, LiveViews, change
from body4d.skeleton.body import Body, level_axes
from body4d.skeleton.cleaning import filter_by_confidence
from body4d.skeleton.matching import source_kind
from body4d.skeleton.views.motion import sideless
from body4d.skeleton.views.pose_augmentation import another_pose
from body4d.temporal.signals import root_velocity
from sensors.anatomy.joints import both_sides
from sensors.anatomy.layouts import Layout
from sensors.anatomy.proportions import segments_of
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, lengths
from sensors.core.errors import InputError
from sensors.motion.angles.segments import in_3d

_JITTER_IN_HEIGHTS = 0.006
_softened = partial(root_velocity, jitter=0.06)
_LATELY_SAMPLES = 12
_TILT_RADIANS = 0.06
# A pose is another when an arm's bone has turned by about 50 degrees.
_OTHER_POSES, _OTHER_POSE = 4, 0.35
# The most that a body can move between frames, in its own radius: a fixed allowance, and one for each second.
_LEAP, _LEAP_A_SECOND = 0.2, 10.0


class LiveSkeletonViews(LiveViews):
    """A snapshot is the joints in the room. Features are in body heights, along the axes that the person lately faced.

    Args:
        layout: the model's joints.
        match: puts a sequence in those joints, or says why it cannot.
        travel: whether movement through the room counts.
        dimensions: 2 for points in a picture, or 3.
    """

    pose_threshold = 0.85

    def __init__(self, layout: Layout, match: Callable[[Any], SkeletonSequence], travel: bool, dimensions: int) -> None:
        self._dimensions = dimensions
        self._layout, self._match, self._travel = layout, match, travel
        count = len(layout.joints)
        # In a body whose joint i lies on axis i, a point's coordinates say which joints it is the mean of.
        self._root = np.flatnonzero(Body(np.eye(count)[None], layout).root)
        self._model = Body(np.zeros((1, count, 3)), layout)
        self._bones = np.array(layout.bones or [(self._root[0], joint) for joint in range(count)]).T
        self._has_limbs = bool(len(segments_of(layout)[0]))
        self.kind = source_kind(layout)
        trunk = [both_sides(part) for part in ("hip", "shoulder") if all(j in layout for j in both_sides(part))]
        sides: Array = np.array([layout.indices(pair) for pair in trunk]).T if trunk else np.array(self._model.pairs)
        self._lefts, self._rights = sides[0], sides[1]

    def snapshots(self, sequence: Any) -> Array:
        positions = in_3d(filter_by_confidence(self._match(sequence)).positions)
        return positions.reshape(len(positions), -1)

    def recording(self, samples: Array) -> SkeletonSequence:
        joints = _joints(samples)[..., : self._dimensions]
        return SkeletonSequence(joints, self._layout, RATE, units="none", up="y", handed="right")

    def jitter(self, samples: Array) -> Array:
        return _JITTER_IN_HEIGHTS * self._sizes(_joints(samples))[:, None]

    def features(self, samples: Array) -> dict[str, Array]:
        joints = _joints(samples)
        offsets, axes = joints - self._middle(joints), self._facing(joints)
        sizes = self._sizes(joints)[:, None, None]
        pose, own = offsets @ axes / sizes, change(offsets) / sizes
        velocity = _softened(change(joints) / sizes if self._travel else own) @ axes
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

    def other_poses(self, sample: Array, taught: Array, rng: np.random.Generator) -> Array:
        made = np.array([another_pose(sample.reshape(-1, 3), self._layout, rng).ravel() for _ in range(_OTHER_POSES)])
        apart = lengths(np.array([_joints(self.poses(one[None]) - taught) for one in made]))
        return made[np.fmin.reduce(np.fmax.reduce(apart, axis=2), axis=1) > _OTHER_POSE]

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

    def _sizes(self, joints: Array) -> Array:
        """The person's height at each sample: by their limbs, or else by how far the joints spread."""
        starts, ends, shares = segments_of(self._layout)
        sizes = _height(lengths(joints[:, starts] - joints[:, ends]), shares)
        if not sizes.all():
            sizes = np.where(sizes, sizes, _height(lengths(joints - self._middle(joints)), 0.25))
        return np.where(sizes, sizes, 1)

    def _facing(self, joints: Array) -> Array:
        """Axes that follow the person's turns with a lag, so that a quick turn of the hips still shows."""
        if _is_picture(joints):
            return np.eye(3)
        return level_axes(_lately(np.nansum(joints[:, self._lefts] - joints[:, self._rights], axis=1)))


def _lately(values: Array) -> Array:
    """The sum of each row and those just before it."""
    totals = np.cumsum(values, axis=0)
    totals[_LATELY_SAMPLES:] -= totals[:-_LATELY_SAMPLES].copy()
    return totals


def _height(parts: Array, shares: Array | float) -> Array:
    """From the lengths of parts that were lately seen, which are such shares of the height; 0 where none was."""
    seen = parts > 0
    return _lately(np.where(seen, parts, 0).sum(axis=1)) / np.maximum(_lately((seen * shares).sum(axis=1)), 1e-3)


def _joints(samples: Array) -> Array:
    return samples.reshape(len(samples), -1, 3)


def _is_picture(joints: Array) -> bool:
    return not (np.abs(joints[..., 2]) > 0).any()
