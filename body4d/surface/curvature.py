"""Principal curvatures of meshes and of pictures of heights. They are positive where the surface bulges outwards."""

import numpy as np

from body4d.surface.normals import vertex_normals
from sensors.arrays import Array, unit


def principal_curvatures(points: Array, triangles: Array, rings: int = 2) -> Array:
    """(vertices, 2), the greater first, from how the normal turns along the edges within `rings` of each vertex."""
    normals = vertex_normals(points, triangles)
    first, second = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    step, turn = points[second] - points[first], normals[second] - normals[first]
    moments = np.hstack([(step[:, :, None] * side[:, None]).reshape(-1, 9) for side in (step, turn)])
    for ring in range(rings):
        moments = moments[first] + moments[second] if ring else moments
        sums = [np.bincount(np.r_[first, second], np.r_[part, part], len(points)) for part in moments.T]
        moments = np.column_stack(sums)
    along = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    plane = np.stack([along, np.cross(normals, along)], axis=1)
    spread, turning = (plane @ part.reshape(-1, 3, 3) @ plane.mT for part in np.hsplit(moments, 2))
    operator = np.linalg.pinv(spread, hermitian=True) @ turning
    return np.linalg.eigvalsh((operator + operator.mT) / 2)[:, ::-1]


def height_normals(heights: Array, spacing: float) -> Array:
    """(..., rows, columns, 3) unit normals of pictures whose first row is the top, with x right, y up and z out."""
    down, across = np.gradient(heights, spacing, axis=(-2, -1))
    return unit(np.stack([-across, down, np.ones_like(heights)], axis=-1))


def height_curvatures(heights: Array, spacing: float) -> Array:
    """(..., rows, columns, 2), the greater first. NaN spreads to the two cells around it."""
    v, u = np.gradient(heights, spacing, axis=(-2, -1))
    (uv, uu), vv = np.gradient(u, spacing, axis=(-2, -1)), np.gradient(v, spacing, axis=-2)
    stretch = 1 + u * u + v * v
    mean = -((1 + v * v) * uu - 2 * u * v * uv + (1 + u * u) * vv) / (2 * stretch**1.5)
    apart = np.sqrt(np.maximum(mean**2 - (uu * vv - uv * uv) / stretch**2, 0))
    return np.stack([mean + apart, mean - apart], axis=-1)


def shape_index(curvatures: Array) -> Array:
    """Koenderink and van Doorn's: -1 in a cup, -0.5 in a rut, 0 on a saddle, 0.5 on a ridge and 1 on a cap."""
    greater, lesser = np.moveaxis(curvatures, -1, 0)
    return 2 / np.pi * np.arctan2(greater + lesser, greater - lesser)


def curvedness(curvatures: Array) -> Array:
    """How strongly the surface bends, whatever its shape: one over the radius on a sphere."""
    return np.sqrt(np.mean(curvatures**2, axis=-1))
