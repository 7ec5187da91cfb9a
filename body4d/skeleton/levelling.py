"""Undoing a camera's tilt, by the line from the ankles to the shoulders of someone who stands straight."""

import numpy as np

from sensors.anatomy.layouts import Layout
from sensors.anatomy.proportions import middle
from sensors.core.arrays import Array, finite_median, lengths, unit
from sensors.core.rotations import turn_between

# The line is this share of the way through the knees and hips in a straight body, and less in one that sits or bows.
_STRAIGHT = 0.96
# No camera is taken to be tilted further, so someone who lies or leans on their hands is left as they are.
_MOST_TILT_DEGREES = (40, 55)
_UP = np.array([0.0, 1, 0])


def levelling_rotation(positions: Array, layout: Layout) -> Array:
    """(3, 3): `positions @ rotation` has y up. It is the identity unless the person stands straight at some time."""
    paths = [middle(positions, layout, part) for part in ("ankle", "knee", "hip", "shoulder")]
    if any(path is None for path in paths):
        return np.eye(3)
    segments = np.diff(np.array(paths), axis=0)
    lines = segments.sum(axis=0)
    directions = unit(lines)
    straight = lengths(lines) > _STRAIGHT * lengths(segments).sum(axis=0)
    standing = directions[straight & (directions[:, 1] > np.cos(np.radians(_MOST_TILT_DEGREES[1])))]
    if not len(standing):
        return np.eye(3)
    up = unit(finite_median(standing))
    share = np.interp(np.degrees(np.arccos(min(up[1], 1))), _MOST_TILT_DEGREES, [1, 0])
    return turn_between(_UP, unit(share * up + (1 - share) * _UP))
