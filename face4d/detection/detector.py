"""Finding faces in a whole scene or a scan, with no help."""

from dataclasses import replace
from functools import cache

import numpy as np

from body4d.surface.registration.range_image import RangeImage
from body4d.surface.registration.rigid import angle_between, moved
from face4d.detection.confidence import FitStatistics, fit_statistics
from face4d.detection.pictures import Recording, check_recording, is_calibrated, picture_at, pictures_to_search, zooms
from face4d.detection.proposals import COARSEST_PIXEL, MIDDLE, propose_faces
from face4d.geometry.face import Face, face_mask
from face4d.morphable.gauss_newton import fit_picture
from sensors import DepthSequence, InputError
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import Array, lengths

# Below this confidence, there is no face. It is under a half because glasses and long hair lower the confidence.
LEAST_CONFIDENCE = 0.35
# Above this one, no other side, lean or zoom is tried.
_SURE = 0.97
# A face that lies on its side or upside down must be this plain, and so must any but the plainest in a picture.
_UNUSUAL = 0.93
# The finder gives a face that is so plain at least these log odds.
_PLAIN_ODDS = 3.0
ROLLS = (0.0, 90.0, -90.0, 180.0)
_MOST_TRIED = 8
_HEADS_APART = 0.1
# A face of unknown scale is rescaled until its size is within this share of the average.
_SIZE_TOLERANCE = 0.02


def find_faces(sequence: Recording, frame: int = 0) -> list[Face]:
    """Find the faces in one frame of depth or in a scan.

    Args:
        sequence: depth frames or scans.
        frame: the index of the frame to search.

    Returns:
        The faces, the nearest first.
    """
    check_recording(sequence)
    return search(sequence, frame, zooms(sequence, frame), ROLLS)[0]


def find_face(sequence: Recording, frame: int = 0) -> Face:
    """Find the nearest face in one frame.

    Args:
        sequence: depth frames or scans.
        frame: the index of the frame to search.

    Returns:
        The face. An `InputError` is raised if there is none.
    """
    if not (faces := find_faces(sequence, frame)):
        raise no_face(sequence, frame)
    return faces[0]


def no_face(sequence: Recording, frame: int = 0) -> InputError:
    """The error for a frame without a face, with the likeliest cause."""
    remedy = "the nose and eyes must be in view, and a flat picture does not count"
    if not isinstance(sequence, DepthSequence):
        remedy += "; if there is a face, check the scan's size with --units"
    elif not len(depths := (depth := sequence.depth(frame))[np.isfinite(depth)]):
        remedy = "the frame is blank; check that the camera measures depth"
    else:
        near, middle = np.percentile(depths, [1, 50])
        reach = COARSEST_PIXEL * sequence.camera.fx if sequence.camera else 4.0
        if near > reach or middle < 0.25:
            remedy = f"the scene is {middle:.3g} m away, and faces are found from 0.2 to {reach:.1f} m; if that is not "
            remedy += "its true distance, set the unit of depth with --units, or depth_scale in intrinsics.json"
        elif sequence.camera is None:
            remedy += "; if there is a face, put intrinsics.json with fx, fy, cx, cy beside the recording"
    return InputError(f"no face was found: {remedy}", sequence.source)


@one_blas_thread()
def search(sequence: Recording, frame: int, tried: list[float], rolls: tuple[float, ...]) -> tuple[list[Face], float]:
    """The faces, the nearest first, and which of the zooms `tried` shows them."""
    faces, zoom = _surest(sequence, frame, tried, rolls)
    if len(tried) > 1 and faces:
        for _ in range(4):
            if abs((size := _size(faces[0])) - 1) < _SIZE_TOLERANCE:
                break
            if not (resized := _surest(sequence, frame, [zoom / size], rolls)[0]):
                break
            faces, zoom = resized, zoom / size
    time, metric = float(sequence.times[frame]), is_calibrated(sequence)
    return [replace(face, time=time, metric=metric) for face in faces], zoom


def _surest(sequence: Recording, frame: int, tried: list[float], rolls: tuple[float, ...]) -> tuple[list[Face], float]:
    best: tuple[float, list[Face], float] = (0.0, [], 1.0)
    for zoom in tried:
        for image in pictures_to_search(sequence, frame, zoom):
            for roll in rolls:
                faces = _faces_in(image, roll)
                if not isinstance(sequence, DepthSequence):
                    faces = [fitted(picture_at(sequence, frame, zoom, face.pose), face.pose)[0] for face in faces]
                faces = [face for face in faces if face.confidence >= (_UNUSUAL if roll else LEAST_CONFIDENCE)]
                if (confidence := max((face.confidence for face in faces), default=0)) > best[0]:
                    best = (confidence, faces, zoom)
                if confidence >= _SURE:
                    return best[1:]
    return best[1:]


def _faces_in(image: RangeImage, roll: float) -> list[Face]:
    faces: list[Face] = []
    tried: list[Array] = []
    for guess, odds in zip(*propose_faces(image, roll), strict=True):
        if odds < _PLAIN_ODDS and any(face.confidence >= _SURE for face in faces):
            break
        known = any(face.confidence >= _SURE and _apart(face.pose, guess) < _HEADS_APART for face in faces)
        if known or any(_apart(pose, guess) < 0.02 and angle_between(pose, guess) < 20 for pose in tried):
            continue
        tried.append(guess)
        faces.append(fitted(image, guess)[0])
        if sum(face.confidence < _SURE for face in faces) >= _MOST_TRIED:
            break
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.confidence):
        if face.confidence >= (_UNUSUAL if kept else LEAST_CONFIDENCE) and all(
            _apart(face.pose, other.pose) > _HEADS_APART for other in kept
        ):
            kept.append(face)
    return sorted(kept, key=lambda face: float(lengths(moved(face.pose[:3, 3], image.from_scene))))


def fitted(image: RangeImage, guess: Array) -> tuple[Face, FitStatistics]:
    """The face model fitted from a pose that is about right, and what speaks for it."""
    mask = face_mask()
    pose, weights = fit_picture(mask, image, image.register(*_coarse_face(), guess, (0.01, 0.006), 4)[0])
    shape = mask.shaped(weights)
    normals = mask.normals(shape)
    statistics = fit_statistics(
        mask, image, pose, mask.local_heights(shape, normals), image.match(shape, normals, pose, 0.005, 0.003)
    )
    return Face(pose, statistics.confidence, image, weights, shape), statistics


def _apart(pose: Array, other: Array) -> float:
    return float(lengths(moved(MIDDLE, pose) - moved(MIDDLE, other)))


def _size(face: Face) -> float:
    """The face's width and height over the mean's."""
    mask = face_mask()
    return float(np.sqrt(face.shape[mask.face, :2].var(axis=0).sum() / mask.mean[mask.face, :2].var(axis=0).sum()))


@cache
def _coarse_face() -> tuple[Array, Array, Array]:
    mask = face_mask()
    used = mask.thinned(2) & mask.face
    return mask.mean[used], mask.normals(mask.mean)[used], mask.stillness[used]
