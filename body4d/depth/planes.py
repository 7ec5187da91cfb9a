"""Finding the floor, walls and table tops of a depth picture, in any unit.

On a plane, inverse depth is linear in the x and y of a pixel's ray. Errors here are shares of the depth.
"""

from typing import NamedTuple

import numpy as np

from sensors._runtime.compiling import njit
from sensors.core.arrays import Array

CELL = 8
_SLACK = 0.004
_ROUGHEST = 0.05
_MOST_PLANES = 60
_SPREAD_CELLS = 2
# The least (share of the picture, square metres) that no part of a body fills. Either is enough.
_LEVEL, _UPRIGHT, _UPRIGHT_WITHOUT_UNITS = (0.025, 0.4), (0.35, 1.1), (0.18, np.inf)
_LEAST_FLOOR_MARGIN = 0.025


class Planes(NamedTuple):
    """What is flat in a picture.

    Attributes:
        taken: the pixels that belong to the room.
        flat: for each square of `CELL` pixels, 1 on a surface with no curve, 0 on another, and -1 on an edge.
        noise: the typical error of a pixel.
        floor: the lowest level surface, as in `PersonDetection`; or None.
    """

    taken: Array
    flat: Array
    noise: float
    floor: Array | None


def find_planes(depth: Array, rays: Array, focal: float, metric: bool) -> Planes:
    """Grow planes from small squares of a picture that has 0 for missing, and keep those too large for a body."""
    moments = _moments(depth, rays)
    regions, table, noise = _grow(moments)
    planes, (errors, roughness, cells, squares) = table[:, :3], table[:, 3:].T
    sizes = np.sqrt((planes**2).sum(axis=1))
    level = np.abs(planes[:, 1]) > 0.75 * sizes
    least = np.where(level[:, None], _LEVEL, _UPRIGHT if metric else _UPRIGHT_WITHOUT_UNITS)
    large = cells >= least[:, 0] * regions.size
    if metric:
        large |= (cells >= 8) & (squares * (CELL / focal) ** 2 >= least[:, 1])
    kept = np.flatnonzero(large)[:_MOST_PLANES]
    margins = np.maximum(3.5 * errors + _SLACK, np.where(level, _LEAST_FLOOR_MARGIN, 0))
    taken = _take(depth, rays, moments, regions, kept, planes[kept], margins[kept])
    flat = np.append((cells >= 5) & (errors < 1.2 * roughness + 3e-4), -1)[regions].astype(np.int8)
    floors = [np.append(planes[p] * [-1, -1, 1], 1) / sizes[p] for p in kept if level[p] and planes[p, 1] < 0]
    return Planes(taken, flat, noise, max(floors, key=lambda floor: floor[3], default=None))


