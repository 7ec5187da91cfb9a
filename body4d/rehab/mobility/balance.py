"""Standing balance: how long the feet keep a stance, and how much the trunk sways over them."""

import numpy as np

from body4d.rehab.kinematics import SEGMENT_WEIGHTS, Motion, thigh_slope
from body4d.rehab.mobility.trials import Stance
from body4d.rehab.smoothing import RATE
from body4d.temporal.signals import interpolate_gaps, runs, smooth
from sensors.anatomy.joints import both_sides
from sensors.anatomy.proportions import stature
from sensors.core.arrays import Array, finite_mean, finite_median, lengths, or_zero, unit
from sensors.core.errors import InputError
from sensors.motion.angles.segments import Segments, cross

# Shares of the stature: a step, a lifted foot, ankles that are apart, and the length of a foot.
_STEP, _LIFTED, _APART, _FOOT = 0.04, 0.045, 0.1, 0.15
_SHORTEST, _SHORTEST_UNASKED = 2.0, 5.0
_UPRIGHT_THIGH = 30
# Radians that a limb may range over in a stance that nobody has called a balance test.
_MOST_MOVEMENT = 0.5
_SWAY_SECONDS = 0.15
_UP = np.array([0.0, 1.0, 0.0])


def stances(motion: Motion, asked: bool) -> list[Stance]:
    """Each stance that is held; `InputError` says why there is none. Unless `asked`, only long and still ones count."""
    body, layout = Segments(motion.positions, motion.sequence.layout), motion.sequence.layout
    size = stature(motion.positions, layout)
    if motion.view != "3D" or not size or body.point("ankle") is None or body.spine is None or body.pelvis is None:
        raise InputError("the test needs the trunk and both ankles, in 3D")
    left, right = (motion.positions[:, place] for place in layout.indices(both_sides("ankle")))
    feet = smooth(interpolate_gaps(left - right, motion.times), 0.1 * RATE) / size
    found = []
    for first, after in runs((thigh_slope(motion.pose) < _UPRIGHT_THIGH) & np.isfinite((left - right)[:, 0])):
        for start, stop in _holds(feet[first:after]):
            frames = slice(first + start, first + stop)
            long = stop - start >= (_SHORTEST if asked else _SHORTEST_UNASKED) * RATE
            if long and (asked or _is_still(motion.pose[frames])):
                found.append(_stance(motion, body, frames, finite_median(feet[frames])))
    if not found or motion.lying:
        raise InputError("the test needs someone who stands still with the feet in one place, and none was found")
    return found


def _holds(feet: Array) -> list[tuple[int, int]]:
    """Runs of frames with one foot in the air, or with both where they were. `feet` is left ankle less right."""
    lifted = np.abs(feet[:, 1]) > _LIFTED
    holds = [(int(start), int(stop)) for start, stop in runs(lifted)]
    for start, after in runs(~lifted).tolist():
        while start < after:
            place, stop = np.median(feet[start : min(start + RATE, after)], axis=0), start
            while stop < after and lengths(feet[stop] - place) < _STEP:
                stop += 1
            holds.append((start, stop))
            start = max(stop, start + 1)
    return sorted(holds)


def _is_still(pose: Array) -> bool:
    spread = np.sqrt(finite_mean(lengths(pose - finite_median(pose)) ** 2, empty=0))
    return bool((3 * or_zero(spread) * np.minimum(SEGMENT_WEIGHTS, 1)).max() < _MOST_MOVEMENT)


def _stance(motion: Motion, body: Segments, frames: slice, feet: Array) -> Stance:
    assert body.pelvis is not None
    left = unit(finite_median(body.pelvis.left[frames]) * [1, 0, 1])
    axes = np.array([left, cross(left, _UP)])
    beside, ahead = np.abs(axes @ feet)
    name = ("side_by_side", "semi_tandem", "tandem")[int(np.digitize(ahead / _FOOT, [0.25, 0.75]))]
    name = "one_leg" if abs(feet[1]) > _LIFTED else "feet_apart" if beside > _APART else name
    start, end = motion.times[[frames.start, frames.stop - 1]].tolist()
    sideways, forwards = _sway(motion, start, end, axes)
    return Stance(start, end, end - start, name, sideways, forwards, frames.stop < len(motion))


def _sway(motion: Motion, start: float, end: float, axes: Array) -> list[float | None]:
    """Of the middle of the hips and shoulders, without the first and last half second, in which the feet move."""
    held = motion.sequence.between(start + 0.5, end - 0.5)
    body = Segments(held.positions, held.layout)
    hips, ankles = body.point("hip", "pelvis"), body.point("ankle")
    if hips is None or ankles is None or body.spine is None or not held.metric or len(held) < 10:
        return [None, None]
    trunk = interpolate_gaps(hips + body.spine / 3 - (ankles if held.centred else 0), held.times) @ axes.T
    width = _SWAY_SECONDS * len(held) / held.duration
    slow = smooth(trunk, width)
    # A Gaussian blur keeps this share of the variance of white noise.
    noise = (trunk - slow).var(axis=0) / (2 * np.sqrt(np.pi) * width)
    pairs = zip(slow.var(axis=0), noise, strict=True)
    return [float(np.sqrt(total - part)) if total > 3 * part else None for total, part in pairs]
