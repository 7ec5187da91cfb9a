"""One Gauss-Newton step of point-to-plane registration (Chen and Medioni, 1992), with optional linear modes.

The unknowns are a rotation vector, a shift, and a weight for each mode. Callers differ only in how they find each
point's counterpart. Nothing here calls BLAS, so compiled callers start without loading SciPy.
"""

import numpy as np

from sensors._runtime.compiling import njit
from sensors.core.arrays import Array


@njit(cache=True, nogil=True, fastmath=True)
def residual_rows(points: Array, normals: Array, offsets: Array, weights: Array, modes: Array) -> Array:
    """The weighted Jacobian, transposed, with the residuals as its last row. Points of no weight are left out.

    Args:
        points, normals: (n, 3).
        offsets: (n,) how far each point should move along its normal.
        weights: (n,) how much each point counts.
        modes: (modes, n) how far a unit of each mode moves each point along its normal.
    """
    # Plain loops, since numba takes long to compile an array expression.
    used, roots, count = np.empty(len(weights), np.intp), np.empty(len(weights)), 0
    for i in range(len(weights)):
        if weights[i] > 0:
            used[count], roots[count] = i, np.sqrt(weights[i])
            count += 1
    rows = np.empty((len(modes) + 7, count), modes.dtype)
    for place in range(count):
        i = used[place]
        for a in range(3):
            b, c = (a + 1) % 3, (a + 2) % 3
            rows[a, place] = roots[place] * (points[i, b] * normals[i, c] - points[i, c] * normals[i, b])
            rows[3 + a, place] = roots[place] * normals[i, a]
        rows[-1, place] = roots[place] * offsets[i]
    for mode in range(len(modes)):
        for place in range(count):
            rows[6 + mode, place] = roots[place] * modes[mode, used[place]]
    return rows


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def solve_step(rows: Array, precision: Array, current: Array) -> Array:
    """The step that best explains `residual_rows`, under a prior of this `precision` on `current` plus the step."""
    size = len(precision)
    system = np.empty((size, size + 1))
    for a in range(size):
        for b in range(a, size + 1):
            total = rows.dtype.type(0)
            for i in range(rows.shape[1]):
                total += rows[a, i] * rows[b, i]
            system[a, b] = total
            if b < size:
                system[b, a] = total
        system[a, a] += precision[a]
        system[a, size] -= precision[a] * current[a]
    # Gauss-Jordan elimination needs no pivoting, since the system is positive definite.
    for a in range(size):
        for b in range(size):
            if b != a:
                factor = system[b, a] / system[a, a]
                for c in range(a, size + 1):
                    system[b, c] -= factor * system[a, c]
    step = np.empty(size)
    for a in range(size):
        step[a] = system[a, size] / system[a, a]
    return step
