"""The views by which an action is told from one that was never taught. They are alike for every sensor's joints."""

from functools import lru_cache
from importlib.resources import files

import numpy as np

from body4d.learning.open_set import Calibration
from body4d.skeleton.body import RATE, Body
from body4d.skeleton.views.motion import softened
from body4d.temporal.signals import derivative
from sensors.anatomy.joints import both_sides
from sensors.anatomy.layouts import Layout
from sensors.core.arrays import Array, lengths, or_zero, unit

_STARTS, _ENDS = both_sides("shoulder", "elbow", "hip", "knee"), both_sides("elbow", "wrist", "knee", "ankle")
_EXTREMITIES = both_sides("elbow", "wrist", "ankle")
_PAIRS = np.triu_indices(1 + len(_EXTREMITIES), 1)
_BONE_WEIGHTS = 0.25 * np.array([*[1] * len(_STARTS), 1.4])[:, None]
# In body heights. Distances count by their logarithm, so that touching differs from coming near.
_TOUCHING = 0.1
_JITTER_ENERGY = 1e-2


def posture(body: Body) -> Array:
    """The distances between the head, elbows, wrists and ankles, and the heights of those joints above the hips."""
    points = _joints(body, ("head" if "head" in body.layout else "nose", *_EXTREMITIES))
    ones, others = (points.take(ends, axis=1) for ends in _PAIRS)
    return np.hstack([0.2 * np.log(lengths(ones - others) + _TOUCHING), points[..., 1]])


def movement(body: Body) -> Array:
    """How the limbs and the trunk turn, whatever the tempo and the size of the movement."""
    starts, shoulders = _joints(body, _STARTS), _joints(body, both_sides("shoulder"))
    directions = unit(np.hstack([_joints(body, _ENDS) - starts, shoulders[:, :1] + shoulders[:, 1:]])) * _BONE_WEIGHTS
    turning = softened(derivative(or_zero(directions), RATE))
    return turning / np.sqrt((turning**2).sum() / len(turning) + _JITTER_ENERGY)


def calibration(layout: Layout, dimensions: int) -> Calibration | None:
    """The fitted coefficients, and everyday movement as these joints would show it. None for a body without arms."""
    if not all(joint in layout for joint in both_sides("shoulder", "elbow", "wrist")):
        return None
    with (files("body4d.skeleton") / "open_set.npz").open("rb") as file, np.load(file) as stored:
        coefficients, spreads, background = (
            stored["body"],
            stored["body_spreads"],
            stored["background"].astype(np.float64),
        )
    bones = [start in layout and end in layout for start, end in zip(_STARTS, _ENDS, strict=True)]
    shown = np.outer([*bones, True], np.arange(3) < dimensions).ravel()
    background *= np.outer(shown, shown)
    return Calibration(coefficients, spreads, background / np.trace(background, axis1=1, axis2=2)[:, None, None])


def _joints(body: Body, names: tuple[str, ...]) -> Array:
    """(frames, joints, 3), with NaN for those that the body lacks."""
    places = _places(body.layout, names)
    points = body.pose.take(places, axis=1)
    points[:, places < 0] = np.nan
    return points


@lru_cache(maxsize=256)
def _places(layout: Layout, names: tuple[str, ...]) -> Array:
    return np.array([layout.indices([name])[0] if name in layout else -1 for name in names])
