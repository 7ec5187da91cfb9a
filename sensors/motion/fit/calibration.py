"""What is the same in every frame: the bones, the focal length, the vertical and the floor."""

from dataclasses import dataclass

import numpy as np

from sensors.core.arrays import Array, finite_median, lengths, unit
from sensors.core.rotations import turn_between
from sensors.motion.body import LINK_OPPOSITES, SOLES, TO_BONES, TO_LINKS, standing_height
from sensors.motion.fit.evidence import Evidence, evidence_of, foot_odometry, hip_path, units_per_metre
from sensors.motion.prior.lifting import Lifted
from sensors.motion.prior.network import Depth

UP = np.array([0.0, 1, 0])
# Metres: how far a heel or toe is above the floor that it rests on, and how well that is known for one footfall.
SOLE_HEIGHT, FLOOR_SD = 0.025, 0.02
# Standard deviations: of the prior's vertical in radians, of the logarithm of an unknown focal length, and of that of
# the ratio between the travel that the feet tell and the true one.
_UP_SD, _FOCAL_SD, _ODOMETRY_SD = 0.05, 0.15, 0.2
# The speed, in m/s, above which a person is going somewhere.
_MOVING = 0.3
# The share of a step towards the camera that the prior sees. What it cannot be sure of, it draws towards the mean.
_FLATTENING = 0.75


@dataclass(frozen=True)
class Calibration:
    """The constants of one person in one view.

    Attributes:
        zoom: the focal length over the nominal one.
        scale: a 3D source's units for each metre of the average body.
        links: the metres of each of `TO_LINKS`.
        height: that of the prior's body, which is only near the average.
        up: the vertical, in the source's axes.
        floor: its height along `up`; None if no foot was seen to rest.
        sliding: whether the ground moves under resting feet, so that they cannot be held still.
        followed: whether that is because the person walks without getting as far in the source's view.
    """

    zoom: float
    scale: float
    links: Array
    height: float
    up: Array
    floor: float | None
    sliding: bool
    followed: bool


def calibrate(lifted: Lifted, focal_known: bool) -> Calibration:
    pictured, zoom = lifted.observed.turns is not None, 1.0
    scale = 1.0 if pictured else units_per_metre(lifted)
    evidence = evidence_of(lifted, zoom, scale)
    seen, walked, sight = _travels(evidence)
    followed, carried = _falls_short(seen, walked, 0.75), _falls_short(walked, seen, 0.15)
    if pictured and not focal_known and not followed:
        zoom = _zoom(seen, walked, sight)
        evidence = evidence_of(lifted, zoom, scale)
    sliding = followed or carried
    points = evidence.pose + hip_path(evidence, evidence.pose, grounded=not sliding)[:, None]
    links = _link_lengths(evidence, measured=lifted.observed.depth == Depth.MEASURED)
    height = np.median(standing_height(TO_BONES @ evidence.pose[evidence.in_view]))
    return Calibration(zoom, scale, links, float(height), *_ground(evidence, points), sliding, followed)


def _link_lengths(evidence: Evidence, measured: bool) -> Array:
    in_view = evidence.in_view
    guessed = np.median(lengths(TO_LINKS @ evidence.pose[in_view]), axis=0)
    guessed = (guessed + guessed[LINK_OPPOSITES]) / 2
    if not measured:
        return guessed
    lost = np.isinf(evidence.noise[in_view]) @ np.abs(TO_LINKS.T) > 0
    found = finite_median(np.where(lost, np.nan, lengths(TO_LINKS @ evidence.places[in_view])))
    return np.where(found > 0, found, guessed)


def _travels(evidence: Evidence) -> tuple[Array, Array, Array]:
    """For each half second with a resting foot: the velocity seen, that which the feet tell, and the line of sight."""
    steps = np.diff(evidence.times)
    seen = np.diff(hip_path(evidence, evidence.pose), axis=0) / steps[:, None]
    weights, walked = foot_odometry(evidence, evidence.pose)
    frames, rows = np.flatnonzero(weights > 0.5), np.stack([seen, walked - seen, evidence.axes[1:, :, 2]], axis=1)
    spans = np.split(frames, np.flatnonzero(np.diff(evidence.times[frames] // 0.5)) + 1)
    usual = np.reshape([np.median(rows[span], axis=0) for span in spans if steps[span].sum() > 0.15], (-1, 3, 3))
    return usual[:, 0], usual[:, 0] + usual[:, 1], unit(usual[:, 2])


def _falls_short(velocities: Array, others: Array, share: float) -> bool:
    """Whether, while the `others` move, the `velocities` mostly make less than this share of the way."""
    moving = lengths(others) > _MOVING
    shares = (velocities * others)[moving].sum(axis=1) / lengths(others[moving]) ** 2
    if len(shares) < max(2, 0.1 * len(others)):
        return False
    return bool(np.median(shares) < share if len(shares) > 3 else shares.max() < share / 2)


def _zoom(seen: Array, walked: Array, sight: Array) -> float:
    """Travel towards the camera, judged by the body's size in the picture, is in proportion to the focal length."""
    seen_along, walked_along = (seen * sight).sum(axis=1), (walked * sight).sum(axis=1)
    towards = np.abs(seen_along) > np.maximum(0.7 * lengths(seen), _MOVING)
    ratios = walked_along[towards] / seen_along[towards] / _FLATTENING
    # Feet that seem to make under half the way were not seen well enough to tell.
    if not len(ratios := ratios[ratios > 0.5]):
        return 1.0
    return float(np.median(ratios) ** (_FOCAL_SD**2 / (_FOCAL_SD**2 + _ODOMETRY_SD**2 * (1 + 2 / len(ratios)))))


def _ground(evidence: Evidence, points: Array) -> tuple[Array, float | None]:
    """The prior's vertical, corrected by the plane in which the feet rest."""
    up = unit(evidence.up[evidence.in_view].mean(axis=0))
    # A steady source that looks level probably is, to better than the prior can tell.
    if steady := evidence.roughness < 1 and up @ UP > np.cos(3 * _UP_SD):
        up = UP
    resting = evidence.resting() * np.diff(evidence.times)[:, None]
    if resting.sum() < 0.1:
        return up, None
    axes = turn_between(UP, up)
    soles, weights = points[1:, SOLES][resting > 0] @ axes, resting[resting > 0]
    middle = np.average(soles, axis=0, weights=weights)
    design, heights = np.c_[(soles - middle)[:, ::2], np.ones(len(soles))], soles[:, 1]
    # Errors are much alike from frame to frame, so all of them count as a few footfalls.
    weights = weights / weights.sum() * 4
    plane = np.array([0, 0, np.median(heights)])
    for reach in (4, 2, 2):
        robust = weights / (FLOOR_SD**2 + ((heights - design @ plane) / reach) ** 2)
        stiffness = np.array([_UP_SD**-2, _UP_SD**-2, 0])
        plane = np.linalg.solve(design.T * robust @ design + np.diag(stiffness), design.T * robust @ heights)
    if steady and np.ptp(design @ plane) < 3 * FLOOR_SD:
        return UP, float(plane[2]) - SOLE_HEIGHT
    normal = unit(np.array([-plane[0], 1, -plane[1]]))
    return axes @ normal, float(normal @ [middle[0], plane[2], middle[2]]) - SOLE_HEIGHT
