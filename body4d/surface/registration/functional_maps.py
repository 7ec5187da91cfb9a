"""Correspondence between two meshes that differ by bending, through a map between their Laplacian eigenfunctions."""

from typing import NamedTuple

import numpy as np

from body4d.surface.descriptors.spectral import spectrum
from body4d.surface.registration.neighbours import nearest
from body4d.surface.repair import repaired, surface_area, vertex_areas
from sensors.core.arrays import Array, lengths, unit
from sensors.core.errors import InputError
from sensors.core.meshes import area_vectors, cells_of, clustered

_FIRST, _LAST, _STEP = 12, 60, 4
_DESCRIPTORS, _SAMPLES, _MOST_VERTICES = 24, 1500, 12_000
# The weights of keeping eigenvalues and of keeping orientation, beside that of keeping descriptors.
_COMMUTATIVITY, _ORIENTATION = 3.0, 5.0


class _Basis(NamedTuple):
    points: Array
    triangles: Array
    areas: Array
    values: Array
    functions: Array
    places: Array


def functional_correspondence(points: Array, triangles: Array, target: Array, target_triangles: Array) -> Array:
    """Match each vertex of a mesh to a vertex of another mesh of the same kind of thing, in any pose and size.

    A small functional map is fitted to wave kernel signatures, with a term that tells a shape from its mirror
    image. ZoomOut then refines it. Both meshes should be whole, and their parts should not be fused together.

    Args:
        points: (n, 3) vertices, in any unit.
        triangles: (triangles, 3) indices into `points`.
        target: (m, 3) vertices of the other mesh.
        target_triangles: (triangles, 3) indices into `target`.

    Returns:
        (n,) indices into `target`.

    References:
        Ovsjanikov, Ben-Chen, Solomon, Butscher and Guibas (2012), ACM Transactions on Graphics.
        Ren, Poulenard, Wonka and Ovsjanikov (2018), ACM Transactions on Graphics, for orientation.
        Melzi, Ren, Rodolà, Sharma, Wonka and Ovsjanikov (2019), ACM Transactions on Graphics, for ZoomOut.
    """
    a, b = _basis(points, triangles), _basis(target, target_triangles)
    some = np.random.default_rng(0).choice(len(a.points), _SAMPLES, p=a.areas)
    mapping = _initial_map(a, b)
    for size in range(_FIRST + _STEP, _LAST + 1, _STEP):
        matches = nearest(a.functions[some, : len(mapping)], b.functions[:, : len(mapping)] @ mapping.T)
        mapping = np.linalg.lstsq(a.functions[some, :size], b.functions[matches, :size])[0]
    matches = nearest(a.functions, b.functions @ mapping.T)
    return _closest(b.places, target)[matches][_closest(points, a.places)]


def _basis(points: Array, triangles: Array) -> _Basis:
    places, triangles = repaired(points, triangles)
    area = surface_area(places, triangles)
    if len(places) > _MOST_VERTICES:
        cells = cells_of(places, np.sqrt(2 * area / _MOST_VERTICES))
        places, triangles = repaired(*clustered(places, triangles, cells))
    if len(places) < 2 * _LAST:
        raise InputError(f"has no piece of {2 * _LAST} vertices or more to match; give a finer mesh")
    scaled = places / np.sqrt(area)
    areas = vertex_areas(scaled, triangles)
    return _Basis(scaled, triangles, areas / areas.sum(), *spectrum(scaled, triangles, _LAST), places)


def _initial_map(a: _Basis, b: _Basis) -> Array:
    """The matrix C that takes coefficients on `b` to those on `a`, by linear least squares."""
    lowest, highest = np.log((a.values + b.values)[[1, -1]] / 2)
    energies = np.linspace(lowest, highest, _DESCRIPTORS)
    (of_a, turns_a), (of_b, turns_b) = _descriptors(a, energies), _descriptors(b, energies)
    identity = np.eye(_FIRST)
    system, aim = np.kron(identity, of_b @ of_b.T), (of_a @ of_b.T).ravel()
    gaps = np.subtract.outer(a.values[:_FIRST], b.values[:_FIRST]).ravel() ** 2
    rows = np.vstack(
        [np.kron(one, identity) - np.kron(identity, two.T) for one, two in zip(turns_a, turns_b, strict=True)]
    )
    size = np.trace(system)
    system += _COMMUTATIVITY * size * np.diag(gaps / gaps.sum()) + _ORIENTATION * size * rows.T @ rows / (rows**2).sum()
    return np.linalg.solve(system + 1e-9 * size * np.eye(len(system)), aim).reshape(_FIRST, _FIRST)


def _descriptors(mesh: _Basis, energies: Array) -> tuple[Array, Array]:
    """The coefficients of the wave kernel signatures, and for each the operator that turns about its gradient."""
    bands = np.exp(
        -0.5 * (np.subtract.outer(np.log(mesh.values[1:]), energies) / (2 * (energies[1] - energies[0]))) ** 2
    )
    signatures = mesh.functions[:, 1:] ** 2 @ bands
    signatures -= mesh.areas @ signatures
    signatures /= np.sqrt(mesh.areas @ signatures**2)
    low, vectors = mesh.functions[:, :_FIRST], area_vectors(mesh.points, mesh.triangles)
    opposite = mesh.points[np.roll(mesh.triangles, 1, axis=1)] - mesh.points[np.roll(mesh.triangles, -1, axis=1)]
    slopes = np.cross(unit(vectors)[:, None], opposite) / np.maximum(2 * lengths(vectors), 1e-12)[:, None, None]
    own, theirs = (np.einsum("tck,tcx->tkx", values[mesh.triangles], slopes) for values in (signatures, low))
    across = np.cross(vectors[:, None], unit(own))
    turns = np.einsum("ti,tdx,tjx->dij", low[mesh.triangles].mean(axis=1), across, theirs, optimize=True)
    return low.T @ (mesh.areas[:, None] * signatures), turns


def _closest(queries: Array, points: Array) -> Array:
    from scipy.spatial import KDTree

    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    return known[KDTree(points[known]).query(np.nan_to_num(queries))[1]]
