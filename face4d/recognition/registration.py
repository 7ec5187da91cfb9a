"""Laying one head on others by ICP. Counterparts are found by projection, so no tree is built or searched."""

import numpy as np

from body4d.surface.rigid import motion
from face4d.recognition.head import COLUMNS, DIRECTIONS, ROWS, STEP, usual_head
from sensors.arrays import Array
from sensors.compiling import njit

# For each round: the metres beyond which a gap counts for little, and every how-manyth point is used.
_ROUNDS = np.array([(0.005, 5), (0.004, 5), (0.003, 3), (0.002, 2)])
# Neighbouring cells miss together, so each counts as if it missed by this much.
_MISFIT = 0.01
_USUAL_TURN, _USUAL_SHIFT = 0.1, 0.008


def gaps_between(radii: Array, trust: Array, heads: Array, places: Array) -> tuple[Array, Array]:
    """The gaps that remain in each of a head's cells, once it is moved and its expression changed to fit each other.

    Args:
        trust: how much each cell counts.
        heads: (heads, rows, columns, 5) float32: radii without gaps, normals and trust.
        places: which of them to fit.

    Returns:
        (places, rows, columns) each: the metres along the normal, and the other head's trust there.
    """
    usual, cells = usual_head(), np.flatnonzero(trust > 0)
    points = (DIRECTIONS * radii[..., None]).reshape(-1, 3)[cells]
    modes = (usual.expressions * usual.slant).reshape(-1, trust.size).T[cells]
    damping = _MISFIT**2 / np.r_[[_USUAL_TURN] * 3, [_USUAL_SHIFT] * 3, np.ones(modes.shape[1])] ** 2
    found = np.zeros((2, len(places), trust.size), np.float32)
    probe = (np.ascontiguousarray(part, np.float32) for part in (points, trust.ravel()[cells], modes))
    _fit(*probe, cells, damping, heads, places, found)
    gaps, other_trust = found.reshape(2, -1, ROWS, COLUMNS)
    return gaps, other_trust


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fit(
    points: Array, trust: Array, modes: Array, cells: Array, damping: Array, heads: Array, places: Array, found: Array
) -> None:
    size = len(damping)
    rows = np.zeros((len(points), size + 1), np.float32)
    for slot in range(len(places)):
        head, pose, totals = heads[places[slot]], np.eye(4), np.zeros(size)
        for turn in range(len(_ROUNDS) + 1):
            last = turn == len(_ROUNDS)
            scale, stride = (1.0, 1) if last else (_ROUNDS[turn, 0], int(_ROUNDS[turn, 1]))
            changes, used = modes @ totals[6:].astype(np.float32), 0
            for i in range(turn % stride, len(points), stride):
                x = pose[0, 0] * points[i, 0] + pose[0, 1] * points[i, 1] + pose[0, 2] * points[i, 2] + pose[0, 3]
                y = pose[1, 0] * points[i, 0] + pose[1, 1] * points[i, 1] + pose[1, 2] * points[i, 2] + pose[1, 3]
                z = pose[2, 0] * points[i, 0] + pose[2, 1] * points[i, 1] + pose[2, 2] * points[i, 2] + pose[2, 3]
                gap, other, row, column = _counterpart(head, x, y, z)
                gap -= changes[i]
                if last:
                    found[0, slot, cells[i]], found[1, slot, cells[i]] = gap, other
                elif other > 0:
                    inlier = 1 / (1 + (gap / scale) ** 2)
                    root = np.sqrt(stride * 2 * other * trust[i] / (other + trust[i]) * inlier * np.sqrt(inlier))
                    a, b, c = root * head[row, column, 1], root * head[row, column, 2], root * head[row, column, 3]
                    rows[used, 0], rows[used, 1], rows[used, 2] = y * c - z * b, z * a - x * c, x * b - y * a
                    rows[used, 3], rows[used, 4], rows[used, 5], rows[used, size] = a, b, c, root * gap
                    for mode in range(size - 6):
                        rows[used, 6 + mode] = root * modes[i, mode]
                    used += 1
            if used:
                products = (rows[:used].T @ rows[:used]).astype(np.float64)
                step = np.linalg.solve(
                    products[:size, :size] + np.diag(damping), products[size, :size] - damping * totals
                )
                pose, totals = motion(step) @ pose, totals + step


@njit(inline="always")
def _counterpart(head: Array, x: float, y: float, z: float) -> tuple[float, float, int, int]:
    """The gap along the normal from a point to the head, the trust there, and the nearest cell."""
    radius = np.sqrt(x * x + y * y + z * z) + 1e-9
    scale = 1 / STEP / np.sqrt(max(radius * (radius + z) / 2, 1e-9))
    down = min(max(ROWS // 2 - y * scale, 0), ROWS - 1.001)
    across = min(max(COLUMNS // 2 + x * scale, 0), COLUMNS - 1.001)
    r, c = int(down), int(across)
    down, across = down - r, across - c
    upper = head[r, c, 0] + across * (head[r, c + 1, 0] - head[r, c, 0])
    lower = head[r + 1, c, 0] + across * (head[r + 1, c + 1, 0] - head[r + 1, c, 0])
    trust = min(head[r, c, 4], head[r, c + 1, 4], head[r + 1, c, 4], head[r + 1, c + 1, 4])
    r, c = r + (down > 0.5), c + (across > 0.5)
    slant = max((head[r, c, 1] * x + head[r, c, 2] * y + head[r, c, 3] * z) / radius, 0.3)
    return (upper + down * (lower - upper) - radius) * slant, trust, r, c
