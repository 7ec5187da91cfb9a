"""Finding the same person among scans in other poses."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from body4d.shape.fit import BodyFit
from body4d.shape.fitting import Model, fit_body, rig_of
from body4d.surface.descriptors import shape_distribution
from body4d.surface.spectral import shape_dna
from sensors import Surface, SurfaceSequence, load
from sensors.arrays import Array, lengths
from sensors.errors import InputError, blaming

_OF_MESHES: dict[str, Callable[[Array, Array], Array]] = {
    "shape-dna": lambda points, triangles: np.log(shape_dna(points, triangles, keep_size=True)),
    "geodesic": lambda points, triangles: shape_distribution(points, triangles, "geodesic", longest=2.6).cumsum(),
    "d2": lambda points, triangles: shape_distribution(points, triangles, "d2", longest=2.6).cumsum(),
}
METHODS = ("body", *_OF_MESHES)


class Hit(NamedTuple):
    name: str
    distance: float


def build_of(fit: BodyFit) -> Array:
    """A vector whose distances compare people.

    The large components are measured best, and the small ones tell as much, so each counts by the root of its size.
    """
    sizes = lengths(fit.rig.model.shapes).mean(axis=1)
    return fit.shape * np.sqrt(sizes / sizes.sum())


class ShapeIndex:
    """Scans or depth recordings, held in memory as one vector each.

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
        """`scan` is a `Surface`, a sequence or a path."""
        self._vectors.append(self.describe(scan))
        self._names.append(name)

    def search(self, scan: Any) -> list[Hit]:
        """Everything in the index, the nearest first."""
        return self.nearest(self.describe(scan))

    def nearest(self, vector: Array) -> list[Hit]:
        """The same, for what `describe` gave."""
        if not self._names:
            raise InputError("there is nothing to search among; add scans first")
        distances = lengths(np.array(self._vectors) - vector)
        return [Hit(self._names[place], float(distances[place])) for place in np.argsort(distances, kind="stable")]

    def describe(self, scan: Any) -> Array:
        scan = load(scan) if isinstance(scan, str | os.PathLike) else scan
        scan = SurfaceSequence([scan]) if isinstance(scan, Surface) else scan
        with blaming(scan.source):
            if self.method == "body":
                if (fit := fit_body(scan, self.model)).evidence == "skeleton":
                    raise InputError("gives only a skeleton, which says little of shape; use scans or depth, or `reid`")
                return build_of(fit)
            if scan.kind != "surface" or not len((mesh := scan.surface()).triangles):
                raise InputError(f"has no triangles, which {self.method} needs; use the method `body`")
            return _OF_MESHES[self.method](mesh.points, mesh.triangles)
