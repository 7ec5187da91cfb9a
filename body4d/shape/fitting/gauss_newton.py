"""Gauss-Newton steps for poses within the joint limits, and for one shape that many frames share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from body4d.shape.fitting.articulated import CONVERGED, DAMPING, HELD, add_residual, solve_step, take_step
from body4d.shape.fitting.skin import Posed, Skin
from sensors._runtime.compiling import njit
from sensors.core.arrays import Array
from sensors.models.animation import rotation_vectors
from sensors.models.rig import HIGHEST, LOWEST, USUAL

# One over the variance of each angle about the usual pose.
PRIOR_PRECISION = (5 / (HIGHEST - LOWEST)) ** 2
_DIAGONAL = np.diag_indices(len(USUAL))


class Residuals(NamedTuple):
    """Each asks a point of a skin to move by a gap along a direction. A weight is one over a variance."""

    points: Array
    directions: Array
    gaps: Array
    weights: Array


class PosePrior(NamedTuple):
    """The pose that is expected, and one over the variance of each of its numbers."""

    pose: Array = USUAL
    weights: Array = PRIOR_PRECISION

    def towards(self, pose: Array, spread: float) -> "PosePrior":
        """Also expect the angles below the pelvis to be within `spread` radians of this pose's."""
        added = np.r_[np.zeros(6), np.full(len(USUAL) - 6, spread**-2)]
        return PosePrior(self.pose + (pose - self.pose) * added / (added + self.weights), self.weights + added)


Evidence = Callable[[Posed], Residuals]
USUAL_PRIOR = PosePrior()


def fit_pose(
    skin: Skin, shaped: tuple[Array, Array], pose: Array, evidence: Evidence, steps: int, prior: PosePrior = USUAL_PRIOR
) -> Array:
    pose, step = pose.copy(), np.empty(len(pose))
    for _ in range(steps):
        posed = skin.posed(pose, shaped)
        systems = _bone_systems(posed, skin.influences, skin.weights, evidence(posed))
        solve_step(systems, skin.rig.model.parents, posed.places, posed.axes, pose, *prior, step)
        if take_step(pose, step) < CONVERGED:
            break
    return pose


def fit_shape(
    skin: Skin, shape: Array, poses: Array, evidence: Sequence[Evidence], steps: int, effective_frames: float = 1.0
) -> tuple[Array, Array, Array]:
    """The shape, the poses and the shape's covariance, by the Schur complement.

    Args:
        effective_frames: how many independent sightings all the frames count as, since their errors are much alike.
    """
    size, share, poses = len(USUAL), effective_frames / len(poses), poses.copy()
    for _ in range(steps):
        shaped, precision, gradient, moves = skin.shaped(shape), np.eye(len(shape)), -shape, []
        for pose, seen in zip(poses, evidence, strict=True):
            matrix, side = _system(skin, shaped, pose, seen)
            moves.append(np.linalg.solve(matrix[:size, :size], np.c_[matrix[:size, size:], side[:size]]))
            reduced = share * (np.c_[matrix[size:, size:], side[size:]] - matrix[size:, :size] @ moves[-1])
            precision, gradient = precision + reduced[:, :-1], gradient + reduced[:, -1]
        change = np.linalg.solve(precision, gradient)
        shape = shape + change
        for pose, step in zip(poses, np.array(moves) @ np.r_[-change, 1], strict=True):
            take_step(pose, step)
    return shape, poses, np.linalg.inv(precision)


def _system(skin: Skin, shaped: tuple[Array, Array], pose: Array, evidence: Evidence) -> tuple[Array, Array]:
    """The normal equations of a pose and the shape together. The shape ties all bones, so they are dense."""
    posed = skin.posed(pose, shaped)
    residuals = evidence(posed)
    roots = np.sqrt(residuals.weights)
    rows = skin.rows(posed, residuals.points, residuals.directions * roots[:, None])
    matrix, side = rows.T @ rows, (residuals.gaps * roots) @ rows
    wish = side[: len(pose)]
    wish += PRIOR_PRECISION * (USUAL - pose)
    held = np.where(wish > 0, pose >= HIGHEST, pose <= LOWEST)
    matrix[_DIAGONAL] += PRIOR_PRECISION + DAMPING + np.where(held, HELD, 0)
    return matrix, side


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _bone_systems(posed: Posed, influences: Array, shares: Array, residuals: Residuals) -> Array:
    """A point that several bones carry pulls on each by its share. The gradient is exact, so the minimum is too."""
    systems, lever = np.zeros((len(posed.places), 8, 6)), np.empty(3)
    for r, n in enumerate(residuals.points):
        direction = residuals.directions[r, 0], residuals.directions[r, 1], residuals.directions[r, 2]
        for k in range(shares.shape[1]):
            if shares[n, k] == 0:
                break
            bone = influences[n, k]
            for i in range(3):
                lever[i] = posed.places[bone, i] - posed.places[0, i]
                for j in range(3):
                    lever[i] += posed.turns[bone, i, j] * (posed.rest[n, j] - posed.joints[bone, j])
            weight = shares[n, k] * residuals.weights[r]
            add_residual(systems[bone], (lever[0], lever[1], lever[2]), direction, residuals.gaps[r], weight)
    return systems


def standing(place: Array, rotation: Array) -> Array:
    """The usual pose, with the pelvis at this place and turned by this 3 x 3 rotation; or many of them."""
    poses = np.tile(USUAL, (*place.shape[:-1], 1))
    poses[..., :3], poses[..., 3:6] = place, rotation_vectors(rotation)
    return poses
