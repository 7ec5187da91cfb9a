"""A movement with the place, facing and size of the person factored out."""

from functools import cached_property
from typing import Self

import numpy as np

from body4d.skeleton.cleaning import LONGEST_FILLED_GAP, filter_by_confidence
from body4d.temporal.signals import bridge, derivative, resample, smooth
from sensors.anatomy import leftward, middle, stature
from sensors.arrays import Array, finite_median, lengths, unit
from sensors.errors import InputError
from sensors.joints import opposite
from sensors.layouts import Layout
from sensors.skeleton import SkeletonSequence

RATE = 30
_SMOOTHING_SECONDS = 0.05
_HEADING_SMOOTHING_SECONDS = 0.1


class Body:
    """(frames, joints, 3) positions at `RATE` frames a second, in body heights, with what views share cached.

    Only the turn about the vertical is ever removed, so lying down and falling stay what they are.
    A joint that was never seen is NaN throughout. A picture's points have z = 0 and are not turned.
    """

    def __init__(self, positions: Array, layout: Layout) -> None:
        self.positions = positions
        self.layout = layout

    @classmethod
    def of(cls, sequence: SkeletonSequence, travel: bool = True) -> Self:
        """Clean, resample and scale a sequence. Without `travel` the hips are pinned to the origin."""
        trusted = filter_by_confidence(sequence)
        positions, times, seen = trusted.positions, trusted.times, trusted.seen
        if seen.any(axis=0).mean() < 0.5:
            lost = np.array(sequence.joints)[~seen.any(axis=0)]
            raise InputError(f"most joints were never tracked ({', '.join(lost)}); record with the body in view")
        positions, times = positions[seen.any(axis=1)], times[seen.any(axis=1)]
        # Nothing is known of what happened in a long absence, so it is cut short and not invented.
        times = np.cumsum(np.minimum(np.diff(times, prepend=times[0]), LONGEST_FILLED_GAP))
        positions = smooth(resample(bridge(positions, times), times, RATE), _SMOOTHING_SECONDS * RATE)
        if sequence.dimensions == 2:
            positions = np.dstack([positions, positions[..., :1] * 0])
        body = cls(positions, sequence.layout)
        size = stature(positions, sequence.layout) or 4 * np.nanmean(lengths(positions - body.root)) or 1.0
        return cls((positions if travel else positions - body.root) / size, sequence.layout)

    @cached_property
    def root(self) -> Array:
        """(frames, 1, 3): the middle of the hips, or the best stand-in for it."""
        path = middle(self.positions, self.layout, "hip", "pelvis", "spine", "shoulder", "neck")
        return (np.nanmean(self.positions, axis=1) if path is None else path)[:, None]

    @cached_property
    def offsets(self) -> Array:
        """Positions from the root, in the room's axes."""
        return self.positions - self.root

    @cached_property
    def left(self) -> Array:
        """(frames, 3) level vectors towards the person's left; shorter where that is less certain."""
        left = leftward(self.positions, self.layout, "hip", "shoulder")
        if left is None:
            left = leftward(
                self.positions, self.layout, *(joint[5:] for joint in self.layout.joints if joint.startswith("left_"))
            )
        if left is None or np.nanmax(np.abs(self.offsets[..., 2])) == 0:
            return np.tile([1.0, 0, 0], (len(self.positions), 1))
        top = middle(self.positions, self.layout, "shoulder", "neck", "head")
        if top is not None:
            # For someone on their side, left points up or down, and the trunk has to give the direction.
            trunk = unit(top - self.root[:, 0])
            left = left + (trunk[:, ::-1] * [1, 0, -1]) * np.abs(left[:, 1:2]) * unit(left)[:, 1:2] ** 2
        return smooth(left * [1, 0, 1], _HEADING_SMOOTHING_SECONDS * RATE)

    @cached_property
    def facing(self) -> Array:
        """(frames, 3, 3): `vectors @ facing` has x to the person's left, y up and z ahead of them."""
        return _level_axes(self.left)

    @cached_property
    def mean_facing(self) -> Array:
        """(3, 3): the same for the clip as a whole, which leaves turning visible."""
        return _level_axes(self.left.mean(axis=0, keepdims=True))[0]

    @cached_property
    def pose(self) -> Array:
        """Positions from the root, facing ahead in every frame."""
        return self.offsets @ self.facing

    @cached_property
    def velocity(self) -> Array:
        """Body heights a second through the room, along the person's own axes."""
        return derivative(self.positions, RATE) @ self.facing

    @cached_property
    def bones(self) -> Array:
        """(frames, bones, 3) vectors of the pose. Joints with no known bones hang from the root."""
        ends = np.array(self.layout.bones, dtype=np.intp).reshape(-1, 2)
        loose = [joint for joint in range(len(self.layout.joints)) if joint not in ends]
        return np.concatenate([self.pose[:, ends[:, 1]] - self.pose[:, ends[:, 0]], self.pose[:, loose]], axis=1)

    @cached_property
    def bone_lengths(self) -> Array:
        return finite_median(lengths(self.bones))

    @cached_property
    def pairs(self) -> tuple[list[int], list[int]]:
        """The left joints and their right partners. A joint with no partner is paired with itself."""
        joints = self.layout.joints
        partners = {joint: opposite(joint) if opposite(joint) in joints else joint for joint in joints}
        firsts = [joint for joint in joints if joint <= partners[joint]]
        return self.layout.indices(firsts), self.layout.indices(partners[joint] for joint in firsts)


def _level_axes(left: Array) -> Array:
    angle = np.arctan2(left[:, 2], left[:, 0])
    axes = np.zeros((len(left), 3, 3))
    axes[:, 0, 0] = axes[:, 2, 2] = np.cos(angle)
    axes[:, 2, 0], axes[:, 0, 2], axes[:, 1, 1] = np.sin(angle), -np.sin(angle), 1
    return axes
