"""Least squares for paths: each frame has its own normal equations, and neighbours are tied by differences."""

import numpy as np
from scipy.linalg import solveh_banded

from sensors.core.arrays import Array

# Seconds. Over shorter steps, accelerations would outweigh all else by more than floats can hold.
_SHORTEST_STEP = 0.004


def solve_path(
    times: Array, blocks: Array, sides: Array, smoothness: Array, stillness: Array, velocities: Array | float = 0.0
) -> Array:
    """The (frames, n) path x that minimises a sum over frames, in time linear in their number.

    The terms are `x' blocks x - 2 sides' x`, `smoothness * acceleration^2` and `stillness * (velocity - velocities)^2`.

    Args:
        times: (frames,) seconds, strictly increasing.
        blocks: (frames, n, n), symmetric. Only the upper triangle is read.
        sides: (frames, n).
        smoothness: (n,).
        stillness: (frames - 1, n).
        velocities: (frames - 1, n).
    """
    frames, size = sides.shape
    # LAPACK's lower band: entry k of an unknown's row ties it to the unknown k places on.
    band = np.zeros((frames, size, 2 * size + 1))
    for row in range(size):
        band[:, row, : size - row] = blocks[:, row, row:]
    rates = 1 / np.maximum(np.diff(times), _SHORTEST_STEP)[:, None]
    first, last = (2 * rate / (1 / rates[:-1] + 1 / rates[1:]) for rate in (rates[:-1], rates[1:]))
    for weights, stencil in ((stillness, (-rates, rates)), (smoothness, (first, -first - last, last))):
        for a, early in enumerate(stencil):
            for b, late in enumerate(stencil[a:]):
                band[a : a + len(early), :, b * size] += weights * early * late
    pulls, sides = stillness * velocities * rates, sides.copy()
    sides[1:] += pulls
    sides[:-1] -= pulls
    matrix = band.reshape(frames * size, -1).T[: frames * size]
    return solveh_banded(matrix, sides.ravel(), True, True, lower=True, check_finite=False).reshape(frames, size)
