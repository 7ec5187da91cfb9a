"""Candidate repetitions, and which of them count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from body4d.rehab.kinematics import SEGMENTS, THIGHS, Motion, thigh_slope
from body4d.rehab.repetitions.cycles import Peak
from sensors.core.arrays import Array

# Shares of a height: of the usual one for a full repetition, of the next one up, and of the largest for a partial one.
_FULL, _NEXT, _PARTIAL = 0.6, 0.65, 0.28
SITS, CROUCHES = "sits down", "stays on their feet"
_TRUNK = SEGMENTS.index("trunk")
# Shares of the stature: a thigh or a shank, and from the hips up to the centre of the upper body's weight.
_LEG_SEGMENT, _UPPER_BODY = 0.245, 0.17
_BEHIND_THE_FEET, _OVER_THE_FEET = 0.09, 0.07
# Degrees of the thighs from the vertical, and of the trunk's lean.
_LOW, _LOWER_THAN_A_CHAIR = 50, 95
_LEAN_TO_RISE, _STRAIGHTENING = 10, 4


@dataclass(frozen=True)
class Candidate:
    """A stretch of a recording that may be a repetition.

    Attributes:
        motion: the whole recording, mirrored if that puts the work on the references' side.
        progress: for its frames, 0 at the references' rest and 1 at their turning point.
        rest, swing: (segments, 3) the pose that it starts from, and the change from there to its turning point.
        arc: (segments, 3) the references' swing, made as short or as long as this one.
        similarity: the cosine between its swing and the references', over the limbs that do the work.
        cost: how unlikely its rest and swing are, for choosing between sides and between exercises.
    """

    motion: Motion
    peak: Peak
    mirrored: bool
    progress: Array
    rest: Array
    swing: Array
    arc: Array
    similarity: float
    cost: float

    @property
    def finished(self) -> bool:
        return self.peak.finished

    @property
    def height(self) -> float:
        return self.peak.height

    @cached_property
    def support(self) -> str | None:
        return support(self.motion.whole_pose[self.peak.frames])


def least_full(heights: Sequence[float], usual: float = 0.5) -> float:
    """The height from which a repetition is more than a half one, for a person whose candidates have `heights`.

    A half one falls well short of the quantile `usual`, and of all the rest. Someone whose range varies or fades leaves
    no such gap.
    """
    ordered = sorted(heights)
    least = _FULL * min(ordered[math.ceil(usual * (len(heights) - 1))], 1.15)
    for higher, lower in pairwise(reversed(ordered)):
        if lower < min(least, _NEXT * higher):
            return higher
    return ordered[0]


def least_partial(heights: Sequence[float]) -> float:
    """The height below which a movement of that person is mere fidgeting."""
    return _PARTIAL * min(max(heights, default=0), 1)


def full_ones(candidates: Sequence[Candidate]) -> list[Candidate]:
    """For learning from, so the standard is set by the largest of them."""
    least = least_full([candidate.height for candidate in candidates] or [1], usual=0.85)
    return [candidate for candidate in candidates if candidate.height >= least]


def without_overlaps(candidates: Sequence[Candidate], costs: Sequence[Any]) -> list[int]:
    """The places, in order of time, of the candidates that no cheaper one overlaps."""
    taken, kept = np.zeros(len(candidates[0].motion) if candidates else 0, dtype=bool), []
    for place in sorted(range(len(costs)), key=costs.__getitem__):
        peak = candidates[place].peak
        if not taken[peak.apex] and 2 * np.count_nonzero(taken[peak.frames]) <= peak.end - peak.start:
            taken[peak.frames] = True
            kept.append(place)
    return sorted(kept, key=lambda place: candidates[place].peak.apex)


def weight_behind_feet(pose: Array) -> Array:
    """(frames,) shares of the stature. Only someone who sits can keep their weight well behind their feet."""
    ahead = pose[..., 2]
    return _LEG_SEGMENT * (ahead[:, THIGHS] + ahead[:, THIGHS + 1]).min(axis=1) - _UPPER_BODY * ahead[:, _TRUNK]


def starts_seated(pose: Array) -> bool:
    return bool(thigh_slope(pose[:1])[0] > _LOW and weight_behind_feet(pose[:1])[0] > _BEHIND_THE_FEET)


def support(pose: Array) -> str | None:
    """`SITS` or `CROUCHES`, for the (frames, segments, 3) of one repetition; None where it shows neither."""
    slope = thigh_slope(pose)
    if (
        not slope.min() < _LOW < slope.max()
        or np.isnan(pose[0, [_TRUNK, *(THIGHS + 1)]]).any()
        or np.isnan(pose[:, THIGHS]).any()
    ):
        return None
    ahead, low, behind = pose[..., 2], np.flatnonzero(slope > 0.8 * slope.max()), weight_behind_feet(pose)
    lean, frame = np.degrees(np.arcsin(np.clip(ahead[:, _TRUNK], -1, 1))), low[behind[low].argmax()]
    # People lean to sit, straighten on the seat, and lean again to rise. Seated at an end, they show half of that.
    leaning = (max if max(slope[0], slope[-1]) > _LOW else min)(lean[: frame + 1].max(), lean[frame:].max())
    if behind[frame] > _BEHIND_THE_FEET and leaning > max(lean[frame] + _STRAIGHTENING, _LEAN_TO_RISE):
        return SITS
    return CROUCHES if slope.max() > _LOWER_THAN_A_CHAIR and behind[slope.argmax()] < _OVER_THE_FEET else None
