"""Dense correspondence between two scans."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from body4d.shape.fitting import Model, rig_of
from body4d.shape.fitting.initialisation import LIMBS
from body4d.shape.registration import oriented, register_body
from body4d.shape.scans import as_sequence, at_usual_size, has_true_size, only_surface
from body4d.surface.normals import vertex_normals
from body4d.surface.registration.functional_maps import functional_correspondence
from body4d.surface.repair import edges_of
from sensors._runtime.batch import outcome_of
from sensors._runtime.threads import thread_map
from sensors.core.arrays import Array, lengths
from sensors.core.errors import InputError, error_context
from sensors.core.reporting import Reportable
from sensors.core.surface import Surface
from sensors.models.rig import Rig

METHODS = ("auto", "body", "functional")
# A surface that lies further than this many metres from the fitted body, on average, is not a person.
_WORST_FIT = 0.012
_NEIGHBOURS = 3
# A vertex is clearly on one limb if every other limb is this many metres further off.
_CLEAR, _NOWHERE = 0.06, 1e6


@dataclass(frozen=True, eq=False, repr=False)
class ShapeMatch(Reportable):
    """For each vertex of one scan, the same place on another. Its page colours the two scans alike.

    Attributes:
        a: the first scan.
        b: the second scan.
        vertices: (vertices of a,) indices into the vertices of `b`, both in file order.
        method: `body` or `functional`, whichever was used.
        sources: the names of the two scans, where they are known.
    """

    _reporter = "body4d.reports.shape.correspondence"

    a: Surface
    b: Surface
    vertices: Array
    method: str
    sources: tuple[str | None, ...]


def match_shapes(a: Any, b: Any, method: str = "auto", model: Model = None) -> ShapeMatch:
    """Find the dense correspondence between two scans in any poses. They need no units.

    Args:
        a: a mesh or a point cloud, or the path of one.
        b: the scan to find its vertices on.
        method: `body` registers the body model to both scans. `functional` uses functional maps, for meshes of
            anything. `auto` takes the first if both scans are people, and otherwise the second.
        model: a `BodyModel`, or the file of a SMPL model. By default, the free body.

    Returns:
        The match of each vertex of `a`.
    """
    if (method := method.lower()) not in METHODS:
        raise InputError(f"no method is called {method!r}; choose from {', '.join(METHODS)}")
    scans = [as_sequence(a), as_sequence(b)]
    (first, second), sources = map(only_surface, scans), tuple(scan.source for scan in scans)
    if method != "functional":
        found: list[Any] = thread_map(lambda scan: outcome_of(lambda scan: _registered(scan, model), scan), scans)
        if not (errors := [each for each in found if isinstance(each, InputError)]):
            return ShapeMatch(first, second, _through_body(rig_of(model), *found[0], *found[1]), "body", sources)
        if method == "body" or not (len(first.triangles) and len(second.triangles)):
            raise errors[0]
    for scan in scans:
        if not len(scan.surface().triangles):
            raise InputError("has no triangles, which functional maps need; give a mesh", scan.source)
    with error_context(scans[0].source):
        vertices = functional_correspondence(first.points, first.triangles, second.points, second.triangles)
    return ShapeMatch(first, second, vertices, "functional", sources)


def _registered(scan: Any, model: Model) -> tuple[Surface, Surface]:
    """The scan at the size at which it was fitted, and the body's mesh on it."""
    if has_true_size(scan):
        # Its units may still have been guessed wrongly, from its size alone.
        with suppress(InputError):
            return _registered_at_size(scan, model)
    return _registered_at_size(at_usual_size(scan), model)


def _registered_at_size(scan: Any, model: Model) -> tuple[Surface, Surface]:
    registration = register_body(scan, model)
    if registration.fit.distance > _WORST_FIT:
        raise InputError("does not fit a human body; for other things, use the method `functional`", scan.source)
    return scan.surface(), registration.surface().surface()


def _through_body(rig: Rig, a: Surface, body_on_a: Surface, b: Surface, body_on_b: Surface) -> Array:
    with_normals = bool(len(a.triangles) and len(b.triangles))
    limbs = np.sum([number * rig.vertices_of(*limb) for number, limb in enumerate(LIMBS, 1)], axis=0)

    def keys(surface: Surface) -> Array:
        points = np.nan_to_num(surface.points, nan=_NOWHERE)
        return oriented(points, vertex_normals(points, surface.triangles) if with_normals else 0 * points)

    own, on_a, on_b, theirs = keys(a), keys(body_on_a), keys(body_on_b), keys(b)
    own_limbs, their_limbs = _limbs_of(own, a.triangles, on_a, limbs), _limbs_of(theirs, b.triangles, on_b, limbs)
    matches = np.zeros(len(own), int)
    for limb in np.unique(own_limbs):
        distances, near = KDTree(on_a[limbs == limb]).query(own[own_limbs == limb], _NEIGHBOURS)
        shares = 1 / (distances + 1e-4) ** 2
        places = np.einsum("nk,nkx->nx", shares / shares.sum(axis=1, keepdims=True), on_b[limbs == limb][near])
        # A scan may lack a limb altogether.
        among = np.flatnonzero(their_limbs == limb) if limb in their_limbs else np.arange(len(theirs))
        matches[own_limbs == limb] = among[KDTree(theirs[among]).query(places)[1]]
    return matches


def _limbs_of(keys: Array, triangles: Array, body: Array, limbs: Array) -> Array:
    """The limb of each vertex. Where two limbs are close, it is that of the nearest clear vertex along the mesh."""
    distances = np.array([KDTree(body[limbs == limb]).query(keys)[0] for limb in range(len(LIMBS) + 1)])
    nearest, second = np.sort(distances, axis=0)[:2]
    labels, clear = distances.argmin(axis=0), np.flatnonzero((nearest < _CLEAR / 2) & (second > nearest + _CLEAR))
    if not len(triangles) or not len(clear):
        return labels
    links = edges_of(triangles)
    graph = csr_array((lengths(keys[links[0], :3] - keys[links[1], :3]), tuple(links)), (len(keys),) * 2)
    sources = dijkstra(graph, False, clear, return_predecessors=True, min_only=True)[2]
    return np.where(sources >= 0, labels[np.maximum(sources, 0)], labels)
