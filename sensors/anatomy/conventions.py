"""Bringing positions to metres with y up.

Each reading of the units and of the up axis has prior odds, which favour what the file states, and a likelihood: that
of the body which it gives. The reading with the largest product is taken.
"""

from functools import reduce

import numpy as np

from sensors.anatomy import upright
from sensors.anatomy.layouts import Layout
from sensors.anatomy.proportions import middle, stature, statures
from sensors.core.arrays import LARGEST, Array, lengths, unit
from sensors.core.errors import InputError
from sensors.core.units import METRES_PER_UNIT, NO_UNITS

STANDING_OR_LYING = "the up axis is in doubt: the body stands on z or lies along it, so y was kept; set it with --up"
UP_IN_DOUBT = "the up axis is in doubt, as for someone lying down, so y was kept; set it with --up"
# Metres, from a premature infant to the tallest person with a tracker's error.
POSSIBLE_HEIGHTS = (0.3, 3.0)

# The standing heights of adults and of children as log-normals: share, median in metres, and spread.
_SHARES, _MEDIANS, _SPREADS = np.array([[0.9, 1.68, 0.12], [0.1, 1.15, 0.22]]).T
# The density of log heights in units that are no length. Lifters, which pin the hips, seldom give metres.
_UNSCALED, _UNSCALED_IF_PINNED = 0.02, 0.3
USUAL_UNITS = {"m": 1.0, "cm": 1.0, "mm": 1.0}
# Those of z are low, since to stand up someone who lies is a worse mistake than to leave them.
_UP_ODDS = {"y": 1.0, "z": 0.1, "-y": 1.0}
_OTHER_USUAL_UP, _RARE_UP = 0.05, 0.002
# A share of the frames.
_SOMETIMES = 0.05

# Rotations, so that left stays left. Rows are the new x, y and z.
_TO_Y_UP = {
    "y": np.eye(3),
    "-y": np.diag([1.0, -1.0, -1.0]),
    "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-z": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "x": np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]),
    "-x": np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
}


def without_zeros(points: Array) -> Array:
    """The points, with NaN for those at exactly zero or past `LARGEST`, which is how trackers write "lost"."""
    # Axis by axis, since NumPy is slow to reduce along so short a last one.
    sizes = reduce(np.fmax, map(np.abs, np.moveaxis(points, -1, 0)))
    if not (lost := (sizes == 0) | (sizes > LARGEST)).any():
        return points
    kept = points.astype(np.result_type(points, np.nan))
    kept[lost] = np.nan
    return kept


def turn_y_up(positions: Array, up: str) -> Array:
    """Positions whose `up` axis has been turned onto y."""
    dimensions = positions.shape[2]
    if up not in _TO_Y_UP or (dimensions == 2 and "z" in up):
        raise InputError(f"{up!r} is no up axis for {dimensions}D positions; use one such as y, -y or z")
    return positions if up == "y" else positions @ _TO_Y_UP[up][:dimensions, :dimensions].T


def is_possible(metres: float | None) -> bool:
    """Whether anyone is this tall. A height that is unknown passes."""
    return metres is None or POSSIBLE_HEIGHTS[0] <= metres <= POSSIBLE_HEIGHTS[1]


def guess_units(
    positions: Array, layout: Layout, stated: str | None = None, odds: dict[str, float] = USUAL_UNITS
) -> str:
    """The `stated` unit if it gives a possible body, or else the likeliest of those with `odds`, or `none`."""
    if stated in METRES_PER_UNIT:
        height = stature(positions, layout)
        if height is None or is_possible(height * METRES_PER_UNIT[stated]):
            return stated
    # In a picture, some size of the body in pixels would pass for any unit.
    if stated == NO_UNITS or positions.shape[2] == 2 or flat_axis(positions) is not None:
        return NO_UNITS
    if not len(heights := statures(positions, layout)):
        return NO_UNITS
    metres = np.multiply.outer([METRES_PER_UNIT[units] for units in odds], heights)
    densities = np.exp(-0.5 * (np.log(metres[..., None] / _MEDIANS) / _SPREADS) ** 2) @ (_SHARES / _SPREADS)
    # The mean over frames, so that a broken detection among them does not hide the person.
    scores = densities.mean(axis=1) / np.sqrt(2 * np.pi) * list(odds.values())
    human = scores.max() > _UNSCALED_IF_PINNED or (scores.max() > _UNSCALED and not is_centred(positions, layout))
    return list(odds)[scores.argmax()] if human else NO_UNITS


