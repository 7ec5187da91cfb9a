"""Cutting the floor, a turntable and walls out of a scan."""

import numpy as np

from body4d.surface.repair import samples, surface_area
from sensors.core.arrays import Array, unit
from sensors.core.meshes import cells_of, mean_by, submesh
from sensors.core.surface import Surface

_MOST_PLANES, _SPOTS, _SAMPLES = 8, 1500, 1000
# Metres: the roughness of a plane, the most that a stand is thick, and the least that a person reaches from it when
# upright and when lying. Square metres: the smallest plane, and one that is too wide to be a side of a body.
_ROUGH, _THICKEST, _REACH, _LYING = 0.008, 0.35, 0.5, 0.12
_SMALLEST, _WIDE = 0.1, 1.0
# Metres: the highest that bathroom scales are, the band that holds their top, and the least that is weighed on them.
# Square metres: what feet leave of that top.
_SCALES, _BAND, _STANDING, _RIM = 0.08, 0.003, 1.0, 0.03
_CELL = 0.02


def without_ground(scan: Surface) -> tuple[Surface, list[Array]]:
    """The scan less what lies on or behind any wide plane at its edge, and those planes.

    A plane is (a, b, c, d), such that a x + b y + c z + d is the height above it.
    """
    planes: list[Array] = []
    while len(planes) < _MOST_PLANES:
        spots, area = _spots(scan)
        if (plane := _widest_plane(spots, area)) is None and (plane := _scales_on(planes, spots, area)) is None:
            break
        planes.append(plane)
        above = heights(scan.points, plane) > 1.5 * _ROUGH
        triangles = scan.triangles[above[scan.triangles].any(axis=1)]
        scan = Surface(*submesh(scan.points, triangles)) if len(triangles) else Surface(scan.points[above])
    return scan, planes


def floor_among(planes: list[Array], body: Array) -> Array | None:
    """The plane that these points of a body stand or sit on. A stand is found after the floor under it."""
    levels = ((plane, heights(body, plane)) for plane in reversed(planes))
    return next((plane for plane, level in levels if level.min() < 0.04 and level.max() > 0.8), None)


def heights(points: Array, plane: Array) -> Array:
    return points @ plane[:3] + plane[3]


def _spots(scan: Surface) -> tuple[Array, float]:
    """Points spread evenly over the scan, and its area."""
    if len(scan.triangles):
        return samples(scan.points, scan.triangles, _SPOTS)[0], surface_area(scan.points, scan.triangles)
    points = mean_by(cells_of(scan.points, _CELL), scan.points)
    # A slanting surface passes through more cells than its area would fill.
    return points[np.random.default_rng(0).integers(len(points), size=_SPOTS)], len(points) * _CELL**2 / 1.4


def _widest_plane(spots: Array, area: float) -> Array | None:
    """By RANSAC, among planes with the person on one side and little on the other."""
    spots = spots - (centre := spots.mean(axis=0))
    a, b, c = spots[np.random.default_rng(0).integers(len(spots), size=(3, _SAMPLES))]
    normals = unit(np.cross(b - a, c - a))
    normals *= -np.sign((normals * a).sum(axis=1, keepdims=True))
    levels = (normals @ spots.T - (normals * a).sum(axis=1, keepdims=True)).astype(np.float32)
    # A slice of a body holds about as much as the next slice does. Just over a floor there are only feet.
    flat, over = np.abs(levels) < _ROUGH, np.abs(levels - 2 * _ROUGH) < _ROUGH
    areas = (flat.sum(axis=1) - 3 * over.sum(axis=1)) * normals.any(axis=1) * area / len(spots)
    for place in np.argsort(-areas)[: (areas > _SMALLEST).sum()]:
        # A few spots may be scraps.
        lowest, highest = np.percentile(levels[place], [0.5, 99.5])
        if lowest > -_THICKEST and highest > (_LYING if areas[place] > _WIDE else _REACH):
            up = np.linalg.eigh(np.cov(spots[flat[place]].T))[1][:, 0]
            up *= np.sign(up @ normals[place])
            return np.r_[up, -up @ (spots[flat[place]].mean(axis=0) + centre)]
    return None


def _scales_on(planes: list[Array], spots: Array, area: float) -> Array | None:
    """The top of a low stand that is too small to be found but for being level with the floor."""
    tops = np.arange(1.5 * _ROUGH, _SCALES, _BAND / 2)[:, None]
    for plane in planes:
        levels = heights(spots, plane)
        flat, over = (np.abs(levels - tops - rise) < _BAND for rise in (0, 3 * _BAND))
        areas = (flat.sum(axis=1) - over.sum(axis=1)) * area / len(spots)
        if areas.max() > _RIM and np.percentile(levels, 99.5) > _STANDING:
            return plane - [0, 0, 0, np.median(levels[flat[areas.argmax()]])]
    return None
