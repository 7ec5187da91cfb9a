"""The colour of a face, turned frontal with the help of its depth and described by dlib's network."""

import threading
from collections import deque
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter, map_coordinates

from body4d.surface.registration.rigid import inverse, moved
from face4d.detection.pictures import Recording, ScanPicture
from face4d.detection.scan_colour import render_colour
from face4d.geometry.face import Face
from face4d.geometry.height_map import grid_axes
from sensors import DepthSequence
from sensors.core.arrays import Array, lengths, unit
from sensors.core.colour import ColourPicture, seen_by
from sensors.core.errors import InputError, require

# A portrait at about the scale of dlib's own crop: its side in pixels, the metres in one, and the y of its top.
_SIDE, _PIXEL, _TOP = 170, 0.0012, 0.108
_SPACING, _MIDDLE = 0.004, np.array([0, 0, -0.035])
# Below this mean level of 255, a picture is mostly the camera's noise.
_DARKEST = 20
# Where a portrait shows the face, and dlib's five landmarks: the corners of the eyes and the base of the nose.
_BOX, _LANDMARKS = np.array([24, 24, 148, 148]), np.array([(122, 61), (100, 62), (47, 62), (69, 62), (84, 100)])
# Landmarks are sought from boxes that are shifted by these pixels. On a face, they agree with each other and its depth.
_SHIFTS, _MOST_SPREAD, _MOST_OFFSET = ((0, 0), (-10, -10), (10, -10), (-10, 10), (10, 10)), 3, 12
# The metres between vertex colours beyond which a person's descriptor drifts away from their own.
_COARSEST = 0.005
# The best frames of a recording are chosen from different parts of it, or from a stream's last moments of this length.
_PARTS, _MOMENT = 8, 0.25
_DESCRIBED, _MOST_KEPT, _STREAM_SECONDS_APART = 2, 4, 1.0
# dlib's models keep their work between calls.
_LOCK = threading.Lock()


def installed() -> bool:
    return bool(find_spec("dlib") and find_spec("face_recognition_models"))


class _Candidate(NamedTuple):
    quality: float
    face: Face
    sequence: Recording
    frame: int


class ColourAccumulator:
    """The colour of one person's face. Describing is slow, so only the best few of its frames are read."""

    def __init__(self) -> None:
        self._waiting: dict[float, _Candidate] = {}
        self._descriptors: deque[Array] = deque(maxlen=_MOST_KEPT)
        self._time = self._described = -np.inf

    def add(self, face: Face, sequence: Recording, frame: int) -> None:
        if sequence.colours is None:
            return
        part, self._time = face.time // (sequence.duration / _PARTS or _MOMENT), face.time
        sharpness = _PIXEL / max(face.image.pixel_size(face.pose), _PIXEL)
        quality = face.confidence * sharpness * max(float(_towards(face, face.image.camera.position)[2]), 0) ** 2
        if part not in self._waiting or quality > self._waiting[part].quality:
            self._waiting[part] = _Candidate(quality, face, sequence, frame)
        if len(self._waiting) > _PARTS + 1:
            del self._waiting[next(iter(self._waiting))]

    def cues(self) -> dict[str, Array]:
        """The mean `colour` descriptor, if any frame shows a face in colour. A stream adds one a second."""
        is_due = not self._descriptors or abs(self._time - self._described) >= _STREAM_SECONDS_APART
        if self._waiting and is_due and installed():
            best = sorted(self._waiting.values(), key=lambda candidate: -candidate.quality)
            described = (
                descriptor for one in best if (descriptor := _described(one.face, one.sequence, one.frame)) is not None
            )
            self._descriptors.extend(islice(described, 1 if self._descriptors else _DESCRIBED))
            self._waiting, self._described = {}, self._time
        return {"colour": np.mean(self._descriptors, axis=0)} if self._descriptors else {}


def _described(face: Face, sequence: Recording, frame: int) -> Array | None:
    # Colour that is damaged or missing leaves the shape to decide.
    with suppress(InputError):
        if (picture := _picture(face, sequence, frame)) is not None:
            return describe_colour(face, picture)
    return None


def _picture(face: Face, sequence: Recording, frame: int) -> ColourPicture | None:
    """The colour of a depth frame, or of a scan in the view from in front in which its face was fitted."""
    if isinstance(sequence, DepthSequence):
        return sequence.colour_picture(frame)
    if (colour := sequence.colour(frame)) is None:
        return None
    assert isinstance(face.image, ScanPicture)
    picture, spacing = render_colour(sequence.surface(frame), colour, face.image)
    return ColourPicture(picture) if spacing * face.image.pixel_size(face.pose) <= _COARSEST else None


