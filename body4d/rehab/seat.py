"""Telling sitting from squatting. The legs bend alike, but only a chair lets the weight go behind the feet."""

import numpy as np

from body4d.rehab.channels import SEGMENTS, THIGHS
from sensors.arrays import Array

SITS, CROUCHES = "sits down", "stays on their feet"
_TRUNK = SEGMENTS.index("trunk")
# Shares of the stature: a thigh or a shank, and from the hips up to the centre of the upper body's weight.
_LEG_SEGMENT, _UPPER_BODY = 0.245, 0.17
_BEHIND_THE_FEET, _OVER_THE_FEET = 0.09, 0.07
# Degrees of the thighs from the vertical, and of the trunk's lean.
_LOW, _LOWER_THAN_A_CHAIR = 50, 95
_LEAN_TO_RISE, _STRAIGHTENING = 10, 4


def support(pose: Array) -> str | None:
    """`SITS` or `CROUCHES`, for the (frames, segments, 3) of one repetition; None where it shows neither."""
    slope = np.degrees(np.arccos(np.clip((-pose[:, THIGHS, 1]).max(axis=1), -1, 1)))
    if not slope.min() < _LOW < slope.max() or np.isnan(pose[0, [_TRUNK, *(THIGHS + 1)]]).any():
        return None
    ahead, low = pose[..., 2], np.flatnonzero(slope > 0.8 * slope.max())
    behind = _LEG_SEGMENT * (ahead[:, THIGHS] + ahead[:, THIGHS + 1]).min(axis=1) - _UPPER_BODY * ahead[:, _TRUNK]
    lean, frame = np.degrees(np.arcsin(np.clip(ahead[:, _TRUNK], -1, 1))), low[behind[low].argmax()]
    # People lean to sit, straighten on the seat, and lean again to rise. Seated at an end, they show half of that.
    leaning = (max if max(slope[0], slope[-1]) > _LOW else min)(lean[: frame + 1].max(), lean[frame:].max())
    if behind[frame] > _BEHIND_THE_FEET and leaning > max(lean[frame] + _STRAIGHTENING, _LEAN_TO_RISE):
        return SITS
    return CROUCHES if slope.max() > _LOWER_THAN_A_CHAIR and behind[slope.argmax()] < _OVER_THE_FEET else None
