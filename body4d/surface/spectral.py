"""Descriptors from the Laplace-Beltrami operator. Bending that does not stretch leaves them as they are."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from body4d.surface.preparing import edges_of, repaired
from sensors.arrays import Array, lengths
from sensors.errors import InputError
from sensors.meshes import area_vectors

_STEEPEST_COTANGENT = 100.0


def laplacian(points: Array, triangles: Array) -> tuple[Any, Array]:
    """The sparse cotangent matrix, which is positive semi-definite, and the area that belongs to each vertex."""
    from scipy.sparse import coo_array, diags_array

    areas, corners = lengths(area_vectors(points, triangles)), points[triangles]
    opposite = np.roll(corners, 2, axis=1)
    products = ((corners - opposite) * (np.roll(corners, 1, axis=1) - opposite)).sum(axis=2)
    cotangents = np.clip(products / (2 * areas[:, None] + 1e-300), -_STEEPEST_COTANGENT, _STEEPEST_COTANGENT)
    links = coo_array((cotangents.ravel() / 2, tuple(edges_of(triangles))), (len(points),) * 2).tocsc()
    links = links + links.T
    return (diags_array(links.sum(axis=0)) - links).tocsc(), np.bincount(
        triangles.ravel(), areas.repeat(3) / 3, len(points)
    )


def spectrum(points: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """The lowest eigenvalues, the first being 0, and the (vertices, count) eigenfunctions of a `repaired` mesh."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import eigsh

    if count >= len(points):
        raise InputError(f"has {len(points)} vertices, too few for {count} eigenvalues; ask for fewer")
    stiffness, areas = laplacian(points, triangles)
    start = np.random.default_rng(0).random(len(points))
    values, functions = eigsh(stiffness, count, diags_array(areas).tocsc(), sigma=-1 / areas.sum(), v0=start)
    return np.sort(values), functions[:, np.argsort(values)]


def shape_dna(points: Array, triangles: Array, count: int = 30, keep_size: bool = False) -> Array:
    """The lowest eigenvalues after the 0, of the mesh's largest piece scaled to area 1 (Reuter and others, 2006)."""
    points, triangles = repaired(points, triangles)
    return spectrum(points, triangles, count + 1)[0][1:] * (
        1 if keep_size else lengths(area_vectors(points, triangles)).sum()
    )


def heat_kernel_signatures(points: Array, triangles: Array, times: ArrayLike | None = None, count: int = 100) -> Array:
    """(vertices, times): how much heat stays where it was put (Sun, Ovsjanikov and Guibas, 2009).

    Vertices outside the mesh's largest piece get NaN.

    Args:
        times: in square metres. By default, 16 that span what `count` eigenvalues resolve.
    """
    from scipy.spatial import KDTree

    kept, triangles = repaired(points, triangles)
    values, functions = spectrum(kept, triangles, count)
    times = 4 * np.log(10) / np.geomspace(values[-1], values[1], 16) if times is None else times
    apart, twins = KDTree(kept).query(np.nan_to_num(points, nan=1e30), distance_upper_bound=1e-12)
    signatures = functions**2 @ np.exp(-np.outer(values, np.asarray(times)))
    return np.where(np.isfinite(apart)[:, None], signatures.take(twins, axis=0, mode="clip"), np.nan)
