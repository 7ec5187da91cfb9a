"""Stretches of a recording that may be repetitions, and which of them count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from body4d.rehab.humps import Hump
from body4d.rehab.motion import Motion
from body4d.rehab.seat import support
from sensors.arrays import Array

_LEAST_RETURN = 0.55
_FULL, _NEXT, _FIDGET = 0.6, 0.65, 0.28


@dataclass(frozen=True)
class Attempt:
    """A stretch of a recording that may be a repetition.

    Attributes:
        motion: the whole recording, mirrored if that puts the work on the references' side.
        progress: for its frames, 0 at the references' rest and 1 at their turning point.
        rest, swing: (segments, 3) the pose that it starts from, and the change from there to its turning point.
        likeness: the cosine between its swing and the references', over the limbs that do the work.
        cost: how unlikely its rest and swing are, for choosing between sides and between exercises.
        oddness: 0 unless the working knees or elbows bend quite otherwise, or most of the movement is elsewhere.
    """

    motion: Motion
    hump: Hump
    mirrored: bool
    progress: Array
    rest: Array
    swing: Array
    likeness: float
    cost: float
    oddness: float

    @property
    def finished(self) -> bool:
        return min(self.hump.rise, self.hump.fall) >= _LEAST_RETURN * self.hump.height

    @cached_property
    def support(self) -> str | None:
        return support(self.motion.whole_pose[self.hump.frames])


def least_full(heights: Sequence[float]) -> float:
    """The height from which a repetition is more than a half one, for a person whose attempts have `heights`.

    A half one falls well short of all the rest. Someone whose range varies or fades leaves no such gap.
    """
    ordered = sorted(heights)
    usual = ordered[math.ceil(0.7 * (len(heights) - 1))]
    least = _FULL * max(min(usual, 1.15), min(ordered[-1], 0.9))
    for higher, lower in pairwise(reversed(ordered)):
        if lower < min(least, _NEXT * higher):
            return higher
    return ordered[0]


def least_partial(heights: Sequence[float]) -> float:
    """The height below which a movement of that person is mere fidgeting."""
    return _FIDGET * min(max(heights, default=0), 1)


def full_ones(attempts: Sequence[Attempt]) -> list[Attempt]:
    least = least_full([attempt.hump.height for attempt in attempts] or [1])
    return [attempt for attempt in attempts if attempt.hump.height >= least]


def without_overlaps(attempts: Sequence[Attempt], costs: Sequence[float]) -> list[int]:
    """The places, in order of time, of the attempts that no cheaper one overlaps."""
    taken, kept = np.zeros(len(attempts[0].motion) if attempts else 0, dtype=bool), []
    for place in np.argsort(costs, kind="stable").tolist():
        hump = attempts[place].hump
        if not taken[hump.peak] and taken[hump.frames].mean() < 0.5:
            taken[hump.frames] = True
            kept.append(place)
    return sorted(kept, key=lambda place: attempts[place].hump.peak)
