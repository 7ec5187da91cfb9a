"""Gait speed, from the path of the hips."""

import numpy as np

from body4d.rehab.kinematics import Motion, thigh_slope
from body4d.rehab.mobility.trials import Walk
from body4d.rehab.smoothing import RATE
from body4d.temporal.signals import runs, smooth
from sensors.core.arrays import Array, lengths, unit
from sensors.core.errors import InputError
from sensors.motion.angles.segments import Segments

_SHORTEST_WALK, _COURSE = 2.0, 4.0
# Metres a second below which someone stands, and degrees a second from which they turn.
_SLOWEST, _TURNING = 0.1, 60
# No one walks faster, but a tracker that jumps to another body does.
_FASTEST = 3.0
_ON_THE_FEET = 45


def walks(motion: Motion) -> list[Walk]:
    """Each straight walk of two metres or more; `InputError` says why there is none."""
    if (hips := Segments(motion.positions, motion.sequence.layout).point("hip", "pelvis")) is None:
        raise InputError("the test needs the hips")
    if motion.sequence.centred or not motion.sequence.metric or motion.view != "3D":
        raise InputError("the recording does not show how far the person travels; use a camera that stands still")
    found = []
    for first, after in runs(np.isfinite(hips[:, 0]) & ~(thigh_slope(motion.pose) > _ON_THE_FEET)):
        if after - first > RATE:
            path, times = hips[first:after, ::2], motion.times[first:after]
            found += [_walk(path[start:stop], times[start:stop]) for start, stop in _straight_runs(path)]
    if not (found := [walk for walk in found if walk.speed < _FASTEST]):
        raise InputError(f"the test needs a straight walk of {_SHORTEST_WALK:g} m or more, and none was found")
    return found


def _straight_runs(path: Array) -> list[tuple[int, int]]:
    # Half a second of smoothing takes out the sway of each step.
    velocity = np.gradient(smooth(path, RATE / 2), axis=0) * RATE
    turning = np.degrees(lengths(np.gradient(unit(velocity), axis=0))) * RATE
    straight = runs((lengths(velocity) > _SLOWEST) & (turning < _TURNING)).tolist()
    straight = [
        (a, b) for a, b in straight if lengths(np.diff(path[a:b], axis=0)).max(initial=0) * RATE < 1.5 * _FASTEST
    ]
    return [(start, stop) for start, stop in straight if lengths(path[stop - 1] - path[start]) >= _SHORTEST_WALK]


def _walk(path: Array, times: Array) -> Walk:
    along = np.maximum.accumulate((path - path[0]) @ unit(path[-1] - path[0]))
    distance = float(along[-1])
    # Smoothing widened the run, so its ends are where the hips have left their place by a few centimetres.
    start, early, late, end, course = np.interp(
        [0.03, 0.2 * distance, 0.8 * distance, distance - 0.03, _COURSE], along, times
    )
    speed = float(0.6 * distance / (late - early))
    seconds_4m = float(course - start) if distance >= _COURSE else None
    return Walk(float(start), float(end), float(end - start), distance, speed, seconds_4m)
