"""Making scans fit to work on."""

import numpy as np

from sensors.core.arrays import Array, lengths
from sensors.core.errors import InputError
from sensors.core.meshes import area_vectors, submesh


def sound(points: Array, triangles: Array) -> tuple[Array, Array]:
    """The mesh less its triangles that have no area or a missing corner, and wound to face outwards."""
    areas = lengths(area_vectors(points, triangles))
    if not (areas > 0).any():
        raise InputError("has no triangle with any area; export the mesh again")
    points, triangles = submesh(points, triangles[areas > 1e-7 * np.median(areas[areas > 0])])
    outwards = np.einsum("ni,ni", points[triangles[:, 0]] - points.mean(axis=0), area_vectors(points, triangles)) >= 0
    return points, triangles if outwards else triangles[:, ::-1]


def repaired(points: Array, triangles: Array) -> tuple[Array, Array]:
    """Keep the largest piece of a mesh, with its seams joined and its bad or repeated triangles dropped. Holes stay.

    Args:
        points: (n, 3) metres.
        triangles: (triangles, 3) indices into `points`.

    Returns:
        The new points and triangles.
    """
    points, triangles = sound(points, triangles)
    points, joined = np.unique(points, axis=0, return_inverse=True)
    triangles = joined[triangles]
    triangles = triangles[np.sort(np.unique(np.sort(triangles, axis=1), axis=0, return_index=True)[1])]
    piece = pieces(edges_of(triangles), len(points))[triangles[:, 0]]
    return submesh(points, triangles[piece == np.bincount(piece, lengths(area_vectors(points, triangles))).argmax()])


def surface_area(points: Array, triangles: Array) -> float:
    """Square metres. A triangle with a missing corner counts for nothing."""
    return float(np.nansum(lengths(area_vectors(points, triangles))))


def vertex_areas(points: Array, triangles: Array) -> Array:
    """(points,) square metres: a third of each triangle goes to each of its corners."""
    return np.bincount(triangles.ravel(), lengths(area_vectors(points, triangles)).repeat(3) / 3, len(points))


def edges_of(triangles: Array) -> Array:
    """(2, 3 x triangles) vertices. An inner edge is there once each way."""
    return np.stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])


def pieces(links: Array, count: int) -> Array:
    """The number of the connected piece that each of `count` points is in, given (2, n) links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    return connected_components(coo_array((np.ones(links.shape[1]), tuple(links)), (count, count)), directed=False)[1]


def samples(points: Array, triangles: Array, count: int, seed: int = 0) -> tuple[Array, Array]:
    """Draw points evenly over a mesh.

    Args:
        points: (n, 3) metres.
        triangles: (triangles, 3) indices into `points`.
        count: how many points.
        seed: seeds the draw.

    Returns:
        (count, 3) points and their (count, 3) normals.
    """
    rng, vectors = np.random.default_rng(seed), np.nan_to_num(area_vectors(points, triangles))
    areas = lengths(vectors)
    if not areas.any():
        raise InputError("has no triangle with any area; export the mesh again")
    chosen = np.searchsorted(areas.cumsum(), (np.arange(count) + 0.5) / count * areas.sum())
    spots = np.einsum("nk,nki->ni", rng.dirichlet(np.ones(3), count), points[triangles[chosen]])
    return spots, vectors[chosen] / areas[chosen, None]
