"""A walk cut into gait cycles of equal length."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from body4d.gait.events import events_of
from body4d.gait.walk import RATE, Walk
from body4d.temporal.clips import interpolate
from sensors.arrays import Array
from sensors.joints import SIDES
from sensors.skeleton import SkeletonSequence


@dataclass(frozen=True)
class Cycles:
    """Strides from a foot's strike to its next, in order of time.

    Attributes:
        sides: whose strike opens each cycle.
        starts, offs, ends: seconds of the strike, the toe-off and the next strike.
        poses: (cycles, points, joints, 3) positions from the middle of the hips, in the recording's units, with x to
            the left, y up and z in the direction of walking. The first and last points are the two strikes.
    """

    sides: Array
    starts: Array
    offs: Array
    ends: Array
    poses: Array

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def durations(self) -> Array:
        return self.ends - self.starts

    def of_side(self, side: str) -> Self:
        return type(self)(*(getattr(self, field.name)[self.sides == side] for field in fields(self)))

    def sample(self, values: Array, times: Array) -> Array:
        """(cycles, points, ...): values given at `times`, over each cycle."""
        return over_cycles(values, times, self.starts, self.ends, self.poses.shape[1])


def over_cycles(values: Array, times: Array, starts: Array, ends: Array, points: int) -> Array:
    moments = np.linspace(starts, ends, points, axis=1)
    places = np.interp(moments.ravel(), times, np.arange(len(times)))
    return interpolate(values, places).reshape(*moments.shape, *values.shape[1:])


def gait_cycles(sequence: SkeletonSequence, points: int = 32) -> Cycles:
    """Every whole stride of either foot, at `points` even steps; none if nobody walks."""
    walk = Walk(sequence)
    events, found = events_of(walk), []
    for side in SIDES:
        own = [event for event in events if event.side == side]
        for start, off, end in zip(own, own[1:], own[2:], strict=False):
            if (start.kind, off.kind, end.kind) == ("strike", "off", "strike") and end.time - start.time < 250 / RATE:
                found.append((start.time, off.time, end.time, SIDES.index(side)))
    starts, offs, ends, sides = np.array(sorted(found)).reshape(-1, 4).T
    poses = (walk.even(walk.sequence.positions) - walk.hips[:, None]) @ walk.axes
    return Cycles(
        np.array(SIDES)[sides.astype(int)], starts, offs, ends, over_cycles(poses, walk.times, starts, ends, points)
    )
