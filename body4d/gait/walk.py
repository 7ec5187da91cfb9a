"""The paths of the hips and feet on an even clock, and the direction of walking."""

from functools import cached_property
from itertools import permutations

import numpy as np

from body4d.skeleton.body import level_axes
from body4d.summaries import jitter
from body4d.temporal.clips import interpolate
from body4d.temporal.signals import derivative, interpolate_gaps, resample, smooth, without_absences
from sensors.anatomy.joints import SIDES, both_sides
from sensors.anatomy.proportions import leftward, middle, stature
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_mean, finite_median, lengths, unit
from sensors.core.errors import InputError, MissingJointsError
from sensors.motion.angles.segments import in_3d

RATE = 100
GRAVITY = 9.81
UP = np.array([0.0, 1, 0])
LEVEL = 1 - UP
_LONGEST_BRIDGED_GAP = 0.25
_LONGEST_ABSENCE = 0.5
_SWING_SMOOTHING = 0.04
_HEADING_SMOOTHING = 0.35
_KNEE_VOTE = 4
# Statures of uncertainty from which a fitted foot is a guess.
_GUESSED_FOOT = 0.1


class Walk:
    """A recording at `RATE` frames a second. Points in a picture get z = 0.

    Attributes:
        sequence: the recording.
        times: the recording's own clock at each frame. A long absence takes few frames.
        interval: the usual seconds between recorded frames.
        tracked: whether the hips and feet were in view.
        hips: (frames, 3), the middle of the pelvis.
        parts: which of `heel`, `ankle` and `foot` (the forefoot) both feet have.
        feet: (frames, sides, parts, 3).
        offsets: (frames, sides, 3), from the hips to the middle of each foot.
        leg: the distance from the hips to a foot on the ground, which is the scale of all thresholds.
    """

    def __init__(self, sequence: SkeletonSequence) -> None:
        self.sequence, self.parts = sequence, foot_parts(sequence)
        hips = middle(self.sequence.positions, sequence.layout, "hip", "pelvis", "spine")
        if hips is None:
            raise MissingJointsError(both_sides("hip"), "gait analysis")
        joints = sequence.layout.indices(both_sides(*self.parts))
        feet = sequence.positions[:, joints]
        self._recorded_feet = feet = feet.reshape(len(feet), 2, len(self.parts), -1)
        self._clock = without_absences(sequence.times, _LONGEST_ABSENCE)
        self.interval = 1 / (sequence.rate or RATE)
        self.hips, self.feet = self.even(hips), self.even(_carried(feet, self._clock))
        self.times = np.interp(np.arange(len(self.hips)) / RATE, self._clock, sequence.times)
        in_view = np.all(np.isfinite(feet[..., 0]).any(axis=2), axis=1) & np.isfinite(hips[:, 0])
        if sequence.uncertainty is not None and sequence.metric:
            surest = np.fmin.reduce(sequence.uncertainty[:, joints].reshape(len(feet), 2, -1), axis=2)
            in_view &= (surest < _GUESSED_FOOT * (stature(sequence.positions, sequence.layout) or 1.7)).all(axis=1)
        self.tracked = _near(self.times, sequence.times[in_view])
        self.offsets = np.einsum("fspa->fsa", self.feet) / len(self.parts) - self.hips[:, None]
        reach = np.maximum(*lengths(self.offsets).T)
        self.leg = float(finite_median(reach[self.tracked] if self.tracked.any() else reach)) or 1.0

    def even(self, points: Array) -> Array:
        """Points of the recording's frames, with gaps bridged, on this walk's frames and in three dimensions."""
        points = resample(interpolate_gaps(points, self._clock), self._clock, RATE)
        return in_3d(points)

    def time_at(self, frame: float) -> float:
        """Seconds on the recording's clock at a fractional frame."""
        return float(interpolate(self.times, np.array([frame]))[0])

    def head_on(self, start: float, end: float) -> float:
        """The squared cosine between the walk and the line of sight of its one camera, or 0 with no such camera."""
        if (viewpoints := self.sequence.viewpoints) is None:
            return 0.0
        first, last = np.searchsorted(self.sequence.times, [self.time_at(start), self.time_at(end)])
        middle = round((start + end) / 2)
        sight = unit(self.hips[middle] - finite_mean(viewpoints[first : last + 1, 3:]))
        return float(np.nan_to_num(sight @ self.forward[middle], nan=1)) ** 2

    @cached_property
    def jitter(self) -> float:
        """The noise of a foot's position, in legs, as a density: its variance times the seconds between frames."""
        return ((jitter(self._recorded_feet) or 0) / self.leg) ** 2 * self.interval

    @cached_property
    def gap(self) -> Array:
        """(frames, 3): from the right foot to the left, which no movement of the camera or the floor changes."""
        return smooth(self.offsets[:, 0] - self.offsets[:, 1], _SWING_SMOOTHING * RATE)

    @cached_property
    def forward(self) -> Array:
        """(frames, 3) level unit vectors in the direction of walking.

        The feet pass each other along the line of walking, also on a treadmill and when the hips are pinned or
        wrongly turned. Which way along that line is told by travel, by the higher foot being the one that gains, and
        by the way the knees bend.
        """
        passing = derivative(self.gap, RATE) * LEVEL
        along, across = passing[:, 0], passing[:, 2]
        lift = np.tanh((self.gap[:, 1:2] - finite_median(self.gap[:, 1])) / (0.1 * self.leg))
        votes = derivative(self.hips, RATE) + passing * lift + _KNEE_VOTE * self._bend
        nearby = self._nearby(np.column_stack([2 * along * across, along**2 - across**2, votes]))
        angle = np.arctan2(nearby[:, 0], nearby[:, 1]) / 2
        return _towards(np.column_stack([np.cos(angle), 0 * angle, np.sin(angle)]), nearby[:, 2:])

    @cached_property
    def facing(self) -> Array:
        """`forward`, reversed where the person walks backwards."""
        return _towards(self.forward, self._nearby(self._bend))

    @cached_property
    def handedness(self) -> float:
        """1, or -1 where left and right are mirrored, as on the left-handed axes of Unity and Unreal."""
        across = leftward(self.sequence.positions, self.sequence.layout, "hip", "knee")
        across = self.gap if across is None else self.even(across)
        return -1.0 if np.sum((across * np.cross(UP, self.facing))[self.tracked]) < 0 else 1.0

    @cached_property
    def _bend(self) -> Array:
        """(frames, 3): how far the knees stand out from straight legs."""
        if (knees := middle(self.sequence.positions, self.sequence.layout, "knee")) is None:
            return np.zeros_like(self.hips)
        return self.even(knees) - self.hips / 2 - (self.feet[:, 0, 0] + self.feet[:, 1, 0]) / 4

    def _nearby(self, values: Array) -> Array:
        """A weighted sum over about a stride of the tracked frames."""
        padded = np.zeros((len(values) + 2, values.shape[1]))
        padded[1:-1] = values * self.tracked[:, None]
        return smooth(padded, _HEADING_SMOOTHING * RATE)[1:-1]

    @cached_property
    def poses(self) -> Array:
        """(frames, joints, 3): all joints from the hips, with x to the left, y up and z in the direction of walking."""
        axes = level_axes(self.forward[:, ::-1] * [1, 0, -1])
        return (self.even(self.sequence.positions) - self.hips[:, None]) @ axes


