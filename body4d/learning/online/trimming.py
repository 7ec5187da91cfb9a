"""Finding the action in a take as people record it: with a wait at each end, and perhaps done several times."""

from itertools import pairwise

import numpy as np

from body4d.learning.online.stillness import STILL_IN_JITTERS
from body4d.temporal.signals import runs
from sensors.arrays import Array

_KEPT_REST = 6
_LEAST_REST = 12
# As shares of the furthest that a take goes from its first pose.
_AT_REST, _UNDER_WAY = 0.25, 0.5


def repetitions(poses: Array) -> list[slice]:
    """One part for each time that a take leaves its first pose for much the same one, and comes back to rest.

    A take that does anything else is one part.
    """
    away = _away(poses, poses[:3].mean(axis=0))
    far, count = away.max(), len(poses)
    rests = [
        (a, b)
        for a, b in runs(away < _UNDER_WAY * far)
        if away[a:b].min() < _AT_REST * far and (b - a >= _LEAST_REST or a == 0 or b == count)
    ]
    peaks = poses[[a + away[a:b].argmax() for (_, a), (b, _) in pairwise(rests)]]
    if len(peaks) < 2 or _away(peaks, peaks[0]).max() > _UNDER_WAY * far:
        return [slice(0, count)]
    cuts = [0, *(count if b == count else (a + b) // 2 for a, b in rests[1:])]
    return list(map(slice, cuts, cuts[1:]))


def unpadded(samples: Array, jitter: float | Array) -> Array:
    """Which samples are not the wait before or after the action, so that an event starts and ends with the movement."""
    keep = np.ones(len(samples), dtype=bool)
    for end, order in ((samples[:3], slice(None)), (samples[-3:], slice(None, None, -1))):
        away = _away(samples, end.mean(axis=0), jitter)[order]
        keep[order][: max(np.argmax(away > min(3 * STILL_IN_JITTERS, _AT_REST * away.max())) - _KEPT_REST, 0)] = False
    return keep


def _away(samples: Array, pose: Array, unit: float | Array = 1.0) -> Array:
    return np.fmax.reduce(np.abs(samples - pose) / unit, axis=1, initial=0)
