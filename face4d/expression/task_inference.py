"""Telling recordings of faces and of hands from recordings of bodies, for users who name no task."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sensors import InputError, SequenceDataset
from sensors.core.arrays import even_places, finite_median, lengths
from sensors.formats import candidates

_SAMPLED_ROWS, _SAMPLED_FRAMES = 5, 7
# In metres. A face further away shows too little of an expression.
_FARTHEST = 1.5
# Depth that changes by this much, this far from the middle of the head, over this many square metres, is a moving limb.
_MOVED, _HEAD_REACH, _LIMB_AREA = 0.08, 0.2, 0.006
_SHARE_WITH_HANDS = 0.15
# In metres. A hand that is this near for half of a video is what the video is of.
_FARTHEST_HAND = 1.0


def shows_hands(dataset: SequenceDataset, as_hands: Callable[[], SequenceDataset]) -> bool:
    """Whether most of a few recordings are close-up videos of a hand, in which a tracker would invent a body.

    Args:
        as_hands: gives the same rows, with videos read as hands.
    """
    lead = 0
    for place in even_places(len(dataset), _SAMPLED_ROWS):
        lead += 1 if _is_video(dataset, place) and _is_near_hand(as_hands(), place) else -1
        if abs(lead) > 1:
            break
    return lead > 0


def _is_near_hand(hands: SequenceDataset, place: int) -> bool:
    try:
        track = hands[place]
    except InputError:
        return False
    near = np.fmin.reduce(lengths(track.positions), axis=1) < _FARTHEST_HAND
    start = hands.rows[place].get("start") or 0
    return bool(near.sum() > 0.5 * (track.times[-1] - start) * (track.rate or np.inf))


def shows_faces(dataset: SequenceDataset, as_faces: Callable[[], SequenceDataset]) -> bool:
    """Whether most of a few recordings are of a face: landmarks, meshes, or a close-up in which no limb moves.

    Args:
        as_faces: gives the same rows, with videos read as faces.
    """
    lead = 0
    for place in even_places(len(dataset), _SAMPLED_ROWS):
        with suppress(InputError):
            is_face = (
                _is_close_up(dataset, as_faces(), place) if _is_video(dataset, place) else _is_face(dataset[place])
            )
            lead += 1 if is_face else -1
        if abs(lead) > 1:
            break
    return lead > 0


def holds_video(dataset: SequenceDataset) -> bool:
    """Whether some rows are colour video, which must be read as faces to give any."""
    named = any(_is_named_as_video(row["path"]) for row in dataset.rows)
    return named or any(_is_video(dataset, place) for place in even_places(len(dataset), 1))


def _is_named_as_video(path: str) -> bool:
    """Whether a file's name is that of a video, and cannot be that of a depth camera's recording."""
    return _formats(path) == ["video"]


def _is_video(dataset: SequenceDataset, place: int) -> bool:
    path = dataset.rows[place]["path"]
    if "video" in _formats(path) and not _is_named_as_video(path):
        with suppress(InputError):
            return dataset[place].kind != "depth"
    return "video" in _formats(path)


def _formats(path: str) -> list[str]:
    return [entry.name for entry in candidates(Path(path))]


def _is_face(sequence: Any) -> bool:
    return _is_face_in_depth(sequence) if sequence.kind == "depth" else sequence.kind in ("face", "surface")


def _is_close_up(bodies: SequenceDataset, faces: SequenceDataset, place: int) -> bool:
    try:
        face = faces[place]
    except InputError:
        return False
    if face.kind != "face" or not finite_median(lengths(face.landmarks[:, 0])) < _FARTHEST:
        return False
    try:
        body = bodies[place]
    except InputError:
        return True
    if body.kind == "face":
        return True
    wrists = body.layout.indices(["left_wrist", "right_wrist"])
    shown = np.isfinite(body.positions[:, wrists, 0]) & (body.confidence[:, wrists] > 0.5)
    return bool(shown.any(axis=1).mean() < _SHARE_WITH_HANDS)


def _is_face_in_depth(sequence: Any) -> bool:
    frames = even_places(len(sequence), _SAMPLED_FRAMES)
    if not sequence.metric or np.mean(sequence.depth(frames[0]) < _FARTHEST) < 0.005:
        return False
    from face4d.detection.detector import find_faces

    face = next((faces[0] for frame in frames[::3] if (faces := find_faces(sequence, frame))), None)
    if face is None or face.image.pixel_size(face.pose) * face.image.camera.fx > _FARTHEST:
        return False
    return _moving_area(sequence, frames, face) < _LIMB_AREA


def _moving_area(sequence: Any, frames: list[int], face: Any) -> float:
    """The most square metres, away from the head, that come in front of what is otherwise seen there."""
    from scipy.ndimage import binary_erosion, minimum_filter

    from face4d.geometry.mask import CENTRE

    camera, pixel = face.image.camera, face.image.pixel_size(face.pose)
    step = max(round(0.01 / pixel), 1)
    depths = np.array([np.nan_to_num(sequence.depth(frame)[::step, ::step], nan=np.inf) for frame in frames])
    # The filter forgives holes, and the sway of the trunk.
    behind = minimum_filter(depths, (1, 7, 7)).max(axis=0)
    points = camera.to_scene(camera.rays[::step, ::step] * np.minimum(depths, 99)[..., None])
    from_head = lengths(points - (face.pose @ [*CENTRE, 1])[:3])
    moved = (depths < behind - _MOVED) & (from_head > _HEAD_REACH) & (from_head < 1)
    return float(binary_erosion(moved, np.ones((1, 2, 2))).sum(axis=(1, 2)).max() * (step * pixel) ** 2)
