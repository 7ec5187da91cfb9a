"""Finding the same person among scans in other poses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from body4d.learning.identity import Comparison, Modality, Template, TemplateGallery
from body4d.learning.identity.calibration import read_coefficients
from body4d.shape.fitting import Model, fit_body, rig_of
from body4d.shape.fitting.body_fit import BodyFit
from body4d.shape.scans import as_sequence, at_usual_size, has_true_size
from body4d.surface.descriptors.extrinsic import shape_distribution
from body4d.surface.descriptors.spectral import shape_dna
from body4d.surface.descriptors.structure import canonical_form, curve_skeleton, reeb_graph
from body4d.surface.repair import repaired, samples
from sensors import SurfaceSequence
from sensors._runtime.files import PathLike
from sensors.core.arrays import Array, lengths, unit
from sensors.core.errors import InputError, error_context

_LEVELS = 16
CALIBRATION = Path(__file__).with_name("calibration.json")


def _canonical_widths(points: Array, triangles: Array) -> Array:
    """Quantiles of the canonical form's distance from its middle along each axis, which has no sign."""
    points, triangles = repaired(points, triangles)
    form = samples(canonical_form(points, triangles), triangles, 20_000)[0]
    return np.quantile(np.abs(form - form.mean(axis=0)), np.linspace(0.1, 0.99, 10), axis=0).ravel()


def _reeb_profile(points: Array, triangles: Array) -> Array:
    """The share of the surface up to each level of the Reeb graph, and how it is divided among branches there."""
    graph = reeb_graph(points, triangles, _LEVELS)
    areas, squares = (np.bincount(graph.levels, graph.areas**power, _LEVELS) for power in (1, 2))
    return np.r_[areas.cumsum(), squares / np.maximum(areas, 1e-9)]


def _skeleton_profile(points: Array, triangles: Array) -> Array:
    """The thickness of the shape at each level of its curve skeleton."""
    graph = curve_skeleton(points, triangles, _LEVELS)
    areas = np.bincount(graph.levels, graph.areas, _LEVELS)
    return np.bincount(graph.levels, graph.areas * graph.radii, _LEVELS) / np.maximum(areas, 1e-9)


_OF_MESHES: dict[str, Callable[[Array, Array], Array]] = {
    "shape-dna": lambda points, triangles: np.log(shape_dna(points, triangles, keep_size=True)),
    "geodesic": lambda points, triangles: shape_distribution(points, triangles, "geodesic", longest=2.6).cumsum(),
    "d2": lambda points, triangles: shape_distribution(points, triangles, "d2", longest=2.6).cumsum(),
    "canonical": _canonical_widths,
    "reeb": _reeb_profile,
    "skeleton": _skeleton_profile,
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


class NearestVector(Comparison):
    """One less the Euclidean distance to a person's nearest template."""

    def __init__(self, cue: str) -> None:
        self.cue = cue

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        if any(self.cue not in template for template in templates):
            raise InputError(f"was not enrolled with the method {self.cue}; name the method that it was made with")
        self.vectors_, self.people_ = np.array([template[self.cue] for template in templates]), people
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        scores = np.full((len(probes), self.people_.max() + 1), -np.inf)
        for row, probe in zip(scores, probes, strict=True):
            np.maximum.at(row, self.people_, 1 - lengths(self.vectors_ - probe[self.cue]))
        return scores


class ShapeModality(Modality):
    """The shape of the body, described by one of `METHODS`. Only `body` has a fitted calibration."""

    name = "shape"
    version = 1

    def __init__(self, method: str = "body", model: Model = None) -> None:
        if method not in METHODS:
            raise InputError(f"no method is called {method!r}; choose from {', '.join(METHODS)}")
        self.method, self.model = method, model
        rig_of(model)

    def template(self, recording: Any) -> Template:
        if isinstance(recording, np.ndarray) and recording.ndim == 1:
            return {self.method: recording}
        scan = as_sequence(recording)
        with error_context(scan.source):
            scan = scan if has_true_size(scan) else at_usual_size(scan)
            if self.method == "body":
                if (fit := fit_body(scan, self.model)).evidence == "skeleton":
                    raise InputError("gives only a skeleton, which says little of shape; use scans or depth, or `reid`")
                return {self.method: _undressed(fit)}
            if not isinstance(scan, SurfaceSequence) or not len((mesh := scan.surface()).triangles):
                raise InputError(f"has no triangles, which {self.method} needs; use the method `body`")
            return {self.method: _OF_MESHES[self.method](mesh.points, mesh.triangles)}

    def comparison(self, method: str) -> Comparison:
        if method not in ("default", self.method):
            raise InputError(f"the gallery compares by {self.method}, not {method}; leave out the method")
        return NearestVector(self.method)

    def cues(self, method: str) -> dict[str, Comparison]:
        return {}

    def calibration(self, method: str) -> Mapping[str, float] | None:
        return read_coefficients(CALIBRATION) if self.method == "body" else None


class ShapeGallery(TemplateGallery):
    """People known by the shape of their bodies, in one file.

    Args:
        path: the gallery, which the first enrolment makes.
        method: how a shape is described, as for `ShapeIndex`.
        model: a `BodyModel`, or the file of a SMPL model. By default, the free body.
    """

    def __init__(self, path: PathLike, method: str = "body", model: Model = None) -> None:
        super().__init__(path, ShapeModality(method, model))


class ShapeIndex:
    """Ranks scans by the distance between their shapes, in memory. `save` writes it as a `ShapeGallery`.

    Args:
        method: `body` fits the body model and compares shapes. `shape-dna`, `geodesic` and `d2` need meshes, which may
            be of anything.
        model: a `BodyModel`, or the file of a SMPL model. By default, the free body.
    """

    def __init__(self, method: str = "body", model: Model = None) -> None:
        self.modality = ShapeModality(method, model)
        self._entries: list[tuple[str, Template]] = []

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, name: str, scan: Any) -> None:
        """`scan` is a `Surface`, a sequence, a path, or what `describe` made of one."""
        self._entries.append((name, self.modality.template(scan)))

    def search(self, scan: Any) -> list[Hit]:
        """Everything in the index, the nearest first."""
        if not self._entries:
            raise InputError("there is nothing to search among; add scans first")
        names, templates = zip(*self._entries, strict=True)
        comparison = self.modality.comparison("default").fit(templates, np.arange(len(names)))
        distances = 1 - comparison.scores([self.modality.template(scan)])[0]
        return [Hit(names[place], float(distances[place])) for place in np.argsort(distances, kind="stable")]

    def describe(self, scan: Any) -> Array:
        """The vector that stands for a scan. Keep it, and the scan need not be fitted again."""
        return self.modality.template(scan)[self.modality.method]

    def save(self, path: PathLike) -> None:
        """Enrol every scan under its name in the gallery at this path."""
        TemplateGallery(path, self.modality).add(self._entries)
