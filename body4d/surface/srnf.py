"""Elastic shape analysis of surfaces by square-root normal fields (SRNF).

The surfaces must be in correspondence: they share their triangles, as registered bodies and faces do. Position and
rotation do not count.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sensors.core.arrays import Array, best_rotation, lengths
from sensors.core.errors import InputError
from sensors.core.meshes import area_vectors


class SurfaceModes(NamedTuple):
    """The principal components of surfaces, in the space of their square-root normal fields.

    Attributes:
        mean: (vertices, 3) the mean surface.
        triangles: (triangles, 3) those of every surface.
        modes: (components, triangles, 3) orthonormal changes of the field.
        variances: (components,) in square metres.
        coordinates: (surfaces, components) of each surface. For a sequence of meshes, this is a trajectory that
            the temporal methods take.
    """

    mean: Array
    triangles: Array
    modes: Array
    variances: Array
    coordinates: Array

    def surface(self, coordinates: ArrayLike) -> Array:
        """The (vertices, 3) surface at these coordinates along the first modes."""
        weights = np.atleast_1d(coordinates)
        field = srnf_transform(self.mean, self.triangles) + np.tensordot(weights, self.modes[: len(weights)], 1)
        return _invert(field, self.mean, self.triangles)


def srnf_transform(points: Array, triangles: Array) -> Array:
    """The square-root normal field of a mesh: each triangle's normal, as long as the root of its area.

    Args:
        points: (vertices, 3) metres.
        triangles: (triangles, 3) indices into `points`.

    Returns:
        (triangles, 3) metres.

    References:
        Jermyn, Kurtek, Klassen and Srivastava (2012), ECCV.
    """
    vectors = area_vectors(points, triangles)
    return vectors / np.sqrt(np.maximum(lengths(vectors), 1e-30))[:, None]


def srnf_distance(a: Array, b: Array, triangles: Array) -> float:
    """The elastic distance between two surfaces in correspondence. It measures both bending and stretching.

    Args:
        a: (vertices, 3) metres.
        b: the same vertices on the other surface.
        triangles: (triangles, 3) those of both.

    Returns:
        The L2 distance between their fields after the best rotation, in metres.

    References:
        Jermyn, Kurtek, Klassen and Srivastava (2012), ECCV.
    """
    return float(np.linalg.norm(np.subtract(*_aligned([a, b], triangles)[1])))


def srnf_geodesic(a: Array, b: Array, triangles: Array, count: int = 7) -> Array:
    """The surfaces along the straight path between two square-root normal fields.

    Args:
        a: (vertices, 3) metres.
        b: the same vertices on the other surface.
        triangles: (triangles, 3) those of both.
        count: how many surfaces to give, with both ends.

    Returns:
        (count, vertices, 3) metres, centred and turned like `a`.

    References:
        Laga, Xie, Jermyn and Srivastava (2017), IEEE Transactions on Pattern Analysis and Machine Intelligence.
    """
    meshes, fields = _aligned([a, b], triangles)
    shares = np.linspace([1, 0], [0, 1], count)
    return np.array([_invert(np.tensordot(own, fields, 1), np.tensordot(own, meshes, 1), triangles) for own in shares])


def srnf_mean(surfaces: ArrayLike, triangles: Array) -> Array:
    """The surface whose field is nearest to the mean field of some surfaces.

    Args:
        surfaces: (count, vertices, 3) metres.
        triangles: (triangles, 3) those of all.

    Returns:
        (vertices, 3) metres, centred and turned like the first surface.

    References:
        Laga, Xie, Jermyn and Srivastava (2017), IEEE Transactions on Pattern Analysis and Machine Intelligence.
    """
    meshes, fields = _aligned(surfaces, triangles)
    return _invert(fields.mean(axis=0), meshes.mean(axis=0), triangles)


def srnf_pca(surfaces: ArrayLike, triangles: Array, components: int = 5) -> SurfaceModes:
    """Principal component analysis of surfaces in correspondence, or of the frames of one moving surface.

    Args:
        surfaces: (count, vertices, 3) metres.
        triangles: (triangles, 3) those of all.
        components: the most components to keep.

    Returns:
        The mean, the modes, and the coordinates of each surface.

    References:
        Laga, Xie, Jermyn and Srivastava (2017), IEEE Transactions on Pattern Analysis and Machine Intelligence.
    """
    meshes, fields = _aligned(surfaces, triangles)
    mean = fields.mean(axis=0)
    left, sizes, modes = np.linalg.svd((fields - mean).reshape(len(fields), -1), full_matrices=False)
    kept = slice(min(components, max(len(fields) - 1, 1)))
    variances, surface = sizes[kept] ** 2 / max(len(fields) - 1, 1), _invert(mean, meshes.mean(axis=0), triangles)
    return SurfaceModes(surface, triangles, modes[kept].reshape(-1, *mean.shape), variances, (left * sizes)[:, kept])


def _aligned(surfaces: object, triangles: Array) -> tuple[Array, Array]:
    """The surfaces and their fields, centred and turned to agree with the first."""
    try:
        meshes = np.array(surfaces, dtype=float)
    except ValueError:
        meshes = np.empty(0)
    if meshes.ndim != 3 or meshes.shape[1] <= triangles.max() or not np.isfinite(meshes).all():
        raise InputError("the surfaces must be whole and share their vertices; register them first")
    fields = np.array([srnf_transform(mesh, triangles) for mesh in meshes])
    turns = np.array([best_rotation(field, fields[0]) for field in fields])
    return (meshes - meshes.mean(axis=1, keepdims=True)) @ turns, fields @ turns


def _invert(field: Array, start: Array, triangles: Array) -> Array:
    """The surface near `start` whose field is nearest to this one."""
    from scipy.optimize import minimize

    size = np.sqrt(np.mean(field**2))

    def loss(flat: Array) -> tuple[float, Array]:
        points = flat.reshape(-1, 3) * size
        vectors = area_vectors(points, triangles)
        areas = np.maximum(lengths(vectors), 1e-6 * size**2)[:, None]
        miss = vectors / np.sqrt(areas) - field
        by_vector = (miss - 0.5 * vectors * (miss * vectors).sum(axis=1, keepdims=True) / areas**2) / np.sqrt(areas)
        opposite = points[np.roll(triangles, -1, axis=1)] - points[np.roll(triangles, 1, axis=1)]
        by_corner = np.cross(opposite, by_vector[:, None]).reshape(-1, 3) / 2
        gradient = np.stack([np.bincount(triangles.ravel(), axis, len(points)) for axis in by_corner.T], axis=1)
        return float((miss**2).sum() / 2 / size**2), gradient.ravel() / size

    best = minimize(loss, start.ravel() / size, jac=True, method="L-BFGS-B", options={"maxiter": 200})
    return size * best.x.reshape(-1, 3)