@njit(cache=True, nogil=True, error_model="numpy")
def _moments(depth: Array, rays: Array) -> Array:
    """For each square, the sums of 1, x, y, w, xx, xy, yy, xw, yw and ww, where w is inverse depth."""
    moments = np.zeros((depth.shape[0] // CELL, depth.shape[1] // CELL, 10))
    for i in range(moments.shape[0]):
        for j in range(moments.shape[1]):
            n = sx = sy = sw = xx = xy = yy = xw = yw = ww = 0.0
            for row in range(i * CELL, (i + 1) * CELL):
                for column in range(j * CELL, (j + 1) * CELL):
                    if depth[row, column] > 0:
                        x, y = np.float64(rays[row, column, 0]), np.float64(rays[row, column, 1])
                        w = 1 / np.float64(depth[row, column])
                        n, sx, sy, sw = n + 1, sx + x, sy + y, sw + w
                        xx, xy, yy, xw, yw, ww = xx + x * x, xy + x * y, yy + y * y, xw + x * w, yw + y * w, ww + w * w
            for place, total in enumerate((n, sx, sy, sw, xx, xy, yy, xw, yw, ww)):
                moments[i, j, place] = total
    return moments


@njit(cache=True, error_model="numpy")
def _fit(m: Array) -> tuple[float, float, float]:
    x, y, w = m[1] / m[0], m[2] / m[0], m[3] / m[0]
    xx, xy, yy, xw, yw = m[4] - x * m[1], m[5] - x * m[2], m[6] - y * m[2], m[7] - w * m[1], m[8] - w * m[2]
    a, b = (xw * yy - yw * xy) / (xx * yy - xy * xy), (yw * xx - xw * xy) / (xx * yy - xy * xy)
    return a, b, w - a * x - b * y


@njit(cache=True, error_model="numpy")
def _error(m: Array, plane: tuple[float, float, float]) -> float:
    a, b, c = plane
    fitted = a * a * m[4] + b * b * m[6] + c * c * m[0] + 2 * (a * b * m[5] + a * c * m[1] + b * c * m[2])
    return np.sqrt(max(m[9] + fitted - 2 * (a * m[7] + b * m[8] + c * m[3]), 0.0) * m[0]) / m[3]


@njit(cache=True, nogil=True, error_model="numpy")
def _grow(moments: Array) -> tuple[Array, Array, float]:
    """Each square's region or -1; a row of (a, b, c, error, roughness, squares, summed depth²) a region; the noise."""
    height, width = moments.shape[:2]
    cells = moments.reshape(-1, 10)
    rough = np.full(len(cells), np.inf)
    for cell in range(len(cells)):
        if cells[cell, 0] >= 0.6 * CELL * CELL:
            rough[cell] = _error(cells[cell], _fit(cells[cell]))
    order = np.argsort(rough)[: np.sum(rough < _ROUGHEST)]
    noise = rough[order[len(order) // 2]] if len(order) else 0.0
    regions, queue, table, count = np.full(len(cells), -1), np.empty(len(cells), np.intp), np.zeros((len(cells), 7)), 0
    for seed in order:
        if regions[seed] >= 0 or rough[seed] > 3 * noise + _SLACK:
            continue
        total, regions[seed], queue[0], done, size = cells[seed].copy(), count, seed, 0, 1
        roughness, plane, squares = rough[seed], _fit(total), 0.0
        while done < size:
            i, j = divmod(queue[done], width)
            squares += (cells[queue[done], 0] / cells[queue[done], 3]) ** 2
            done += 1
            for row, column in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
                cell = row * width + column
                if not (0 <= row < height and 0 <= column < width) or regions[cell] >= 0 or rough[cell] > _ROUGHEST:
                    continue
                if _error(cells[cell], plane) < 1.5 * max(roughness / size, noise) + _SLACK:
                    total += cells[cell]
                    regions[cell], queue[size], plane = count, cell, _fit(total)
                    size, roughness = size + 1, roughness + rough[cell]
        for place, value in enumerate((*plane, _error(total, plane), roughness / size, float(size), squares)):
            table[count, place] = value
        count += 1
    return regions.reshape(height, width), table[:count], noise


@njit(cache=True, nogil=True, error_model="numpy")
def _take(
    depth: Array, rays: Array, moments: Array, regions: Array, kept: Array, planes: Array, margins: Array
) -> Array:
    """The pixels on these planes. One with things behind it, such as a table top, counts only near its own squares."""
    taken, xs, ys = np.zeros(depth.shape, np.bool_), rays[:, :, 0].copy(), rays[:, :, 1].copy()
    close = np.empty(depth.shape[1], np.bool_)
    for place in range(len(kept)):
        a, b, c, margin = planes[place, 0], planes[place, 1], planes[place, 2], margins[place]
        near, seen, behind = np.zeros((regions.shape[0], regions.shape[1]), np.bool_), 0, 0
        for i in range(regions.shape[0]):
            for j in range(regions.shape[1]):
                if regions[i, j] >= 0:
                    m = moments[i, j]
                    seen, behind = seen + 1, behind + (a * m[1] + b * m[2] + c * m[0] > m[3] * (1 + 2 * margin))
                if regions[i, j] == kept[place]:
                    top, left = max(i - _SPREAD_CELLS, 0), max(j - _SPREAD_CELLS, 0)
                    near[top : i + _SPREAD_CELLS + 1, left : j + _SPREAD_CELLS + 1] = True
        bounds_room = behind < 0.03 * seen
        farthest = np.inf if bounds_room else margin
        for row in range(depth.shape[0]):
            if row % CELL == 0:
                for column in range(len(close)):
                    i, j = min(row // CELL, near.shape[0] - 1), min(column // CELL, near.shape[1] - 1)
                    close[column] = bounds_room or near[i, j]
            x, y, z, on = xs[row], ys[row], depth[row], taken[row]
            for column in range(len(close)):
                beyond = (a * x[column] + b * y[column] + c) * z[column] - 1
                on[column] |= (beyond > -margin) & (beyond < farthest) & close[column]
    return taken
