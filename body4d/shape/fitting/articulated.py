"""The one Gauss-Newton step for a pose, whether the evidence is joints, a depth picture or a scan.

Each residual pulls on one bone, so the normal equations follow the tree of bones. They are solved from the tips to the
pelvis and back, in time linear in the bones, as in the articulated-body algorithm (Featherstone, 1983).

A bone's motion is a turn about the pelvis and a shift. Its system is the 6 x 6 normal matrix for that motion, and the
right side twice: one copy is reduced with the matrix, and the other tells which way a joint is pushed.
"""

import numpy as np

from sensors._runtime.compiling import njit
from sensors.core.arrays import Array
from sensors.models.rig import HIGHEST, LOWEST

# The stiffness against any step, and against one that would pass a joint's limit.
DAMPING, HELD = 10.0, 1e9
# Radians or metres: the longest step that is taken, and one that is too short to matter.
_LONGEST_STEP, CONVERGED = 0.6, 0.004


@njit(inline="always")
def add_residual(system: Array, lever: tuple, direction: tuple, gap: float, weight: float) -> None:
    """Ask the point at `lever` from the pelvis to move by a gap along a direction, in its bone's (8, 6) system."""
    (x, y, z), (u, v, w) = lever, direction
    row = (y * w - z * v, z * u - x * w, x * v - y * u, u, v, w)
    for a in range(6):
        for b in range(6):
            system[a, b] += weight * row[a] * row[b]
        system[6, a] += weight * row[a] * gap
        system[7, a] = system[6, a]


@njit(cache=True, nogil=True)
def take_step(pose: Array, step: Array) -> float:
    """Moves the pose in place, not too far and within the limits. Returns the greatest change that was asked for."""
    longest = 0.0
    for k in range(3, len(pose)):
        longest = max(longest, abs(step[k]))
    for k in range(len(pose)):
        pose[k] = min(max(pose[k] + step[k] / max(longest / _LONGEST_STEP, 1), LOWEST[k]), HIGHEST[k])
    # A rotation vector cannot be steered near a whole turn, so the pelvis takes the short way round.
    angle = np.sqrt(pose[3] ** 2 + pose[4] ** 2 + pose[5] ** 2)
    for k in range(3, 6 if angle > np.pi else 3):
        pose[k] *= 1 - 2 * np.pi / angle
    return max(longest, abs(step[0]), abs(step[1]), abs(step[2]))


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def solve_step(
    systems: Array,
    parents: Array,
    pivots: Array,
    axes: Array,
    pose: Array,
    expected: Array,
    precision: Array,
    step: Array,
) -> None:
    """Fills in the `step` that solves the bones' systems under a prior of `expected` angles."""
    motions, gains, moves = np.zeros((len(pose), 6)), np.zeros((len(pose), 8)), np.zeros((len(parents), 6))
    for k in range(len(pose) - 1, -1, -1):
        bone, axis = max(k // 3 - 1, 0), k % 3
        for i in range(3):
            j, m = (i + 1) % 3, (i + 2) % 3
            moment = (pivots[bone, j] - pose[j]) * axes[bone, axis, m]
            moment -= (pivots[bone, m] - pose[m]) * axes[bone, axis, j]
            motions[k, i], motions[k, 3 + i] = (axes[bone, axis, i], moment) if k > 2 else (0.0, 1.0 * (i == k))
        for a in range(8):
            gain = precision[k] * (expected[k] - pose[k]) if a > 5 else 0.0
            for b in range(6):
                gain += systems[bone, a, b] * motions[k, b]
            gains[k, a] = gain
        at_limit = pose[k] >= HIGHEST[k] if gains[k, 7] > 0 else pose[k] <= LOWEST[k]
        stiffness = precision[k] + DAMPING + (HELD if at_limit else 0.0)
        for a in range(6):
            stiffness += gains[k, a] * motions[k, a]
        for a in range(6, -1, -1):
            for b in range(6):
                systems[bone, a, b] -= gains[k, a] * gains[k, b] / stiffness
        for a in range(7):
            gains[k, a] /= stiffness
        for a in range(8 if bone and not axis else 0):
            for b in range(6):
                systems[parents[bone], a, b] += systems[bone, a, b]
    for k in range(len(pose)):
        bone, change = max(k // 3 - 1, 0), gains[k, 6]
        before = parents[bone] if bone and not k % 3 else bone
        for a in range(6):
            change -= gains[k, a] * moves[before, a]
        for a in range(6):
            moves[bone, a] = moves[before, a] + change * motions[k, a]
        step[k] = change
