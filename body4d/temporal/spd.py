"""Geometry of symmetric positive definite (SPD) matrices. Functions take stacks of shape (..., size, size)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from body4d.temporal.clips import squared_distances
from body4d.temporal.parallel import thread_map
from sensors.arrays import Array
from sensors.errors import InputError


def matrix_function(matrices: Array, function: Callable[[Array], Array]) -> Array:
    """`function` applied to the eigenvalues of symmetric matrices."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.swapaxes(-1, -2)


def flatten(matrices: Array) -> Array:
    """The upper triangles of symmetric matrices, as vectors whose Euclidean norm is the Frobenius norm."""
    rows, columns = np.triu_indices(matrices.shape[-1])
    return matrices[..., rows, columns] * np.where(rows == columns, 1, np.sqrt(2))


def log_euclidean(a: Array, b: Array | None) -> Array:
    """‖log A - log B‖ (Arsigny, Fillard, Pennec and Ayache, 2006)."""
    first = flatten(matrix_function(a, np.log))
    second = first if b is None else flatten(matrix_function(b, np.log))
    centre = second.mean(axis=0)
    distances = np.sqrt(squared_distances(first - centre, second - centre))
    return distances if b is not None else np.triu(distances, 1) + np.triu(distances, 1).T


def affine_invariant(a: Array, b: Array | None) -> Array:
    """‖log(A^-½ B A^-½)‖ (Pennec, Fillard and Ayache, 2006)."""

    def from_one(matrix: Array, others: Array) -> Array:
        whitener = np.linalg.inv(np.linalg.cholesky(matrix))
        return np.linalg.norm(np.log(np.linalg.eigvalsh(whitener @ others @ whitener.T)), axis=1)

    return _by_rows(a, b, from_one)


def stein(a: Array, b: Array | None) -> Array:
    """The root of log det((A + B) / 2) - log det(AB) / 2, which is a metric (Sra, 2012)."""
    own, other = _log_determinants(a), _log_determinants(a if b is None else b)
    joint = _by_rows(a, b, lambda matrix, others: _log_determinants((matrix + others) / 2))
    if b is None:
        np.fill_diagonal(joint, own)
    return np.sqrt(np.maximum(joint - (own[:, None] + other) / 2, 0))


SPD_METRICS = {"log-euclidean": log_euclidean, "affine-invariant": affine_invariant, "stein": stein}


def spd_distances(a: ArrayLike, b: ArrayLike | None = None, metric: str = "log-euclidean") -> Array:
    """All distances between two stacks of SPD matrices, or within one, by a measure in `SPD_METRICS`."""
    if metric not in SPD_METRICS:
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(SPD_METRICS)}")
    first, second = as_spd(a), None if b is None else as_spd(b)
    if second is not None and first.shape[1] != second.shape[1]:
        raise InputError(f"matrices of sizes {first.shape[1]} and {second.shape[1]} cannot be compared")
    return SPD_METRICS[metric](first, second)


def as_spd(matrices: ArrayLike) -> Array:
    """A checked (count, size, size) stack; a single matrix becomes a stack of one."""
    stack = np.array(matrices, dtype=np.float64, ndmin=3, copy=None)
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.size or not np.isfinite(stack).all():
        raise InputError(f"expected finite square matrices, not an array of shape {stack.shape}")
    if (np.abs(stack - stack.swapaxes(1, 2)).max(axis=(1, 2)) > 1e-6 * np.abs(stack).max(axis=(1, 2))).any():
        raise InputError("a matrix is not symmetric")
    try:
        np.linalg.cholesky(stack)
    except np.linalg.LinAlgError:
        raise InputError("a matrix is not positive definite; make it with `covariance`, which always is") from None
    return stack


def _log_determinants(matrices: Array) -> Array:
    return 2 * np.log(np.diagonal(np.linalg.cholesky(matrices), axis1=1, axis2=2)).sum(axis=1)


def _by_rows(a: Array, b: Array | None, from_one: Callable[[Array, Array], Array]) -> Array:
    if b is not None:
        return np.array(thread_map(lambda matrix: from_one(matrix, b), a))
    upper = np.zeros((len(a), len(a)))
    for row, values in enumerate(thread_map(lambda row: from_one(a[row], a[row + 1 :]), range(len(a) - 1))):
        upper[row, row + 1 :] = values
    return upper + upper.T
