"""Array types and small helpers shared by every package."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
# No coordinate is larger. Some exporters write the largest float for "lost".
LARGEST = 1e15
_BATCH = 256


def frozen(values: ArrayLike, dtype: type = np.float64) -> Array:
    """A read-only copy. An array that is one already, and is no view of another, is shared."""
    shared = isinstance(values, np.ndarray) and values.flags.owndata and not values.flags.writeable
    return handed_over(np.array(values, dtype=dtype, order="C", copy=None if shared else True))


def handed_over(array: Array) -> Array:
    """A new array, made read-only so that a sequence takes it without a copy."""
    array.flags.writeable = False
    return array


def lengths(vectors: Array) -> Array:
    """Euclidean lengths along the last axis."""
    if np.ndim(vectors) > 2 and vectors.shape[-1] == 3:
        # einsum is slow to loop over so short an axis.
        squares = vectors * vectors
        return np.sqrt(squares[..., 0] + squares[..., 1] + squares[..., 2])
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Array) -> Array:
    """Vectors scaled to length 1 along the last axis; zero vectors stay zero."""
    return vectors / np.maximum(lengths(vectors), 1e-30)[..., None]


def or_zero(values: Array) -> Array:
    """Zero in place of NaN. On small arrays, `np.nan_to_num` takes several times as long."""
    return np.where(np.isnan(values), 0, values)


def finite_median(values: Array) -> Array:
    """The median of the finite values along the first axis; NaN, with no warning, where none is."""
    ordered = np.sort(values, axis=0)
    if (rows := len(ordered)) and np.isfinite(ordered[:: max(rows - 1, 1)]).all():
        return (ordered[(rows - 1) // 2] + ordered[rows // 2]) / 2
    count = np.isfinite(ordered).sum(axis=0, keepdims=True)
    low = np.take_along_axis(ordered, np.maximum(count - 1, 0) // 2, axis=0)
    high = np.take_along_axis(ordered, count // 2, axis=0)
    return (low[0] + high[0]) / 2


def finite_mean(values: Array, axis: int = 0, empty: float = np.nan) -> Array:
    """The mean of the finite values along an axis; `empty`, with no warning, where none is."""
    seen = np.isfinite(values)
    count = seen.sum(axis)
    return np.where(count, np.where(seen, values, 0).sum(axis) / np.maximum(count, 1), empty)


def radius(points: Array) -> Array:
    """The root-mean-square distance of each frame's (frames, joints, axes) points from their mean."""
    return np.sqrt(finite_mean(lengths(points - finite_mean(points, axis=1)[:, None]) ** 2, axis=1))


def best_rotation(points: Array, target: Array) -> Array:
    """The rotation R, never a reflection, that brings centred `points @ R` nearest to `target` (Kabsch, 1976)."""
    return nearest_rotation(points.mT @ target)


def nearest_rotation(matrices: Array) -> Array:
    """The rotation nearest to each square matrix, in the Frobenius norm."""
    left, _, right = np.linalg.svd(matrices)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def even_places(count: int, most: int) -> list[int]:
    """At most `most` of the places from 0 to `count - 1`, spread evenly from the first to the last."""
    return np.linspace(0, count - 1, min(most, count)).astype(int).tolist()


def batches(count: int, size: int = _BATCH) -> Iterator[Array]:
    """The indices up to `count`, in runs that are small enough to hold in memory."""
    return (np.arange(start, min(start + size, count)) for start in range(0, count, size))