def guess_up(positions: Array, layout: Layout, expected: str | None = None) -> tuple[str, list[str]]:
    """The likeliest up axis, and a note if that is in doubt. `expected` is the one that such files usually have."""
    flat = 2 if positions.shape[2] == 2 else flat_axis(positions)
    odds = _UP_ODDS
    if expected in _TO_Y_UP:
        usual = ("y", "z") if flat is None else ("y", "z", "-y")
        odds = dict.fromkeys(upright.AXES, _RARE_UP) | dict.fromkeys(usual, _OTHER_USUAL_UP) | {expected: 1.0}
    odds = {axis: odd for axis, odd in odds.items() if upright.AXES.index(axis) % 3 != flat}
    first = max(odds, key=odds.__getitem__)
    shares = _upright_shares(positions, layout)
    if shares and shares[first] > 0.5:
        return first, []
    # A body is turned only in order to stand it up, and never from lying one way to lying another.
    odds = {axis: odd for axis, odd in odds.items() if axis == first or not shares or shares[axis] > _SOMETIMES}
    best, likelihoods = first, upright.log_likelihoods(positions, layout)
    if likelihoods is not None:
        best = max(odds, key=lambda axis: likelihoods[upright.AXES.index(axis)] + np.log(odds[axis]))
    if expected or best != first or (shares[first] > _SOMETIMES if shares else _is_clear(likelihoods)):
        return best, []
    return best, [STANDING_OR_LYING if shares and "z" in odds else UP_IN_DOUBT]


def _upright_shares(positions: Array, layout: Layout) -> dict[str, float]:
    """For each axis, the share of the frames in which the trunk points along it. Empty without a trunk."""
    sample = positions[:: max(1, len(positions) // 32)]
    top, hips = middle(sample, layout, "shoulder", "neck"), middle(sample, layout, "hip", "pelvis")
    if top is None or hips is None:
        return {}
    trunks = np.zeros((len(sample), 3))
    trunks[:, : sample.shape[2]] = unit(top - hips)
    counts = np.count_nonzero(np.hstack([trunks, -trunks]) > 0.7, axis=0)
    return dict(zip(upright.AXES, (counts / max(np.isfinite(trunks[:, 0]).sum(), 1)).tolist(), strict=True))


def _is_clear(likelihoods: Array | None) -> bool:
    return likelihoods is not None and upright.AXES[likelihoods.argmax()] == "y"


def flat_axis(positions: Array) -> int | None:
    """The one axis of three on which every point has the same value, as when a picture is saved with z = 0."""
    # Most recordings are cleared by a few frames.
    for sample in (positions[:: max(1, len(positions) // 4)], positions):
        spans = np.fmax.reduce(sample, axis=(0, 1)) - np.fmin.reduce(sample, axis=(0, 1))
        if (spans > 0).all():
            return None
    return int(spans.argmin()) if np.count_nonzero(spans > 0) == 2 else None


def is_centred(positions: Array, layout: Layout) -> bool:
    """Whether the hips are pinned to the origin, or over it, so that travel is unknown."""
    roots = [root for part in ("pelvis", "hip") if (root := middle(positions, layout, part)) is not None]
    if not roots:
        return False
    offsets = np.sort(np.fmax.reduce(np.abs(roots), axis=1), axis=1)
    # No body is ten times as tall as its joints are far from the origin, so most need not be measured.
    if offsets[:, -2].min() > 0.1 * np.fmax.reduce(np.abs(positions[:: len(positions) // 100 + 1]), axis=None):
        return False
    near = 0.01 * (stature(positions, layout) or 0.0)
    if offsets[:, -1].min() <= near:
        return True
    # Hips that stay exactly over the origin are pinned if neither foot stays put. On a treadmill they would sway.
    level = np.arange(positions.shape[2]) != np.fmax.reduce(np.abs(roots[0])).argmax()
    feet = [middle(positions, layout, f"{side}_ankle", f"{side}_foot") for side in ("left", "right")]
    slides = (0 if foot is None else np.nanmax(lengths((foot - np.nanmean(foot, axis=0))[:, level])) for foot in feet)
    return bool(offsets[:, -2].min() <= near / 10 and min(slides) > near / 2)
