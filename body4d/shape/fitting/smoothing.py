"""Making poses smooth, and holding the feet still while they stand."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from body4d.shape.fitting.gauss_newton import USUAL_PRIOR
from body4d.shape.fitting.inverse_kinematics import Linkage, forward_kinematics, solve_poses
from body4d.shape.fitting.markers import marker_skin
from body4d.skeleton.cleaning import LONGEST_FILLED_GAP
from body4d.temporal.signals import derivative, runs, smooth
from sensors.anatomy.joints import both_sides
from sensors.core.arrays import Array, lengths
from sensors.models.rig import Rig

SOLES = both_sides("heel", "foot")
_POINTS = (*SOLES, "pelvis", "neck", "head", "nose", *both_sides("shoulder", "elbow", "wrist", "hand", "hip", "knee"))
# Seconds.
_SMOOTHING, _SHORTEST_STAND, _EASING = 0.05, 0.12, 0.06
# A part of a sole stands while it is this slow (m/s), this near the level of the lowest, and strays no further (m).
_SLOW, _LOW, _STRAY = 0.3, 0.1, 0.04
# Metres by which a point may stray from its smooth path, and from where it is pinned.
_FREE, _HELD = 0.006, 0.0005


def smooth_poses(rig: Rig, shape: Array, poses: Array, times: Array, hold_feet: bool = True) -> Array:
    """The poses whose joints best follow smooth paths, with standing heels and toes pinned."""
    linkage, poses = Linkage.of(marker_skin(rig, _POINTS), shape), poses.copy()
    for first, after in pairwise([0, *np.flatnonzero(np.diff(times) > LONGEST_FILLED_GAP) + 1, len(times)]):
        if after - first < 3 or times[after - 1] == times[first]:
            continue
        rate, part = (after - first - 1) / (times[after - 1] - times[first]), poses[first:after]
        paths = _smoothed(forward_kinematics(linkage, part), _SMOOTHING * rate)
        spreads, angles = np.full(paths.shape[:2], _FREE), smooth(part, _SMOOTHING * rate)
        if hold_feet:
            paths[:, : len(SOLES)], held = _pinned(paths[:, : len(SOLES)], rate)
            spreads[:, : len(SOLES)] = _FREE * (_HELD / _FREE) ** held
        part[:] = solve_poses(linkage, part, paths, spreads, USUAL_PRIOR.towards(angles, 0.15))
    return poses


def stands(soles: Array, rate: float) -> Iterator[tuple[int, int, int]]:
    """Which of the (frames, points, 3) soles stands, its first frame and the frame after its last."""
    soles = smooth(soles, _SMOOTHING * rate)
    speeds = lengths(derivative(soles, rate))
    resting = (speeds < _SLOW) & (soles[..., 1] < soles[..., 1].min(axis=1, keepdims=True) + _LOW)
    spans = [(point, first, after) for point in range(soles.shape[1]) for first, after in runs(resting[:, point])]
    while spans:
        point, first, after = spans.pop()
        if after - first < max(_SHORTEST_STAND * rate, 2):
            continue
        path = soles[first:after, point]
        if lengths(path - path.mean(axis=0)).max() < _STRAY:
            yield point, first, after
        else:
            cut, gap = first + speeds[first:after, point].argmax(), round(_EASING * rate)
            spans += [(point, first, cut - gap), (point, cut + gap + 1, after)]


def _smoothed(paths: Array, width: float) -> Array:
    """Blurring what a blur took away, and giving it back, spares quick movements."""
    reach = min(int(6 * width) + 1, len(paths) - 1)
    paths = np.pad(paths, [(reach, reach), (0, 0), (0, 0)], "reflect", reflect_type="odd")
    blurred = smooth(paths, width)
    return (blurred + smooth(paths - blurred, width))[reach:-reach]


def _pinned(soles: Array, rate: float) -> tuple[Array, Array]:
    """The paths with each stand at one place, and how firmly each point is held there, from 0 to 1."""
    shifts, held = np.zeros(soles.shape), np.zeros(soles.shape[:2])
    for point, first, after in stands(soles, rate):
        path = soles[first:after, point]
        shifts[first:after, point], held[first:after, point] = path.mean(axis=0) - path, 1
    eased = smooth(held, _EASING * rate)
    near = 2 * smooth(shifts, _EASING * rate)
    return soles + np.where(held[..., None] > 0, shifts, near), np.maximum(held, np.minimum(2 * eased, 1))
