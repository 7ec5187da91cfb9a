"""Connected pieces of a depth picture, and what is known of each."""

from typing import NamedTuple

import numpy as np
from numba import njit

from body4d.depth.planes import CELL, Planes
from sensors.arrays import Array

MOVED = 0.88
_STEP = 0.03
_SAME_PLACE = 0.06
_GAP = 3


class Blobs(NamedTuple):
    """Sums over the pixels of each piece, and its box. `labels` has each pixel's piece, or -1.

    Attributes:
        squares: the sum of depth², which is the area times the focal length squared.
        grounded: the pixels that touch a plane of the room.
        smooth, flat: the pixels that are away from edges, and those of them on a surface with no curve.
        moved: the pixels in front of something that was once seen there.
        known: the pixels at which the person was in the frame before.
    """

    labels: Array
    pixels: Array
    depths: Array
    squares: Array
    grounded: Array
    smooth: Array
    flat: Array
    moved: Array
    known: Array
    top: Array
    bottom: Array
    left: Array
    right: Array


def find_blobs(depth: Array, planes: Planes, farthest: Array, person: Array) -> Blobs:
    """What is left of a picture without its planes. `farthest` and `person` are depth pictures of the past."""
    step = _STEP + 2 * planes.noise
    labels, count = _label(depth, planes.taken, step)
    return Blobs(labels, *_measure(depth, labels, count, planes.taken, planes.flat, farthest, person, step).T)


@njit(cache=True, nogil=True)
def _label(depth: Array, taken: Array, step: float) -> tuple[Array, int]:
    height, width = depth.shape
    labels, stack, count = np.full(depth.shape, -1, np.int32), np.empty((depth.size, 2), np.int32), 0
    for start in np.ndindex(height, width):
        if depth[start] <= 0 or taken[start] or labels[start] >= 0:
            continue
        labels[start], stack[0, 0], stack[0, 1], size = count, start[0], start[1], 1
        while size:
            size -= 1
            i, j = np.intp(stack[size, 0]), np.intp(stack[size, 1])
            for row, column in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
                if not (0 <= row < height and 0 <= column < width) or labels[row, column] >= 0 or taken[row, column]:
                    continue
                if abs(depth[row, column] - depth[i, j]) < step * depth[i, j]:
                    labels[row, column], stack[size, 0], stack[size, 1] = count, row, column
                    size += 1
        count += 1
    return labels, count


@njit(cache=True, nogil=True)
def _measure(
    depth: Array, labels: Array, count: int, taken: Array, flat: Array, farthest: Array, person: Array, step: float
) -> Array:
    height, width = depth.shape
    table = np.zeros((count, 12))
    table[:, 8], table[:, 10] = height, width
    for pixel in np.flatnonzero(labels >= 0):
        i, j = divmod(pixel, width)
        blob = labels[i, j]
        z, grounded, moved = depth[i, j], False, True
        for row, column in ((i - 2, j), (i + 2, j), (i, j - 2), (i, j + 2)):
            if 0 <= row < height and 0 <= column < width:
                grounded |= taken[row, column] & (abs(depth[row, column] - z) < step * z)
                # Edges flicker, so only the inside of a changed patch counts.
                moved &= (labels[row, column] == blob) & (z < MOVED * farthest[row, column])
        kind = flat[min(i // CELL, flat.shape[0] - 1), min(j // CELL, flat.shape[1] - 1)]
        table[blob, 0] += 1
        table[blob, 1] += z
        table[blob, 2] += z * z
        table[blob, 3] += grounded
        table[blob, 4] += kind >= 0
        table[blob, 5] += kind > 0
        table[blob, 6] += moved & (z < MOVED * farthest[i, j])
        table[blob, 7] += abs(person[i, j] - z) < _SAME_PLACE * z
        table[blob, 8], table[blob, 9] = min(table[blob, 8], i), i + 1
        table[blob, 10], table[blob, 11] = min(table[blob, 10], j), max(table[blob, 11], j + 1)
    return table


@njit(cache=True, nogil=True)
def gather(labels: Array, main: int, allowed: Array) -> Array:
    """The pixels of one piece, and of the `allowed` ones that adjoin it or each other in the picture."""
    joined = np.zeros(len(allowed) + 1, np.bool_)
    joined[main], growing = True, allowed.sum() > allowed[main]
    while growing:
        growing = False
        for i, j in np.ndindex(labels.shape):
            blob = labels[i, j]
            if blob >= 0 and allowed[blob] and not joined[blob]:
                for other in labels[max(i - _GAP, 0) : i + _GAP + 1, max(j - _GAP, 0) : j + _GAP + 1].flat:
                    joined[blob] |= joined[other]
                growing |= joined[blob]
    mask = np.empty(labels.shape, np.bool_)
    for i, j in np.ndindex(labels.shape):
        mask[i, j] = joined[labels[i, j]]
    return mask
