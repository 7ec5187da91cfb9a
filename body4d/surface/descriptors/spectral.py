"""Descriptors from the Laplace-Beltrami operator. Bending that does not stretch leaves them as they are."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from body4d.surface.repair import edges_of, repaired, surface_area, vertex_areas
from sensors.core.arrays import Array, lengths
from sensors.core.errors import InputError
from sensors.core.meshes import area_vectors

_STEEPEST_COTANGENT = 100.0


def laplacian(points: Array, triangles: Array) -> tuple[Any, Array]:
    """The cotangent Laplacian of a mesh.

    Args:
        points: (n, 3) metres.
        triangles: (triangles, 3) indices into `points`.

    Returns:
        The sparse (vertices, vertices) matrix, which is positive semidefinite, and each vertex's area in square metres.
    """
    from scipy.sparse import coo_array, diags_array

    areas, corners = lengths(area_vectors(points, triangles)), points[triangles]
    opposite = np.roll(corners, 2, axis=1)
    products = ((corners - opposite) * (np.roll(corners, 1, axis=1) - opposite)).sum(axis=2)
    cotangents = np.clip(products / (2 * areas[:, None] + 1e-300), -_STEEPEST_COTANGENT, _STEEPEST_COTANGENT)
    links = coo_array((cotangents.ravel() / 2, tuple(edges_of(triangles))), (len(points),) * 2).tocsc()
    links = links + links.T
    return (diags_array(links.sum(axis=0)) - links).tocsc(), vertex_areas(points, triangles)


def spectrum(points: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """The lowest eigenvalues and eigenfunctions of the Laplace-Beltrami operator of a `repaired` mesh.

    Args:
        points: (n, 3) metres.
        triangles: (triangles, 3) indices into `points`.
        count: how many.

    Returns:
        (count,) eigenvalues in 1/m², the first being 0, and the (vertices, count) eigenfunctions.
    """
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import eigsh

    if count >= len(points):
        raise InputError(f"has {len(points)} vertices, too few for {count} eigenvalues; ask for fewer")
    stiffness, areas = laplacian(points, triangles)
    start = np.random.default_rng(0).random(len(points))
    values, functions = eigsh(stiffness, count, diags_array(areas).tocsc(), sigma=-1 / areas.sum(), v0=start)
    return np.sort(values), functions[:, np.argsort(values)]


def shape_dna(points: Array, triangles: Array, count: int = 30, keep_size: bool = False) -> Array:
    """Describe a mesh by the spectrum of its Laplacian. Bending does not change it.

    Args:
        points: (n, 3) metres.
        triangles: (triangles, 3) indices into `points`.
        count: how many eigenvalues.
        keep_size: whether size counts. By default the mesh is scaled to an area of 1.

    Returns:
        (count,) the lowest eigenvalues after the 0, of the mesh's largest piece.

    References:
        Reuter and others (2006), Computer-Aided Design.
    """
    points, triangles = repaired(points, triangles)
    return spectrum(points, triangles, count + 1)[0][1:] * (1 if keep_size else surface_area(points, triangles))


def heat_kernel_signatures(points: Array, triangles: Array, times: ArrayLike | None = None, count: int = 100) -> Array:
    """Describe each vertex by how much heat stays there over time. Bending does not change it.

    Args:
        points: (n, 3) metres.
        triangles: (triangles, 3) indices into `points`.
        times: in square metres. By default, 16 that span what `count` eigenvalues resolve.
        count: how many eigenfunctions to use.

    Returns:
        (vertices, times), with NaN outside the mesh's largest piece.

    References:
        Sun, Ovsjanikov and Guibas (2009), Computer Graphics Forum.
    """
    from scipy.spatial import KDTree

    kept, triangles = repaired(points, triangles)
    values, functions = spectrum(kept, triangles, count)
    times = 4 * np.log(10) / np.geomspace(values[-1], values[1], 16) if times is None else times
    apart, twins = KDTree(kept).query(np.nan_to_num(points, nan=1e30), distance_upper_bound=1e-12)
    signatures = functions**2 @ np.exp(-np.outer(values, np.asarray(times)))
    return np.where(np.isfinite(apart)[:, None], signatures.take(twins, axis=0, mode="clip"), np.nan)
