"""Nearest neighbours among a few thousand points, where a matrix product is several times quicker than a tree."""

import numpy as np

from sensors.core.arrays import Array

_BLOCK = 128


def nearest(queries: Array, keys: Array) -> Array:
    """For each of (n, dimensions) queries, the index of the nearest key."""
    centre = keys.mean(axis=0)
    left = np.ones((len(queries), keys.shape[1] + 1), np.float32)
    right = np.empty((keys.shape[1] + 1, len(keys)), np.float32)
    left[:, :-1], right[:-1] = queries - centre, (keys - centre).T
    right[-1] = -0.5 * (right[:-1] ** 2).sum(axis=0)
    return np.concatenate([(left[at : at + _BLOCK] @ right).argmax(axis=1) for at in range(0, len(left), _BLOCK)])