def _towards(lines: Array, hints: Array) -> Array:
    return lines * np.where(np.vecdot(lines, hints) < 0, -1, 1)[:, None]


def foot_parts(sequence: SkeletonSequence) -> tuple[str, ...]:
    """Which of `heel`, `ankle` and `foot` both feet have. A recording with none is an error."""
    if not isinstance(sequence, SkeletonSequence):
        raise InputError("gait analysis takes a skeleton; give a video, markers or a tracker's joints")
    shares = dict(zip(sequence.joints, sequence.seen.mean(axis=0).tolist(), strict=True))
    seen = {part: min(shares.get(f"{side}_{part}", 0) for side in SIDES) for part in ("heel", "ankle", "foot")}
    if not any(seen.values()):
        lacking = [joint for joint in both_sides("hip", "knee", "ankle", "foot") if not shares.get(joint)]
        raise MissingJointsError(lacking, "gait analysis")
    return tuple(part for part, share in seen.items() if share >= 0.8 * max(seen.values()))


def _carried(feet: Array, times: Array) -> Array:
    """The feet, with each hidden part moving along with a part that stayed in view."""
    feet = feet.copy()
    for hidden, shown in permutations(range(feet.shape[2]), 2):
        if (lost := np.isnan(feet[:, :, hidden])).any():
            carried = feet[:, :, shown] + interpolate_gaps(feet[:, :, hidden] - feet[:, :, shown], times)
            feet[:, :, hidden][lost] = carried[lost]
    return feet


def _near(times: Array, sightings: Array) -> Array:
    """Whether each time lies between two sightings that are close together."""
    padded = np.concatenate([[-np.inf], sightings, [np.inf]])
    after = padded[np.searchsorted(padded, times - 1e-6)]
    before = padded[np.searchsorted(padded, times + 1e-6) - 1]
    return after - before <= _LONGEST_BRIDGED_GAP
