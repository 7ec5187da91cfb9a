"""Distances along a mesh, by the heat method (Crane, Weischedel and Wardetzky, 2013)."""

import numpy as np
from numpy.typing import ArrayLike

from sensors.arrays import Array


def geodesic_distances(points: Array, triangles: Array, sources: ArrayLike) -> Array:
    """(sources, vertices) from each source vertex to every vertex; infinity where the mesh offers no way.

    Most of the work is shared between sources, so ask for them all at once.
    """
    from potpourri3d import MeshHeatMethodDistanceSolver
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    triangles = triangles[np.isfinite(points[triangles]).all(axis=(1, 2))]
    starts, ends = np.atleast_1d(sources), (triangles[:, [0, 0]].ravel(), triangles[:, 1:].ravel())
    pieces = connected_components(coo_array((np.ones(len(ends[0])), ends), (len(points),) * 2), directed=False)[1]
    distances = np.full((len(starts), len(points)), np.inf)
    distances[np.arange(len(starts)), starts] = 0
    for piece in np.intersect1d(pieces[starts], pieces[triangles[:, 0]]):
        own, renumbered = np.unique(triangles[pieces[triangles[:, 0]] == piece], return_inverse=True)
        solver = MeshHeatMethodDistanceSolver(points[own], renumbered.reshape(-1, 3))
        for place in np.flatnonzero(pieces[starts] == piece):
            distances[place, own] = solver.compute_distance(int(np.searchsorted(own, starts[place])))
    return distances
