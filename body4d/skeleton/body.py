"""A movement with the place, facing and size of the person factored out."""

from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from body4d.skeleton.cleaning import LONGEST_FILLED_GAP, filter_by_confidence, repair_swaps
from body4d.skeleton.levelling import levelling_rotation
from body4d.temporal.signals import active_span, derivative, interpolate_gaps, resample, smooth, without_absences
from sensors.anatomy.joints import opposite
from sensors.anatomy.layouts import Layout
from sensors.anatomy.proportions import leftward, middle, stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median, lengths, unit
from sensors.core.errors import InputError
from sensors.motion.angles.segments import in_3d

RATE = 30
_SMOOTHING_SECONDS = 0.05
_HEADING_SMOOTHING_SECONDS = 0.1
# In body heights.
_LEAST_MOVEMENT = 0.025


class Body:
    """(frames, joints, 3) positions at `RATE` frames a second, in body heights, with what views share cached.

    Only the turn about the vertical is ever removed, so lying down and falling stay what they are.
    A joint that was never seen is NaN throughout. A picture's points have z = 0 and are not turned.
    """

    def __init__(self, positions: Array, layout: Layout) -> None:
        self.positions = positions
        self.layout = layout
        self.partner: Body | None = None

    @classmethod
    def of(cls, sequence: SkeletonSequence, travel: bool = True) -> Self:
        """Clean, resample and scale a sequence. Without `travel` the hips are pinned to the origin."""
        body = cls(_evenly_timed(_trusted(sequence), sequence.times), sequence.layout)
        return cls((body.positions if travel else body.offsets) / body.size, sequence.layout)

    @classmethod
    def of_pair(cls, one: SkeletonSequence, other: SkeletonSequence) -> Self:
        """Whichever of two people moves more, with the other as `partner`, on one clock and at one scale."""
        times = np.union1d(one.times, other.times)
        both = np.full((len(times), 2, *one.positions.shape[1:]), np.nan)
        for place, sequence in enumerate((one, other)):
            both[np.searchsorted(times, sequence.times), place] = _trusted(sequence)
        people = _evenly_timed(both, times).swapaxes(0, 1)
        size = np.mean([cls(positions, one.layout).size for positions in people])
        passive, active = sorted((cls(positions / size, one.layout) for positions in people), key=_activity)
        active.partner, passive.partner = passive, active
        return active

    def normalised(self) -> "Body":
        """Without idle ends, and as a level camera would have seen it. A partner is cut and turned alike."""
        people = [self, self.partner] if self.partner else [self]
        span = active_span(np.hstack([person.positions for person in people]), RATE, _LEAST_MOVEMENT)
        rotation = levelling_rotation(self.positions[span], self.layout)
        bodies = [Body(person.positions[span] @ rotation, self.layout) for person in people]
        if self.partner:
            bodies[0].partner, bodies[1].partner = bodies[::-1]
        return bodies[0]

    @cached_property
    def usual(self) -> "Body":
        """One frame of the typical pose. `SkeletonViews` sets it to that of the training clips."""
        return Body(np.nan_to_num(self.pose.mean(axis=0, keepdims=True)), self.layout)

    @cached_property
    def size(self) -> float:
        return stature(self.positions, self.layout) or 4 * float(np.nanmean(lengths(self.offsets))) or 1.0

    @cached_property
    def root(self) -> Array:
        """(frames, 1, 3): the middle of the hips, or the best stand-in for it. A lone point moves about its mean."""
        if len(self.layout.joints) == 1:
            return np.broadcast_to(self.positions.mean(axis=0), self.positions.shape)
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
        if left is None or not (np.abs(self.offsets[..., 2]) > 0).any():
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
        return level_axes(self.left)

    @cached_property
    def mean_facing(self) -> Array:
        """(3, 3): the same for the clip as a whole, which leaves turning visible."""
        return level_axes(self.left.mean(axis=0, keepdims=True))[0]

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
        return self.pose.take(self.bone_tips, axis=1) - self.bone_starts

    @property
    def bone_tips(self) -> Array:
        """The joint at which each bone ends."""
        return _bone_ends(self.layout)[:, 1]

    @cached_property
    def bone_starts(self) -> Array:
        starts = _bone_ends(self.layout)[:, 0]
        points = self.pose.take(starts, axis=1)
        points[:, starts < 0] = 0
        return points

    @cached_property
    def adjoining_bones(self) -> tuple[Array, ...]:
        """Two lists of indices into `bones`: the pairs that share a joint."""
        ends = _bone_ends(self.layout)
        return np.nonzero(np.triu((ends[:, None, :, None] == ends[:, None]).any(axis=(2, 3)), 1))

    @cached_property
    def bone_lengths(self) -> Array:
        return finite_median(lengths(self.bones))

    @cached_property
    def pairs(self) -> tuple[list[int], list[int]]:
        """The left joints and their right partners. A joint with no partner is paired with itself."""
        return _mirror_pairs(self.layout)


def _trusted(sequence: SkeletonSequence) -> Array:
    trusted = repair_swaps(filter_by_confidence(sequence))
    if (ever := trusted.seen.any(axis=0)).mean() < 0.5:
        lost = np.array(sequence.joints)[~ever]
        raise InputError(f"most joints were never tracked ({', '.join(lost)}); record with the body in view")
    return trusted.positions


def _evenly_timed(positions: Array, times: Array) -> Array:
    present = np.isfinite(positions).reshape(len(times), -1).any(axis=1)
    positions, times = positions[present], times[present]
    # Nothing is known of what happened in a long absence, so it is cut short and not invented.
    times = without_absences(times, LONGEST_FILLED_GAP)
    return in_3d(smooth(resample(interpolate_gaps(positions, times), times, RATE), _SMOOTHING_SECONDS * RATE))


def _activity(body: Body) -> float:
    return float(np.nansum(body.positions.var(axis=0)))


@lru_cache(maxsize=64)
def _bone_ends(layout: Layout) -> Array:
    """(bones, 2) joint indices, with -1 for the root."""
    linked = {joint for bone in layout.bones for joint in bone}
    return np.array([*layout.bones, *((-1, joint) for joint in range(len(layout.joints)) if joint not in linked)])


@lru_cache(maxsize=64)
def _mirror_pairs(layout: Layout) -> tuple[list[int], list[int]]:
    partners = {joint: opposite(joint) if opposite(joint) in layout.joints else joint for joint in layout.joints}
    firsts = [joint for joint in layout.joints if joint <= partners[joint]]
    return layout.indices(firsts), layout.indices(partners[joint] for joint in firsts)


def level_axes(left: Array) -> Array:
    angle = np.arctan2(left[:, 2], left[:, 0])
    axes = np.zeros((len(left), 3, 3))
    axes[:, 0, 0] = axes[:, 2, 2] = np.cos(angle)
    axes[:, 2, 0], axes[:, 0, 2], axes[:, 1, 1] = np.sin(angle), -np.sin(angle), 1
    return axes
