"""Normals at the vertices of a mesh. They are apart from `meshes`, which loads without numba."""

import numpy as np

from sensors.arrays import Array, unit
from sensors.compiling import njit


def vertex_normals(points: Array, triangles: Array) -> Array:
    """(n, 3) unit normals, from the triangles at each vertex by their area. Anticlockwise is outside."""
    return unit(_summed_normals(np.array(points, float, order="C"), np.array(triangles, np.int64, order="C")))


@njit(cache=True, nogil=True)
def _summed_normals(points: Array, triangles: Array) -> Array:
    sums = np.zeros_like(points)
    for number in range(len(triangles)):
        i, j, k = triangles[number, 0], triangles[number, 1], triangles[number, 2]
        for axis in range(3):
            a, b = (axis + 1) % 3, (axis + 2) % 3
            part = (points[j, a] - points[i, a]) * (points[k, b] - points[i, b])
            part -= (points[j, b] - points[i, b]) * (points[k, a] - points[i, a])
            sums[i, axis] += part
            sums[j, axis] += part
            sums[k, axis] += part
    return sums
