"""Any frame as depth pictures: its own, or views of a scan.

`zoom` stands in for what a recording does not say. For depth without intrinsics, it is the width of a pixel over that
of a nominal camera's. For a scan without units, it is the metres in one of them. Otherwise it is 1.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from body4d.surface.registration.range_image import RangeImage
from body4d.surface.registration.rigid import inverse, moved
from body4d.surface.rendering import Viewer
from face4d.geometry.mask import CENTRE
from sensors import Camera, DepthSequence, InputError, Surface, SurfaceSequence
from sensors.core.arrays import Array, lengths
from sensors.simulation.faces import head_poses

Recording = DepthSequence | SurfaceSequence
UNCALIBRATED = "without intrinsics or units, the face was given an average size, so lengths are rough"
_SIDES = np.array([(0, 0, 0), (180, 0, 0), (90, 0, 0), (-90, 0, 0), (0, 90, 0), (0, -90, 0)])
_HEAD_REACH = 0.19
_SEARCH_PIXEL, _LARGEST_SIDE = 0.003, 1000
_FINE_PIXEL, _FINE_SIDE, _FINE_MIDDLE = 0.001, 280, np.array([0.0, 0.01, -0.05])


@dataclass(frozen=True, eq=False)
class ScanPicture(RangeImage):
    """A view of a scan whose points were multiplied by `zoom`."""

    zoom: float


def check_recording(sequence: Recording) -> None:
    if sequence.kind not in ("depth", "surface"):
        holds = "a skeleton" if sequence.kind == "skeleton" else "only landmarks"
        raise InputError(f"holds {holds}; give depth frames or a scan of the face", sequence.source)
    if sequence.kind == "depth" and not sequence.metric:
        raise InputError("its depth has no units, so a face has no size; set them with --units", sequence.source)


def is_calibrated(sequence: Recording) -> bool:
    return sequence.camera is not None if isinstance(sequence, DepthSequence) else sequence.metric


def zooms(sequence: Recording, frame: int) -> list[float]:
    """What the zoom could be, the likeliest first."""
    if is_calibrated(sequence):
        return [1.0]
    if isinstance(sequence, DepthSequence):
        return [1.25**-step for step in (0, 1, -1, 2, 3, 4, 5, 6, 7)]
    extent = _bounds(sequence.surface(frame).points)[1]
    return [metres / extent for metres in (0.3, 0.38, 0.24, 0.48, 0.19, 0.6, 1.75)] if extent else []


def pictures_to_search(sequence: Recording, frame: int, zoom: float) -> Iterator[RangeImage]:
    """A depth frame, or a scan from six sides."""
    if isinstance(sequence, DepthSequence):
        yield _depth_picture(sequence, frame, zoom)
        return
    scan = _scaled(sequence.surface(frame), zoom)
    middle, extent = _bounds(scan.points)
    if extent > 0.05:
        viewer, pixel = Viewer(scan), float(np.clip(extent / 800, _SEARCH_PIXEL, 2 * _SEARCH_PIXEL))
        for side in head_poses(_SIDES, np.zeros(3)):
            side[:3, 3] = middle
            yield viewer.view(side, pixel, min(int((extent + 0.25) / pixel), _LARGEST_SIDE))


def picture_at(sequence: Recording, frame: int, zoom: float, pose: Array) -> RangeImage:
    """A depth frame, or a scan from in front of a face that is about here."""
    if isinstance(sequence, DepthSequence):
        return _depth_picture(sequence, frame, zoom)
    picture = frontal_picture(_scaled(sequence.surface(frame), zoom), pose)
    return ScanPicture(picture.depth, picture.camera, zoom)


def frontal_picture(scan: Surface, pose: Array) -> RangeImage:
    """A fine picture from in front or, where only one side of the face was scanned, from that side."""
    local = moved(scan.points, inverse(pose)) - CENTRE
    near = lengths(local) < _HEAD_REACH
    x, y, z = local[near].T
    turns = np.degrees(np.arctan2(x, z))[(z > 0) & (np.abs(y) < 0.07)]
    yaw = np.percentile(turns, [3, 97]).sum() if len(turns) else 0.0
    aim = pose @ head_poses(np.array([[np.clip(yaw, -70, 70) if abs(yaw) > 15 else 0, 0, 0]]), np.zeros(3))[0]
    aim[:3, 3] = moved(_FINE_MIDDLE, pose)
    if not len(scan.triangles):
        scan = Surface(scan.points[near])
    return Viewer(scan).view(aim, _FINE_PIXEL, _FINE_SIDE)


def _depth_picture(sequence: DepthSequence, frame: int, zoom: float) -> RangeImage:
    camera = sequence.camera
    if camera is None:
        camera = Camera.nominal(*sequence.size[::-1])
        camera = replace(camera, fx=camera.fx / zoom, fy=camera.fy / zoom)
    return RangeImage(sequence.depth(frame), camera)


def _scaled(scan: Surface, zoom: float) -> Surface:
    return scan if zoom == 1 else Surface(scan.points * zoom, scan.triangles)


def _bounds(points: Array) -> tuple[Array, float]:
    """The middle and the longest side of the box around all but stray points."""
    points = points[:: len(points) // 20_000 + 1]
    if len(points := points[np.isfinite(points).all(axis=1)]) < 100:
        return np.zeros(3), 0.0
    low, high = np.percentile(points, [0.2, 99.8], axis=0)
    return (low + high) / 2, float((high - low).max())
