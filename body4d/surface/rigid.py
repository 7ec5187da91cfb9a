"""Rigid motions as 4 x 4 matrices, and registration of point sets by them."""

import numpy as np

from body4d.surface.normals import cloud_normals
from sensors.arrays import Array, best_rotation
from sensors.compiling import njit


def moved(points: Array, pose: Array) -> Array:
    """(..., 3) points after the motion."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def inverse(pose: Array) -> Array:
    undone = np.eye(4)
    undone[:3, :3], undone[:3, 3] = pose[:3, :3].T, -pose[:3, 3] @ pose[:3, :3]
    return undone


def best_motion(points: Array, target: Array, weights: Array | None = None) -> Array:
    """The motion that brings (n, 3) points nearest to their counterparts."""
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
    pose, cosine, sine = np.eye(4), np.cos(angle), np.sin(angle)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        outer = (1 - cosine) * step[i] * step[j] / angle**2
        pose[i, i], pose[i, 3] = cosine + (1 - cosine) * (step[i] / angle) ** 2, step[3 + i]
        pose[i, j], pose[j, i] = outer - sine * step[k] / angle, outer + sine * step[k] / angle
    return pose


def plane_rows(points: Array, normals: Array) -> Array:
    """(n, 6): how far each point moves along its normal for each part of a small `motion` step."""
    return np.hstack([np.cross(points, normals), normals])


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
    """The motion that lays (n, 3) points on a target cloud, by robust point-to-plane ICP.

    Args:
        normals: the target's. By default, they are estimated.
        start: a first guess.
        scales: from coarse to fine, the distances in metres beyond which a match counts for little.
        neighbours: above 1, each point is drawn to the Gaussian mean of that many, which is EM-ICP (Granger and
            Pennec, 2002).
        iterations: the most at each scale.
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
            rows, gaps = plane_rows(placed - centre, facing), np.einsum("ni,ni->n", aims - placed, facing)
            step = np.linalg.lstsq((rows.T * weights) @ rows, rows.T @ (weights * gaps), rcond=1e-9)[0]
            change = motion(step)
            change[:3, 3] += centre - change[:3, :3] @ centre
            pose = change @ pose
            if np.abs(rows @ step).max() < scale / 100:
                break
    return pose
