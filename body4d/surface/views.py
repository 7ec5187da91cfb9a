"""Meshes and clouds as depth pictures, seen from far enough for the rays to be almost parallel."""

import numpy as np
from numba import njit

from body4d.surface.range_image import RangeImage
from body4d.surface.raster import rasterise
from sensors.arrays import Array
from sensors.camera import Camera
from sensors.surface import Surface

_DISTANCE = 8.0
_MOST_POINTS, _NEIGHBOURS = 300_000, 5


def view_of(surface: Surface, pose: Array, pixel: float, size: int, spacing: float = 0.0) -> RangeImage:
    """A square picture of `size` pixels, each `pixel` metres wide, that looks at the pose's origin from its +z.

    Args:
        spacing: for a cloud, the metres between its points, from `spacing_of`.
    """
    focal, middle = _DISTANCE / pixel, (size - 1) / 2
    camera = Camera(size, size, focal, focal, middle, middle).placed(
        pose[:3, 3] + _DISTANCE * pose[:3, 2], pose[:3, :3]
    )
    pixels, depths = camera.project(surface.points)
    if len(surface.triangles):
        depth = -rasterise(np.c_[pixels, -depths], surface.triangles, (size, size))[0]
    else:
        depth = _splat(np.c_[pixels, depths], size, float(np.clip(0.8 * spacing / pixel, 0.75, 8)), 0.006 + 2 * spacing)
    return RangeImage(depth.astype(np.float32), camera)


def spacing_of(points: Array) -> float:
    """The usual metres between the points of a cloud."""
    stride = len(points) // _MOST_POINTS + 1
    return float(np.median(_reach(points[::stride], len(points) // stride // 2000 + 1)) / np.sqrt(stride))


def without_strays(points: Array) -> Array:
    """A cloud less the points that lie far from all others."""
    points = points[:: len(points) // _MOST_POINTS + 1]
    reach = _reach(points, 1)
    return points[reach <= 3 * np.median(reach)]


def _reach(points: Array, stride: int) -> Array:
    from scipy.spatial import KDTree

    return KDTree(points, balanced_tree=False).query(points[::stride], [min(_NEIGHBOURS, len(points))])[0][:, 0]


@njit(cache=True, nogil=True, error_model="numpy")
def _splat(points: Array, size: int, radius: float, thickness: float) -> Array:
    """Points as discs. The first pass finds the nearest layer, and the second takes its mean."""
    front, moment, total = np.full((size, size), np.inf), np.zeros((size, size)), np.zeros((size, size))
    for averaging in (False, True):
        for place in range(len(points)):
            x, y, depth = points[place, 0], points[place, 1], points[place, 2]
            if not (-radius < x < size + radius and -radius < y < size + radius):
                continue
            for row in range(int(max(y - radius + 1, 0)), int(min(y + radius + 1, size))):
                for column in range(int(max(x - radius + 1, 0)), int(min(x + radius + 1, size))):
                    weight = 1 - ((row - y) ** 2 + (column - x) ** 2) / radius**2
                    if weight > 0 and not averaging:
                        front[row, column] = min(front[row, column], depth)
                    elif weight > 0 and depth < front[row, column] + thickness:
                        moment[row, column] += weight**2 * depth
                        total[row, column] += weight**2
    return moment / total
