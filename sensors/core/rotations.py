"""Rotation matrices. On the single frames of a live stream, SciPy's take several times as long."""

import numpy as np

from sensors.core.arrays import Array, lengths

# `vector @ _CROSS` is the matrix of the cross product with that vector, flattened.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).mT.reshape(3, 9)


def rotation_matrices(vectors: Array) -> Array:
    """(..., 3, 3) from (..., 3) rotation vectors, by Rodrigues' formula."""
    angles = lengths(vectors)[..., None, None] + 1e-30
    cross = (vectors @ _CROSS).reshape(*vectors.shape, 3) / angles
    return np.eye(3) + np.sin(angles) * cross + (1 - np.cos(angles)) * cross @ cross


def turn_between(start: Array, end: Array) -> Array:
    """(..., 3, 3) the least rotations that take unit vectors to others, which are not their opposites."""
    outer = end[..., None] * start[..., None, :]
    cross = outer - outer.mT
    return np.eye(3) + cross + cross @ cross / (1 + (start * end).sum(axis=-1))[..., None, None]
