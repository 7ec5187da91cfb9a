"""Geometry of symmetric positive definite (SPD) matrices. Functions take stacks of shape (..., size, size)."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from body4d.temporal.clips import by_rows, choice, squared_distances
from sensors.core.arrays import Array
from sensors.core.errors import InputError

# A measure prepares one stack, and returns this: the distances to it from another stack, or with None within it.
Distances = Callable[[Array | None], Array]


def matrix_function(matrices: Array, function: Callable[[Array], Array]) -> Array:
    """`function` applied to the eigenvalues of symmetric matrices."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.swapaxes(-1, -2)


def flatten(matrices: Array) -> Array:
    """The upper triangles of symmetric matrices, as vectors whose Euclidean norm is the Frobenius norm."""
    rows, columns, weights = _triangle(matrices.shape[-1])
    return matrices[..., rows, columns] * weights


@cache
def _triangle(size: int) -> tuple[Array, Array, Array]:
    rows, columns = np.triu_indices(size)
    return rows, columns, np.where(rows == columns, 1, np.sqrt(2))


def log_euclidean(others: Array) -> Distances:
    """‖log A - log B‖ (Arsigny, Fillard, Pennec and Ayache, 2006)."""
    logs = flatten(matrix_function(others, np.log))
    logs -= (centre := logs.mean(axis=0))

    def from_all(a: Array | None) -> Array:
        if a is not None:
            return np.sqrt(squared_distances(flatten(matrix_function(a, np.log)) - centre, logs))
        upper = np.triu(np.sqrt(squared_distances(logs, logs)), 1)
        return upper + upper.T

    return from_all


def affine_invariant(others: Array) -> Distances:
    """‖log(A^-½ B A^-½)‖ (Pennec, Fillard and Ayache, 2006)."""
    from body4d.temporal._kernels.spd_spectra import log_norms

    factors = np.linalg.cholesky(others)

    def from_all(a: Array | None) -> Array:
        whiteners = np.tril(np.linalg.inv(factors if a is None else np.linalg.cholesky(a)))
        columns = None if a is None else len(others)
        return by_rows(len(whiteners), columns, lambda row, part: log_norms(whiteners[row], factors[part]))

    return from_all


def stein(others: Array) -> Distances:
    """The root of log det((A + B) / 2) - log det(AB) / 2, which is a metric (Sra, 2012)."""
    other = _log_determinants(others)

    def from_all(a: Array | None) -> Array:
        first, own = (others, other) if a is None else (a, _log_determinants(a))

        def from_one(row: int, part: slice) -> Array:
            return _log_determinants((first[row] + others[part]) / 2) - (own[row] + other[part]) / 2

        return np.sqrt(np.maximum(by_rows(len(first), None if a is None else len(others), from_one), 0))

    return from_all


SPD_METRICS = {"log-euclidean": log_euclidean, "affine-invariant": affine_invariant, "stein": stein}


def spd_distances(a: ArrayLike, b: ArrayLike | None = None, metric: str = "log-euclidean") -> Array:
    """Distances between symmetric positive definite matrices.

    Args:
        a: (count, size, size).
        b: other matrices. By default, `a` itself.
        metric: `log-euclidean`, `affine-invariant` or `stein`.

    Returns:
        (len(a), len(b)) distances.

    References:
        Arsigny, Fillard, Pennec and Ayache (2006), Magnetic Resonance in Medicine.
        Pennec, Fillard and Ayache (2006), International Journal of Computer Vision.
    """
    first, measure = as_spd(a), choice(SPD_METRICS, metric, "metric")
    if b is None:
        return measure(first)(None)
    if first.shape[1] != (second := as_spd(b)).shape[1]:
        raise InputError(f"matrices of sizes {first.shape[1]} and {second.shape[1]} cannot be compared")
    return measure(second)(first)


def spd_mean(matrices: ArrayLike, metric: str = "affine-invariant", iterations: int = 100) -> Array:
    """The positive definite matrix with the least summed squared distance to all the given ones.

    Args:
        matrices: (count, size, size) symmetric positive definite matrices.
        metric: `affine-invariant` or `log-euclidean`.
        iterations: the most steps of refinement.

    Returns:
        (size, size).

    References:
        Pennec, Fillard and Ayache (2006), International Journal of Computer Vision.
    """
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
    """The logarithm map of positive definite matrices.

    Args:
        matrices: (count, size, size) symmetric positive definite matrices.
        base: the (size, size) matrix at which the tangent space lies.

    Returns:
        (count, size (size + 1) / 2) tangent vectors, whose norms are the affine-invariant distances.

    References:
        Pennec, Fillard and Ayache (2006), International Journal of Computer Vision.
    """
    whitener = matrix_function(as_spd(base)[0], lambda values: values**-0.5)
    return flatten(matrix_function(whitener @ as_spd(matrices) @ whitener, np.log))


def spd_exp(tangents: ArrayLike, base: ArrayLike) -> Array:
    """The exponential map of positive definite matrices, which is the reverse of `spd_log`.

    Args:
        tangents: (count, size (size + 1) / 2) tangent vectors.
        base: the (size, size) matrix at which they start.

    Returns:
        (count, size, size) matrices.

    References:
        Pennec, Fillard and Ayache (2006), International Journal of Computer Vision.
    """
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
