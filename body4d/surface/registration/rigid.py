"""Rigid motions as 4 x 4 matrices, and registration of point sets by them."""

import numpy as np

from body4d.surface.normals import cloud_normals
from body4d.surface.registration.point_to_plane import residual_rows, solve_step
from sensors._runtime.compiling import njit
from sensors.core.arrays import Array, best_rotation


def moved(points: Array, pose: Array) -> Array:
    """Apply a rigid motion to points.

    Args:
        points: (..., 3) metres.
        pose: a 4 x 4 matrix.

    Returns:
        (..., 3) metres.
    """
    return points @ pose[:3, :3].T + pose[:3, 3]


def inverse(pose: Array) -> Array:
    undone = np.eye(4)
    undone[:3, :3], undone[:3, 3] = pose[:3, :3].T, -pose[:3, 3] @ pose[:3, :3]
    return undone


def best_motion(points: Array, target: Array, weights: Array | None = None) -> Array:
    """Find the rigid motion that brings points nearest to their counterparts.

    Args:
        points: (n, 3) metres.
        target: (n, 3) metres, the counterpart of each point.
        weights: (n,) how much each pair counts.

    Returns:
        A 4 x 4 matrix.

    References:
        Kabsch (1976), Acta Crystallographica A.
    """
    start, end = (np.average(side, axis=0, weights=weights) for side in (points, target))
    spread = (points - start) * (1 if weights is None else weights[:, None])
    pose = np.eye(4)
    pose[:3, :3] = best_rotation(spread, target - end).T
    pose[:3, 3] = end - pose[:3, :3] @ start
    return pose


def angle_between(pose: Array, other: Array) -> Array:
    """The degrees of the rotation from one (..., 4, 4) pose to the other."""
    trace = np.einsum("...ij,...ij->...", pose[..., :3, :3], other[..., :3, :3])
    return np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1)))


@njit(cache=True, nogil=True)
def motion(step: Array) -> Array:
    """The motion that turns by the rotation vector `step[:3]` and then shifts by `step[3:6]`."""
    angle = np.sqrt(step[0] ** 2 + step[1] ** 2 + step[2] ** 2) + 1e-30
    pose, cosine, sine = np.zeros((4, 4)), np.cos(angle), np.sin(angle)
    pose[3, 3] = 1
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        outer = (1 - cosine) * step[i] * step[j] / angle**2
        pose[i, i], pose[i, 3] = cosine + (1 - cosine) * (step[i] / angle) ** 2, step[3 + i]
        pose[i, j], pose[j, i] = outer - sine * step[k] / angle, outer + sine * step[k] / angle
    return pose


def icp(
    points: Array,
    target: Array,
    normals: Array | None = None,
    start: Array | None = None,
    *,
    scales: tuple[float, ...] = (0.02, 0.01, 0.005, 0.0025),
    neighbours: int = 1,
    iterations: int = 10,
) -> Array:
    """Register points to a cloud by robust point-to-plane iterative closest points.

    Args:
        points: (n, 3) metres.
        target: (m, 3) metres.
        normals: the target's. By default, they are estimated.
        start: a first guess.
        scales: from coarse to fine, the distances in metres beyond which a match counts for little.
        neighbours: above 1, each point is drawn to the Gaussian mean of that many, which is EM-ICP (Granger and Pennec,
            2002).
        iterations: the most at each scale.

    Returns:
        The 4 x 4 rigid motion that lays the points on the target.

    References:
        Chen and Medioni (1992), Image and Vision Computing.
    """
    from scipy.spatial import KDTree

    tree, pose = KDTree(target), np.eye(4) if start is None else start
    normals = cloud_normals(target) if normals is None else normals
    for scale in scales:
        for _ in range(iterations):
            placed = moved(points, pose)
            distances, near = tree.query(placed, np.arange(min(neighbours, len(target))) + 1)
            shares = np.exp(-0.5 * (distances**2 - distances[:, :1] ** 2) / scale**2)
            aims = np.einsum("nk,nki->ni", shares / shares.sum(axis=1, keepdims=True), target[near])
            weights, facing = 1 / (1 + (distances[:, 0] / scale) ** 2) ** 2, normals[near[:, 0]]
            centre = np.average(placed, axis=0, weights=weights)
            gaps = np.einsum("ni,ni->n", aims - placed, facing)
            rows = residual_rows(placed - centre, facing, gaps, weights, np.empty((0, len(gaps))))
            # A plane or a sphere leaves some motions free, and the slightest damping holds those still.
            step = solve_step(rows, np.full(6, 1e-10 * weights.sum()), np.zeros(6))
            change = motion(step)
            change[:3, 3] += centre - change[:3, :3] @ centre
            pose = change @ pose
            if np.abs(step @ rows[:6] / np.sqrt(weights)).max() < scale / 100:
                break
    return pose
