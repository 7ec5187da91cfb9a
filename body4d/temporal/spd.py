"""Geometry of symmetric positive definite (SPD) matrices. Functions take stacks of shape (..., size, size)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from body4d.temporal.clips import choice, squared_distances
from body4d.temporal.parallel import by_rows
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
    from body4d.temporal.spd_spectra import log_norms

    whiteners, factors = np.tril(np.linalg.inv(np.linalg.cholesky(a))), np.linalg.cholesky(a if b is None else b)
    return by_rows(len(a), None if b is None else len(b), lambda row, part: log_norms(whiteners[row], factors[part]))


def stein(a: Array, b: Array | None) -> Array:
    """The root of log det((A + B) / 2) - log det(AB) / 2, which is a metric (Sra, 2012)."""
    others = a if b is None else b
    own, other = _log_determinants(a), _log_determinants(others)

    def from_one(row: int, part: slice) -> Array:
        return np.sqrt(np.maximum(_log_determinants((a[row] + others[part]) / 2) - (own[row] + other[part]) / 2, 0))

    return by_rows(len(a), None if b is None else len(b), from_one)


SPD_METRICS = {"log-euclidean": log_euclidean, "affine-invariant": affine_invariant, "stein": stein}


def spd_distances(a: ArrayLike, b: ArrayLike | None = None, metric: str = "log-euclidean") -> Array:
    """All distances between two stacks of SPD matrices, or within one, by a measure in `SPD_METRICS`."""
    first, second = as_spd(a), None if b is None else as_spd(b)
    if second is not None and first.shape[1] != second.shape[1]:
        raise InputError(f"matrices of sizes {first.shape[1]} and {second.shape[1]} cannot be compared")
    return choice(SPD_METRICS, metric, "metric")(first, second)


def spd_mean(matrices: ArrayLike, metric: str = "affine-invariant", iterations: int = 100) -> Array:
    """The matrix with the least summed squared distance to all, under `affine-invariant` or `log-euclidean`."""
    stack = as_spd(matrices)
    mean = matrix_function(matrix_function(stack, np.log).mean(axis=0), np.exp)
    for _ in range(choice({"affine-invariant": iterations, "log-euclidean": 0}, metric, "metric")):
        whitener = matrix_function(mean, lambda values: values**-0.5)
        values, vectors = np.linalg.eigh(whitener @ stack @ whitener)
        logs = np.log(values)
        slope = ((vectors * logs[:, None]) @ vectors.swapaxes(1, 2)).mean(axis=0)
        if np.linalg.norm(slope) < 1e-8:
            break
        # Whole steps overshoot when the matrices are far apart. This one suits the bounds on the curvature.
        halves = np.maximum(np.ptp(logs, axis=1) / 2, 1e-8)
        mean = spd_exp(flatten(slope) * 2 / (1 + np.mean(halves / np.tanh(halves))), mean)
    return mean


def spd_log(matrices: ArrayLike, base: ArrayLike) -> Array:
    """(count, size (size + 1) / 2) tangent vectors at `base`. Their norms are the affine-invariant distances."""
    whitener = matrix_function(as_spd(base)[0], lambda values: values**-0.5)
    return flatten(matrix_function(whitener @ as_spd(matrices) @ whitener, np.log))


def spd_exp(tangents: ArrayLike, base: ArrayLike) -> Array:
    """The matrices that tangent vectors at `base` lead to: the reverse of `spd_log`."""
    root, vectors = matrix_function(as_spd(base)[0], np.sqrt), np.asarray(tangents, dtype=np.float64)
    rows, columns = np.triu_indices(len(root))
    logs = np.empty((*vectors.shape[:-1], *root.shape))
    logs[..., rows, columns] = logs[..., columns, rows] = vectors / flatten(np.ones_like(root))
    return root @ matrix_function(logs, np.exp) @ root


def as_spd(matrices: ArrayLike) -> Array:
    """A checked (count, size, size) stack; a single matrix becomes a stack of one."""
    stack = np.array(matrices, dtype=np.float64, order="C", ndmin=3, copy=None)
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
