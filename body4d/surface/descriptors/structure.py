"""The structure of a mesh, from its geodesic distances. Bending without stretching leaves it as it is."""

from typing import NamedTuple

import numpy as np

from body4d.surface.geodesics import geodesic_distances
from body4d.surface.repair import edges_of, pieces, repaired, surface_area, vertex_areas
from sensors.core.arrays import Array, lengths
from sensors.core.meshes import mean_by


class ReebGraph(NamedTuple):
    """A graph with a node for each connected piece of each band of a function on a mesh.

    Attributes:
        centres: (nodes, 3) the middle of each piece, in the mesh's units.
        levels: (nodes,) the band of each piece, counted from the middle of the shape.
        areas: (nodes,) the share of the surface in each piece.
        radii: (nodes,) the mean distance of each piece's surface from its middle.
        edges: (edges, 2) the pieces that touch.
    """

    centres: Array
    levels: Array
    areas: Array
    radii: Array
    edges: Array


def canonical_form(points: Array, triangles: Array, dimensions: int = 3, landmarks: int | Array = 64) -> Array:
    """Embed a mesh so that straight distances are near its geodesic ones, by landmark multidimensional scaling.

    Args:
        points: (n, 3) vertices of a `repaired` mesh.
        triangles: (triangles, 3) indices into `points`.
        dimensions: of the embedding.
        landmarks: how many vertices the distances are measured from, or their indices.

    Returns:
        (n, dimensions) coordinates in the mesh's units, with the widest axis first.

    References:
        Elad and Kimmel (2003), IEEE Transactions on Pattern Analysis and Machine Intelligence.
    """
    chosen = _spread_vertices(points, triangles, landmarks)[0] if isinstance(landmarks, int) else landmarks
    squares = geodesic_distances(points, triangles, chosen) ** 2
    among = (squares[:, chosen] + squares[:, chosen].T) / 2
    centring = np.eye(len(chosen)) - 1 / len(chosen)
    values, axes = (part[..., : -dimensions - 1 : -1] for part in np.linalg.eigh(-centring @ among @ centring / 2))
    return (among.mean(axis=1) - squares.T) @ (axes / np.sqrt(np.maximum(values, 1e-12))) / 2


def reeb_graph(points: Array, triangles: Array, levels: int = 16) -> ReebGraph:
    """Build the Reeb graph of the mean geodesic distance to the rest of a mesh.

    That function is least in the middle of a body and greatest at the tips of its limbs, in any pose.

    Args:
        points: (n, 3) vertices.
        triangles: (triangles, 3) indices into `points`. Only the largest piece counts.
        levels: how many bands the function is cut into.

    Returns:
        The graph.

    References:
        Hilaga, Shinagawa, Kohmura and Kunii (2001), SIGGRAPH.
    """
    points, triangles = repaired(points, triangles)
    chosen, weights = _spread_vertices(points, triangles, 64)
    remoteness = weights @ geodesic_distances(points, triangles, chosen)
    bands = np.minimum(levels * (remoteness - remoteness.min()) / np.ptp(remoteness), levels - 1).astype(int)
    links = edges_of(triangles)
    nodes = pieces(links[:, bands[links[0]] == bands[links[1]]], len(points))
    areas = _vertex_shares(points, triangles)
    totals = np.bincount(nodes, areas)
    centres = mean_by(nodes, areas[:, None] * points) / mean_by(nodes, areas[:, None])
    radii = np.bincount(nodes, areas * lengths(points - centres[nodes])) / totals
    edges = np.unique(np.sort(nodes[links.T], axis=1), axis=0)
    node_levels = bands[np.unique(nodes, return_index=True)[1]]
    return ReebGraph(centres, node_levels, totals, radii, edges[edges[:, 0] != edges[:, 1]])


def curve_skeleton(points: Array, triangles: Array, levels: int = 24) -> ReebGraph:
    """Extract a curve skeleton: the Reeb graph without its short spurs, with a node in the middle of each ring.

    Args:
        points: (n, 3) vertices.
        triangles: (triangles, 3) indices into `points`. Only the largest piece counts.
        levels: about how many nodes lie between the middle of the shape and its farthest tip.

    Returns:
        The skeleton, whose `radii` give the thickness of the shape along it.

    References:
        Tierny, Vandeborre and Daoudi (2008), International Conference on Pattern Recognition.
    """
    graph = reeb_graph(points, triangles, levels)
    degrees = np.bincount(graph.edges.ravel(), minlength=len(graph.levels))
    spurs = (degrees[graph.edges] == 1) & (degrees[graph.edges[:, ::-1]] > 2)
    kept = np.ones(len(degrees), bool)
    kept[graph.edges[spurs]] = False
    edges = (np.cumsum(kept) - 1)[graph.edges[kept[graph.edges].all(axis=1)]]
    return ReebGraph(graph.centres[kept], graph.levels[kept], graph.areas[kept], graph.radii[kept], edges)


def _vertex_shares(points: Array, triangles: Array) -> Array:
    return vertex_areas(points, triangles) / surface_area(points, triangles)


def _spread_vertices(points: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """Vertices by farthest-point sampling along the edges, and the share of the surface that is nearest to each."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import dijkstra

    links = np.unique(np.sort(edges_of(triangles), axis=0), axis=1)
    graph = coo_array((lengths(points[links[0]] - points[links[1]]), tuple(links)), (len(points),) * 2).tocsr()
    nearest, owners, chosen = dijkstra(graph, False, 0), np.zeros(len(points), int), []
    for number in range(min(count, len(points))):
        chosen.append(int(nearest.argmax()))
        distances = dijkstra(graph, False, chosen[-1], limit=nearest.max() if number else np.inf)
        owners[distances < nearest] = number
        nearest = np.minimum(nearest, distances) if number else distances
    return np.array(chosen), np.bincount(owners, _vertex_shares(points, triangles), len(chosen))
