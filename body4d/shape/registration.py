"""4D registration: the body model's mesh laid on the measured surface of every frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from body4d.shape.fitting import Model, fit_body
from body4d.shape.fitting.body_fit import BodyFit
from body4d.shape.fitting.clouds import Cloud, from_scan
from body4d.shape.fitting.surface_fit import depth_clouds
from body4d.shape.scans import as_sequence, scaled
from body4d.surface.normals import vertex_normals
from body4d.surface.registration.nonrigid import smooth_field
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.core.sequence import LazyFrames
from sensors.core.surface import Surface, SurfaceSequence
from sensors.pairing import depth_of

MOST_FRAMES = 3000
# For each round: the metres beyond which a match counts for little, and the stiffness of the offsets.
_ROUNDS = ((0.03, 5.0), (0.012, 0.3))
# The metres that a wholly different normal adds to the distance between two points.
_NORMAL_WEIGHT = 0.03


@dataclass(frozen=True, eq=False, repr=False)
class Registration:
    """One mesh topology that follows the measured surface through a recording.

    Attributes:
        fit: the body's shape and poses.
        offsets: (frames, vertices) metres by which the measured surface lies outside the fitted body.
        support: (frames, vertices) from 0 to 1, how well each vertex was seen. Unseen skin follows its neighbours.
    """

    fit: BodyFit
    offsets: Array
    support: Array

    def surface(self) -> SurfaceSequence:
        """The registered mesh of each frame. Vertex i is the same place on the body in all of them."""
        frames = LazyFrames.read_by(self._mesh, len(self.offsets))
        return SurfaceSequence(frames, times=self.fit.times, metric=self.fit.metric)

    def at_rest(self, frame: int = 0) -> Array:
        """(vertices, 3) metres: a frame's surface with the pose taken out."""
        model = self.fit.rig.model
        return _displaced(Surface(model.rest(self.fit.shape)[0], model.triangles), self.offsets[frame])

    def _mesh(self, frame: int) -> Surface:
        posed = self.fit.surface().surface(frame)
        return Surface(_displaced(posed, self.offsets[frame]), posed.triangles)


@one_blas_thread()
def register_body(recording: Any, model: Model = None, tick: Callable[[], None] = lambda: None) -> Registration:
    """Fit a body to scans or depth, and move its vertices onto the measured surface of each frame.

    Args:
        recording: a scan, a sequence of scans, calibrated depth, or the path of one.
        model: a `BodyModel`, or the file of a SMPL model. By default, the free body.
        tick: called twice for each frame, as for a progress bar.

    Returns:
        The fit, and the offset of each vertex in each frame.

    References:
        Pons-Moll, Romero, Mahmood and Black (2015), ACM Transactions on Graphics.
    """
    sequence = as_sequence(recording)
    return register_fit(fit_body(sequence[: MOST_FRAMES + 1], model, tick=tick), sequence, tick)


def register_fit(fit: BodyFit, sequence: Any, tick: Callable[[], None] = lambda: None) -> Registration:
    """The registration of the recording that a body was fitted to."""
    if fit.evidence not in ("scan", "depth"):
        raise InputError("shows no surface that a body fits; give scans or depth", sequence.source)
    if len(fit.times) > MOST_FRAMES:
        raise InputError(f"has more than {MOST_FRAMES:,} frames to register; cut it into parts", sequence.source)
    meshes, found = fit.surface(), np.zeros((2, len(fit.times), len(fit.rig.model.vertices)), np.float32)
    for time, cloud in _clouds(sequence, fit.scale):
        frame = min(int(np.searchsorted(fit.times, time)), len(fit.times) - 1)
        if fit.times[frame] == time:
            found[:, frame] = offsets_to(meshes.surface(frame), cloud)
        tick()
    return Registration(replace(fit, detail=None), *found)


def offsets_to(mesh: Surface, cloud: Cloud) -> tuple[Array, Array]:
    """The smooth offsets along a mesh's normals that lay it on a cloud, and the support of each."""
    from scipy.spatial import KDTree

    normals, offsets = vertex_normals(mesh.points, mesh.triangles), np.zeros(len(mesh.points))
    tree = KDTree(oriented(cloud.points, cloud.normals))
    for reach, stiffness in _ROUNDS:
        placed = mesh.points + offsets[:, None] * normals
        near = tree.query(oriented(placed, normals))[1]
        apart, agreement = cloud.points[near] - placed, (normals * cloud.normals[near]).sum(axis=1)
        # Along the mean of the two normals, the gap is right on a curved surface too.
        gaps = (apart * (normals + cloud.normals[near])).sum(axis=1) / np.maximum(1 + agreement, 1)
        aside = np.maximum((apart**2).sum(axis=1) - gaps**2, 0) / cloud.spacing**2
        support = np.maximum(agreement, 0) ** 4 / (1 + (gaps / reach) ** 2) ** 2 / (1 + aside**2) ** 2
        offsets = smooth_field(offsets + gaps, support, mesh.triangles, stiffness)
    return offsets, support


def oriented(points: Array, normals: Array) -> Array:
    """(n, 6) coordinates in which two limbs that touch are still apart, since their skins face opposite ways."""
    return np.hstack([points, _NORMAL_WEIGHT * normals])


def _clouds(sequence: Any, scale: float) -> Iterator[tuple[float, Cloud]]:
    if sequence.kind != "surface" and (depth := depth_of(sequence)) is not None:
        return depth_clouds(depth, lambda: None)
    return ((time, from_scan(scaled(sequence.surface(frame), scale))) for frame, time in enumerate(sequence.times))


def _displaced(mesh: Surface, offsets: Array) -> Array:
    return mesh.points + offsets[:, None] * vertex_normals(mesh.points, mesh.triangles)
