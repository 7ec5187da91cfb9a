"""Poses for a tracker's joints, in recordings of any length. The loop over frames and steps is compiled."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from body4d.shape.fitting.articulated import CONVERGED, add_residual, solve_step, take_step
from body4d.shape.fitting.gauss_newton import USUAL_PRIOR, PosePrior
from body4d.shape.fitting.skin import Skin
from sensors._runtime.compiling import njit
from sensors._runtime.threads import thread_map
from sensors.core.arrays import Array
from sensors.models.rig import chain

# Frames that one thread takes at a time, and the frames before them in which a tracker finds its feet.
_BLOCK, _LEAD = 1500, 30
# The spreads from its place at which a tracker's joint counts half.
REACH = 3.0
# Radians by which an angle is expected to change in a frame.
_CHANGE = 0.4
_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


class Linkage(NamedTuple):
    """Points at rest and the bone that carries each, on a body of fixed shape."""

    points: Array
    bones: Array
    joints: Array
    parents: Array
    straightening: Array

    @classmethod
    def of(cls, skin: Skin, shape: Array) -> Self:
        (points, joints), rig = skin.shaped(skin.padded(shape)), skin.rig
        return cls(points, skin.influences[:, 0].copy(), joints, rig.model.parents, rig.straightening)


def forward_kinematics(linkage: Linkage, poses: Array) -> Array:
    """(frames, points, 3) in each pose."""
    points = np.empty((len(poses), *linkage.points.shape))
    _locate_each(linkage, np.array(poses), points)
    return points


def solve_poses(linkage: Linkage, poses: Array, places: Array, spreads: Array, prior: PosePrior) -> Array:
    """Each pose moved until its points are at their (frames, points, 3) places, give or take their spreads.

    The `prior` has a pose for each frame.
    """

    def block(part: slice) -> Array:
        found = poses[part].copy()
        _solve_each(linkage, found, places[part], spreads[part], prior.pose[part], prior.weights)
        return found

    return _in_blocks(block, len(poses))


def solve_in_sequence(linkage: Linkage, starts: Array, places: Array, spreads: Array) -> Array:
    """The poses for a tracker's (frames, points, 3) places, in which NaN says nothing.

    Each frame goes on from the last. Where that fits worse than of late, its own start is tried too.
    """
    precision = USUAL_PRIOR.towards(USUAL_PRIOR.pose, _CHANGE).weights

    def block(part: slice) -> Array:
        first = max(part.start - _LEAD, 0)
        found = starts[first : part.stop].copy()
        _follow(linkage, found, np.array(places[first : part.stop]), spreads, *USUAL_PRIOR, precision)
        return found[part.start - first :]

    return _in_blocks(block, len(starts))


def _in_blocks(block: Callable[[slice], Array], frames: int) -> Array:
    return np.concatenate(thread_map(block, [slice(first, first + _BLOCK) for first in range(0, frames, _BLOCK)]))


@njit(cache=True, nogil=True)
def _locate_each(linkage: Linkage, poses: Array, points: Array) -> None:
    for frame in range(len(poses)):
        _locate(linkage, poses[frame], points[frame])


@njit(cache=True, nogil=True)
def _solve_each(
    linkage: Linkage, poses: Array, places: Array, spreads: Array, expected: Array, precision: Array
) -> None:
    for frame in range(len(poses)):
        _solve_pose(linkage, poses[frame], places[frame], spreads[frame], 1.0, np.inf, expected[frame], precision, 3.0)


@njit(cache=True, nogil=True)
def _follow(
    linkage: Linkage,
    poses: Array,
    places: Array,
    spreads: Array,
    usual: Array,
    usual_precision: Array,
    precision: Array,
) -> None:
    """`poses` come as the starts, and are changed in place."""
    pose, expected, mark = poses[0].copy(), usual.copy(), 0.0
    for frame in range(len(poses)):
        for k in range(len(pose)):
            expected[k] = pose[k] + (usual[k] - pose[k]) * usual_precision[k] / precision[k]
        cost = (
            _solve_pose(linkage, pose, places[frame], spreads, 1.0, REACH, expected, precision, 3.0)
            if frame
            else np.inf
        )
        if cost > 1.2 * mark + 0.7:
            _solve_pose(linkage, poses[frame], places[frame], spreads, 3.0, 3 * REACH, usual, usual_precision, 7.0)
            fresh = _solve_pose(linkage, poses[frame], places[frame], spreads, 1.0, REACH, usual, usual_precision, 4.0)
            if fresh < cost - 0.3:
                pose, cost = poses[frame].copy(), fresh
            mark = cost
        # The mark sinks, so that a lasting misfit is tried again now and then.
        mark = min(0.97 * mark, cost)
        for k in range(len(pose)):
            poses[frame, k] = pose[k]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _locate(linkage: Linkage, pose: Array, points: Array) -> tuple[Array, Array]:
    turns, pivots, axes = chain(pose, linkage.joints, linkage.parents, linkage.straightening)
    for n in range(len(points)):
        bone = linkage.bones[n]
        for i in range(3):
            points[n, i] = pivots[bone, i]
            for j in range(3):
                points[n, i] += turns[bone, i, j] * (linkage.points[n, j] - linkage.joints[bone, j])
    return pivots, axes


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp"})
def _solve_pose(
    linkage: Linkage,
    pose: Array,
    places: Array,
    spreads: Array,
    slack: float,
    reach: float,
    expected: Array,
    precision: Array,
    steps: float,
) -> float:
    """Moves the pose in place, with the spreads `slack` times as wide. Returns the robust cost that is left."""
    points, step = np.empty((len(places), 3)), np.empty(len(pose))
    systems = np.empty((len(linkage.parents), 8, 6))
    while True:
        pivots, axes = _locate(linkage, pose, points)
        systems.fill(0)
        odds = 1.0
        for n in range(len(points)):
            square = 0.0
            for i in range(3):
                square += (places[n, i] - points[n, i]) ** 2
            if np.isnan(square):
                continue
            variance, bone = (slack * spreads[n]) ** 2, linkage.bones[n]
            weight = 1 / (variance + square / reach**2)
            odds /= weight * variance
            lever = points[n, 0] - pose[0], points[n, 1] - pose[1], points[n, 2] - pose[2]
            for i in range(3 if steps else 0):
                add_residual(systems[bone], lever, _AXES[i], places[n, i] - points[n, i], weight)
        if not steps:
            return np.log(odds)
        solve_step(systems, linkage.parents, pivots, axes, pose, expected, precision, step)
        steps = steps - 1 if take_step(pose, step) >= CONVERGED else 0.0
