"""Meshes, point clouds and face landmarks over time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sensors.core.arrays import LARGEST, Array, frozen
from sensors.core.colour import ColouredSequence, Texture
from sensors.core.errors import InputError, error_context
from sensors.core.sequence import LazyFrames, clock_faults, frame_times

MAX_POINTS = 20_000_000
# Schemes of face landmarks, by their number of points.
SCHEMES = {68: "ibug-68", 83: "bu-83", 468: "mediapipe-468", 478: "mediapipe-478"}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Surface:
    """Immutable (n, 3) points, and the (m, 3) triangles that join them. A cloud has no triangles.

    Args:
        points: (vertices, 3) metres.
        triangles: (triangles, 3) indices of vertices; empty for a cloud.
    """

    points: Array
    triangles: Array

    def __init__(self, points: ArrayLike, triangles: ArrayLike = ()) -> None:
        points, triangles = frozen(points), frozen(triangles, np.int64)
        if points.ndim != 2 or points.shape[1] != 3 or (triangles.size and triangles.shape[1:] != (3,)):
            raise InputError(f"points and triangles must have three columns, not {points.shape} and {triangles.shape}")
        if len(points) > MAX_POINTS:
            raise InputError(f"{len(points):,} points are over the limit of {MAX_POINTS:,}; thin or crop the scan")
        if triangles.size and triangles.view(np.uint64).max() >= len(points):
            raise InputError("a triangle names a vertex that is not there; export the mesh again")
        vars(self).update(points=points, triangles=triangles.reshape(-1, 3))

    def __repr__(self) -> str:
        return f"Surface({len(self.points)} points, {len(self.triangles)} triangles)"


@dataclass(frozen=True, init=False, repr=False, eq=False)
class SurfaceSequence(ColouredSequence):
    """Immutable meshes or clouds, face landmarks, or both. All are given in metres, right-handed with y up.

    Args:
        surfaces: a `Surface` for each frame, or `LazyFrames` of them. They need not be in correspondence.
        rate: frames a second. Give this or `times`, unless there is one frame.
        times: (frames,) seconds, never decreasing.
        landmarks: (frames, points, 3), or (frames, points, 2) for points in a picture; NaN where tracking failed.
        pose: (frames, 4, 4) from the head's axes to the camera's. A head that faces the camera has no rotation.
        actions: (frames, units) strengths of action units or blend shapes, named by `action_names`.
        action_names: a name for each column of `actions`.
        confidence: (frames,) from 0 to 1.
        colours: for each surface, the (vertices, 3) RGB bytes of its points, a `Texture`, or None.
        metric: whether the lengths are true metres.
        timed: False if the frame rate was assumed because the source had no clock.
        track: which person this is in a recording of several.
        source: the file that it came from, which errors name.
        notes: what a user should know about how it was read.
    """

    surfaces: LazyFrames | None
    landmarks: Array | None
    pose: Array | None
    actions: Array | None
    action_names: tuple[str, ...]
    confidence: Array | None

    _per_frame = ("times", "surfaces", "landmarks", "pose", "actions", "confidence", "colours")
    _alike = ("action_names", "metric")

    def __init__(
        self,
        surfaces: Iterable[Surface] | LazyFrames | None = None,
        rate: float | None = None,
        *,
        times: ArrayLike | None = None,
        landmarks: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        actions: ArrayLike | None = None,
        action_names: Iterable[str] = (),
        confidence: ArrayLike | None = None,
        colours: Iterable[Any] | LazyFrames | None = None,
        metric: bool = True,
        timed: bool = True,
        track: int = 0,
        source: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        if surfaces is not None and not isinstance(surfaces, LazyFrames):
            held = list(surfaces)
            surfaces = LazyFrames.read_by(held.__getitem__, len(held))
        if surfaces is None and landmarks is None:
            raise InputError("give surfaces, landmarks or both")
        if landmarks is not None and (lost := np.abs(np.asarray(landmarks, float)) > LARGEST).any():
            landmarks = np.where(lost.any(axis=-1, keepdims=True), np.nan, landmarks)
        count = len(np.atleast_1d(np.asarray(landmarks)) if surfaces is None else surfaces)
        self._set(
            times=frame_times(count, rate or (1.0 if count == 1 else None), times),
            surfaces=surfaces,
            landmarks=landmarks,
            pose=pose,
            actions=actions,
            action_names=tuple(action_names),
            confidence=confidence,
            colours=colours,
            metric=metric,
            timed=timed,
            track=track,
            source=source,
            notes=tuple(notes),
            others=(),
        )

    def __repr__(self) -> str:
        return f"SurfaceSequence({len(self)} frames, {self.scheme or self.kind}, {self.duration:.2f} s)"

    @property
    def kind(self) -> str:
        return "face" if self.surfaces is None else "surface"

    @property
    def scheme(self) -> str | None:
        """The name of the landmarks' order, from `SCHEMES`, or `custom`; None without landmarks."""
        return None if self.landmarks is None else SCHEMES.get(self.landmarks.shape[1], "custom")

    def surface(self, frame: int = 0) -> Surface:
        """A frame's mesh or cloud; its landmarks as a cloud, where the sequence has nothing else."""
        if self.surfaces is not None:
            with error_context(self.source):
                return self.surfaces.read(frame)
        points = np.asarray(self.landmarks)[frame]
        return Surface(np.pad(points, [(0, 0), (0, 3 - points.shape[1])]))

    def colour(self, frame: int = 0) -> Array | Texture | None:
        """The (vertices, 3) RGB bytes of a frame's surface, or its `Texture`; None without colour."""
        if (colour := self._stored_colour(frame)) is None:
            return None
        surface = self.surface(frame)
        fits = (
            len(colour.materials) == len(surface.triangles)
            if isinstance(colour, Texture)
            else colour.shape == surface.points.shape
        )
        if not fits:
            raise InputError("its colour does not fit its vertices and triangles; export the scan again", self.source)
        return colour

    def _faults(self) -> list[str]:
        landmarks = self.landmarks
        if landmarks is not None and (landmarks.ndim != 3 or landmarks.shape[2] not in (2, 3)):
            return [f"landmarks must have the shape (frames, points, 2 or 3), not {landmarks.shape}"]
        counts = [len(frames) for frames in (self.surfaces, landmarks) if frames is not None]
        faults = clock_faults(self.times, counts[0])
        if counts[0] != counts[-1]:
            faults.append(f"there are landmarks for {counts[-1]} frames but {counts[0]} surfaces")
        for name, shape in {"pose": (4, 4), "actions": (len(self.action_names),), "confidence": ()}.items():
            if (values := vars(self)[name]) is not None and values.shape != (counts[0], *shape):
                faults.append(f"{name} must have the shape {(counts[0], *shape)}, not {values.shape}")
        return faults
