"""Normals of meshes and clouds."""

import numpy as np
from numpy.typing import ArrayLike

from sensors.arrays import Array
from sensors.normals import vertex_normals

__all__ = ["cloud_normals", "vertex_normals"]


def cloud_normals(points: Array, neighbours: int = 16, viewpoint: ArrayLike | None = None) -> Array:
    """(n, 3) unit normals of the planes through each point's neighbours, facing `viewpoint` or else outwards."""
    from scipy.spatial import KDTree

    near = points[KDTree(points).query(points, np.arange(min(neighbours, len(points))) + 1)[1]]
    near = near - near.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(near.mT @ near)[1][..., 0]
    outwards = points - points.mean(axis=0) if viewpoint is None else np.asarray(viewpoint) - points
    return np.where(np.einsum("ni,ni->n", normals, outwards)[:, None] < 0, -normals, normals)
