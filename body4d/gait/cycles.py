"""A walk cut into gait cycles of equal length, for recognisers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from body4d.gait.events.steps import find_steps
from body4d.gait.events.swings import LONGEST_STEP
from body4d.gait.strides import StrideInterval, find_stride_intervals
from body4d.gait.walk import RATE, Walk, foot_parts
from body4d.skeleton.cleaning import fill_gaps, filter_by_confidence, repair_swaps
from body4d.temporal.clips import interpolate
from sensors.anatomy.joints import SIDES, both_sides
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, lengths

_CLOSED = 0.35


@dataclass(frozen=True)
class Cycles:
    """Strides from a foot's strike to its next, in order of time.

    Attributes:
        sides: whose strike opens each cycle.
        starts, offs, ends: seconds of the strike, the toe-off and the next strike.
        poses: (cycles, points, joints, 3) positions from the middle of the hips, in the recording's units, with x to
            the left, y up and z in the direction of walking. The first and last points are the two strikes.
        loop: the start and length in seconds of a clip that was read as a loop, whose cycles run past its end.
    """

    sides: Array
    starts: Array
    offs: Array
    ends: Array
    poses: Array
    loop: tuple[float, float] | None = None

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def durations(self) -> Array:
        return self.ends - self.starts

    def of_side(self, side: str) -> Self:
        arrays = (self.sides, self.starts, self.offs, self.ends, self.poses)
        sides, starts, offs, ends, poses = (array[self.sides == side] for array in arrays)
        return type(self)(sides, starts, offs, ends, poses, self.loop)

    def sample(self, values: Array, times: Array) -> Array:
        """(cycles, points, ...): values given at `times`, over each cycle."""
        moments = np.linspace(self.starts, self.ends, self.poses.shape[1], axis=1)
        if self.loop:
            moments = self.loop[0] + (moments - self.loop[0]) % self.loop[1]
        return at_frames(values, np.interp(moments, times, np.arange(len(times))))


def gait_cycles(sequence: SkeletonSequence, points: int = 32) -> Cycles:
    """Cut a walk into gait cycles of equal length. Turns are included.

    A clip that is cut to one cycle, and so ends in the pose in which it began, is read as a loop.

    Args:
        sequence: a skeleton.
        points: how many even steps each cycle is resampled to.

    Returns:
        Every unbroken stride of either foot; none if nobody walks.
    """
    walk, strides, loop = whole_strides(sequence)
    frames = np.array([(stride.start, stride.off, stride.end) for stride in strides]).reshape(-1, 3)
    starts, offs, ends = at_frames(walk.times, frames).T
    poses = at_frames(walk.poses, np.linspace(frames[:, 0], frames[:, 2], points, axis=1))
    return Cycles(np.array(SIDES)[[stride.side for stride in strides]], starts, offs, ends, poses, loop)


def whole_strides(sequence: SkeletonSequence) -> tuple[Walk, list[StrideInterval], tuple[float, float] | None]:
    """The walk, its unbroken strides, and the start and length of the loop if it had to be read as one."""
    foot_parts(sequence)
    trusted = repair_swaps(filter_by_confidence(sequence))
    # The walk carries a hidden part of a foot along with the rest, which is better than a straight line.
    of_feet = np.isin(sequence.joints, both_sides(*foot_parts(trusted)))[:, None]
    walk = Walk(trusted.replace(positions=np.where(of_feet, trusted.positions, fill_gaps(trusted).positions)))
    steps = find_steps(walk)
    strides = [stride for stride in find_stride_intervals(walk, steps) if stride.whole]
    if strides or not _closes(walk):
        return walk, strides, None
    start, period = float(sequence.times[0]), sequence.duration + walk.interval
    times = (sequence.times + period * np.arange(-1, 4)[:, None]).ravel()
    repeated = np.tile(walk.sequence.positions, (5, 1, 1))
    walk = Walk(sequence.replace(positions=repeated, times=times, confidence=None))
    firsts: dict[int, StrideInterval] = {}
    for stride in find_stride_intervals(walk, find_steps(walk)):
        if walk.time_at(stride.start) >= start and abs((stride.end - stride.start) / RATE - period) < 0.1 * period:
            firsts.setdefault(stride.side, stride)
    return walk, list(firsts.values()), (start, period)


def at_frames(values: Array, frames: Array) -> Array:
    """Values at fractional frames that come in an array of any shape."""
    return interpolate(values, frames.ravel()).reshape(*frames.shape, *values.shape[1:])


def _closes(walk: Walk) -> bool:
    if not 0 < walk.sequence.duration < 2 * LONGEST_STEP:
        return False
    travel, mismatch = lengths(walk.hips[-1] - walk.hips[0]), lengths(walk.gap[-1] - walk.gap[0])
    return bool(max(travel, mismatch) < _CLOSED * lengths(np.ptp(walk.gap, axis=0)))
