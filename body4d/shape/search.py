"""Finding the same person among scans in other poses."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from body4d.shape.fit import BodyFit
from body4d.shape.fitting import Model, fit_body, rig_of
from body4d.surface.descriptors import shape_distribution
from body4d.surface.spectral import shape_dna
from sensors import Surface, SurfaceSequence, load
from sensors.arrays import Array, lengths, unit
from sensors.errors import InputError, blaming

_OF_MESHES: dict[str, Callable[[Array, Array], Array]] = {
    "shape-dna": lambda points, triangles: np.log(shape_dna(points, triangles, keep_size=True)),
    "geodesic": lambda points, triangles: shape_distribution(points, triangles, "geodesic", longest=2.6).cumsum(),
    "d2": lambda points, triangles: shape_distribution(points, triangles, "d2", longest=2.6).cumsum(),
}
METHODS = ("body", *_OF_MESHES)
_CLOTH = 0.7


class Hit(NamedTuple):
    name: str
    distance: float


def build_of(fit: BodyFit) -> Array:
    """A vector whose distances compare people.

    The large components are measured best, and the small ones tell as much, so each counts by the root of its size.
    """
    sizes = lengths(fit.rig.model.shapes).mean(axis=1)
    return fit.shape * np.sqrt(sizes / sizes.sum())


def _undressed(fit: BodyFit) -> Array:
    """The build, less most of what a layer of cloth could explain."""
    build, cloth = build_of(fit), unit(build_of(replace(fit, shape=fit.rig.thickening)))
    return build - _CLOTH * cloth * (cloth @ build)


class ShapeIndex:
    """Finds the same person among scans or depth recordings in other poses. It holds one vector for each.

    Args:
        method: `body` fits the body model and compares shapes. `shape-dna`, `geodesic` and `d2` need meshes, which
            may be of anything.

    Example:
        index = ShapeIndex()
        index.add("ann", "ann-standing.ply")
        index.search("sitting.ply")[0].name
    """

    def __init__(self, method: str = "body", model: Model = None) -> None:
        if method not in METHODS:
            raise InputError(f"no method is called {method!r}; choose from {', '.join(METHODS)}")
        self.method, self.model = method, model
        self._names: list[str] = []
        self._vectors: list[Array] = []
        rig_of(model)

    def __len__(self) -> int:
        return len(self._names)

    def add(self, name: str, scan: Any) -> None:
        """`scan` is a `Surface`, a sequence, a path, or what `describe` made of one."""
        self._vectors.append(self.describe(scan))
        self._names.append(name)

    def search(self, scan: Any) -> list[Hit]:
        """Everything in the index, the nearest first."""
        if not self._names:
            raise InputError("there is nothing to search among; add scans first")
        distances = lengths(np.array(self._vectors) - self.describe(scan))
        return [Hit(self._names[place], float(distances[place])) for place in np.argsort(distances, kind="stable")]

    def describe(self, scan: Any) -> Array:
        """The vector that stands for a scan. Keep it, and the scan need not be fitted again."""
        if isinstance(scan, np.ndarray) and scan.ndim == 1:
            return scan
        scan = load(scan) if isinstance(scan, str | os.PathLike) else scan
        scan = SurfaceSequence([scan]) if isinstance(scan, Surface) else scan
        with blaming(scan.source):
            if self.method == "body":
                if (fit := fit_body(scan, self.model)).evidence == "skeleton":
                    raise InputError("gives only a skeleton, which says little of shape; use scans or depth, or `reid`")
                return _undressed(fit)
            if scan.kind != "surface" or not len((mesh := scan.surface()).triangles):
                raise InputError(f"has no triangles, which {self.method} needs; use the method `body`")
            return _OF_MESHES[self.method](mesh.points, mesh.triangles)