def describe_colour(face: Face, picture: ColourPicture | Array) -> Array | None:
    """The mean of two (128,) descriptors: of the face turned frontal, and of the face as it was seen.

    It is None where the picture is dark, or shows no face where the depth has one.

    References:
        King (2009), Journal of Machine Learning Research 10, 1755-1758.
    """
    frontal, seen = portraits(face, picture if isinstance(picture, ColourPicture) else ColourPicture(picture))
    if frontal[_SIDE // 3 : -_SIDE // 3, _SIDE // 3 : -_SIDE // 3].mean() < _DARKEST:
        return None
    with _LOCK:
        landmarks, spread = _landmarks(frontal)
        if spread > _MOST_SPREAD or lengths(landmarks - _LANDMARKS).mean() > _MOST_OFFSET:
            return None
        return (_descriptor(frontal, landmarks) + _descriptor(seen, _landmarks(seen)[0])) / 2


def portraits(face: Face, picture: ColourPicture) -> tuple[Array, Array]:
    """Two upright RGB portraits: from in front, with the far side mirrored from the near one, and from the camera."""
    camera, rgb = picture.camera or face.image.camera, picture.rgb()
    x, y = np.meshgrid((np.arange(_SIDE) - (_SIDE - 1) / 2) * _PIXEL, _TOP - np.arange(_SIDE) * _PIXEL)
    z = _heights(face, x, y)
    towards = _towards(face, camera.position)
    down, across = np.gradient(gaussian_filter(z, 6), _PIXEL)
    facing = unit(np.dstack([-across, down, np.ones_like(z)])) @ towards
    opposite = facing[:, ::-1]
    hidden = np.where(facing < opposite, np.interp(facing / np.maximum(opposite, 0.05), (0.2, 0.55), (1, 0)), 0)
    hidden = gaussian_filter(hidden, 3)[..., None]
    frontal = seen_by(camera, rgb, moved(np.dstack([x, y, z]), face.pose))
    left = unit(np.cross([0, 1, 0], towards))
    plane = _MIDDLE + x[..., None] * left + y[..., None] * np.cross(towards, left)
    seen = seen_by(camera, rgb, moved(plane, face.pose))
    return _bytes((1 - hidden) * frontal + hidden * frontal[:, ::-1]), _bytes(seen)


def _towards(face: Face, position: Array) -> Array:
    """The direction of a place in the scene, in the face frame."""
    return unit(moved(position, inverse(face.pose)))


def _heights(face: Face, x: Array, y: Array) -> Array:
    """The fitted face's z, which falls away beyond its outline."""
    heights, (xs, ys) = face.model_heights(_SPACING), grid_axes(_SPACING)
    beyond, nearest = distance_transform_edt(np.isnan(heights), return_indices=True)
    heights = gaussian_filter(heights[tuple(nearest)] - _SPACING * beyond, 0.7)
    return map_coordinates(heights, [(ys[0] - y) / _SPACING, (x - xs[0]) / _SPACING], order=1, mode="nearest")


def _bytes(portrait: Array) -> Array:
    return np.clip(portrait, 0, 255).astype(np.uint8)


def _landmarks(portrait: Array) -> tuple[Array, float]:
    """The (5, 2) landmarks, and their spread in pixels. dlib's own face detector would take a second to load."""
    dlib, align, _ = _models()
    boxes = (dlib.rectangle(*(_BOX + np.tile(shift, 2)).tolist()) for shift in _SHIFTS)
    found = np.array([[(point.x, point.y) for point in align(portrait, box).parts()] for box in boxes])
    landmarks = np.median(found, axis=0)
    return landmarks, float(lengths(found - landmarks).mean())


def _descriptor(portrait: Array, landmarks: Array) -> Array:
    dlib, _, network = _models()
    points = [dlib.point(*point) for point in landmarks.astype(int).tolist()]
    shape = dlib.full_object_detection(dlib.rectangle(*_BOX.tolist()), points)
    return np.array(network.compute_face_descriptor(portrait, shape))


@cache
def _models() -> tuple[Any, Any, Any]:
    dlib = require("dlib", "colour")
    # Importing that package needs `pkg_resources`, which setuptools no longer has.
    spec: Any = find_spec("face_recognition_models")
    folder = Path(spec.origin).with_name("models")
    return (
        dlib,
        dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat")),
        dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat")),
    )
