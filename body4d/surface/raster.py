"""Surfaces as pictures of heights, and back."""

from functools import lru_cache

import numpy as np

from sensors._runtime.compiling import njit
from sensors.core.arrays import Array


def rasterise(points: Array, triangles: Array, shape: tuple[int, int]) -> tuple[Array, Array, Array]:
    """The highest triangle over each cell of a grid.

    Args:
        points: (n, 3) as column, row and height. Cell centres lie at whole numbers.

    Returns:
        The heights, NaN where nothing is hit; the triangle hit, or -1; and its (rows, columns, 3) corner weights.
    """
    heights, hit, shares = np.full(shape, -np.inf), np.full(shape, -1), np.zeros((*shape, 3))
    _rasterise(np.array(points, float, order="C"), np.array(triangles, np.int64, order="C"), heights, hit, shares)
    return np.where(hit < 0, np.nan, heights), hit, shares


@njit(cache=True, nogil=True, error_model="numpy")
def _rasterise(points: Array, triangles: Array, heights: Array, hit: Array, shares: Array) -> None:
    rows, columns = heights.shape
    for number in range(len(triangles)):
        i, j, k = triangles[number, 0], triangles[number, 1], triangles[number, 2]
        ax, ay, bx, by, cx, cy = points[i, 0], points[i, 1], points[j, 0], points[j, 1], points[k, 0], points[k, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if not 0 < abs(area) < 1e15:
            continue
        for row in range(int(max(np.ceil(min(ay, by, cy)), 0)), int(min(max(ay, by, cy) + 1, rows))):
            for column in range(int(max(np.ceil(min(ax, bx, cx)), 0)), int(min(max(ax, bx, cx) + 1, columns))):
                v = ((column - ax) * (cy - ay) - (cx - ax) * (row - ay)) / area
                w = ((bx - ax) * (row - ay) - (column - ax) * (by - ay)) / area
                height = (1 - v - w) * points[i, 2] + v * points[j, 2] + w * points[k, 2]
                if min(v, w, 1 - v - w) >= -1e-9 and height > heights[row, column]:
                    heights[row, column], hit[row, column] = height, number
                    shares[row, column, 0], shares[row, column, 1], shares[row, column, 2] = 1 - v - w, v, w


def grid_mesh(points: Array, longest: float = np.inf) -> tuple[Array, Array]:
    """Join a (rows, columns, 3) picture of points, which face the viewer, by triangles with no edge over `longest`.

    Returns the flat numbers of the cells that are used, and triangles that count among those.
    """
    triangles = _grid_mesh(np.array(points, float, order="C").reshape(-1, 3), points.shape[1], float(longest) ** 2)
    used = np.zeros(points.size // 3, bool)
    used[triangles] = True
    return np.flatnonzero(used), (used.cumsum() - 1)[triangles]


@njit(cache=True, nogil=True)
def _grid_mesh(points: Array, columns: int, limit: float) -> Array:
    triangles, count = np.empty((2 * len(points), 3), np.int64), 0
    for a in range(len(points) - columns - 1):
        if a % columns == columns - 1:
            continue
        b, c, d = a + 1, a + columns, a + columns + 1
        falling = _apart(points, a, d) <= _apart(points, b, c) or np.isnan(points[b, 0] + points[c, 0])
        for i, j, k in ((a, c, d), (a, d, b)) if falling else ((a, c, b), (b, c, d)):
            if _apart(points, i, j) <= limit and _apart(points, j, k) <= limit and _apart(points, k, i) <= limit:
                triangles[count, 0], triangles[count, 1], triangles[count, 2] = i, j, k
                count += 1
    return triangles[:count]


@njit(inline="always")
def _apart(points: Array, i: int, j: int) -> float:
    return (points[i, 0] - points[j, 0]) ** 2 + (points[i, 1] - points[j, 1]) ** 2 + (points[i, 2] - points[j, 2]) ** 2


def blurred(values: Array, weights: Array, sigma: float) -> tuple[Array, Array]:
    """The weighted Gaussian mean of (..., rows, columns) pictures, `sigma` cells wide, and the mean weight behind it.

    Cells of weight 0 may hold NaN. The mean is 0 where no weight reaches.
    """
    precision = np.result_type(values, weights, np.float32)
    down, across = (_gaussian(size, sigma, precision) for size in values.shape[-2:])
    support = down @ weights @ across
    return down @ np.where(weights > 0, values * weights, 0) @ across / np.maximum(support, 1e-12), support


@lru_cache(maxsize=64)
def _gaussian(size: int, sigma: float, precision: np.dtype) -> Array:
    steps = np.subtract.outer(np.arange(size), np.arange(size)) / sigma
    return (np.where(np.abs(steps) < 4, np.exp(-0.5 * steps**2), 0) / (sigma * np.sqrt(2 * np.pi))).astype(precision)
