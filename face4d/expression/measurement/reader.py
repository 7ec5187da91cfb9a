"""Measuring any recording of a face."""

from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from face4d.expression.measurement.motion import FaceMotion, check_alike, scheme_of
from face4d.expression.measurement.schemes import DENSE, MEDIAPIPE_68, USUAL_68
from sensors.core.arrays import Array
from sensors.core.errors import InputError, error_context

# The seconds for which a hand over the mouth may pass for lips.
_GLIMPSE = 0.75
_measured: WeakKeyDictionary[Any, FaceMotion] = WeakKeyDictionary()


def measure_face(recording: Any, neutral: Any = None) -> FaceMotion:
    """Measure a recording of a face as points that correspond from frame to frame.

    Args:
        recording: face landmarks, depth frames or meshes.
        neutral: a recording of the same person at rest. By default, rest is found in the recording itself.

    Returns:
        The measured face. It is small, and a recogniser takes it in place of the recording.
    """
    if neutral is not None:
        neutral = measure_face(neutral)
        check_alike(recording, neutral.scheme, "the neutral face")
    if isinstance(recording, FaceMotion):
        return recording if neutral is None else recording.replace(neutral=neutral)
    dense = scheme_of(recording) == DENSE
    if recording not in _measured or _measured[recording].neutral is not neutral:
        with error_context(recording.source):
            motion = (
                _dense_reader(neutral).read_one_person(recording)
                if dense
                else _landmark_motion(_without_glimpses(recording))
            )
            if not (seen := motion.seen).any():
                raise InputError("has no frame in which a face was tracked; check that one was in view")
        lost = [] if seen.all() else [f"the face was lost in {(~seen).sum()} of {len(seen)} frames"]
        _measured[recording] = motion.replace(neutral=neutral, notes=(*motion.notes, *lost))
    return _measured[recording]


class FaceReader:
    """Measures one track's frames as they come. A frame's result never depends on later ones."""

    def __init__(self, neutral: FaceMotion | None = None) -> None:
        self._neutral = neutral
        self._dense: Any = None

    def read(self, recording: Any) -> tuple[FaceMotion, Array]:
        """The frames, and for each a number that changes when someone else is taken up, or a face is fitted anew."""
        if isinstance(recording, FaceMotion):
            return recording, np.zeros(len(recording), int)
        if scheme_of(recording) != DENSE:
            return self.read(_landmark_motion(recording))
        self._dense = self._dense or _dense_reader(self._neutral)
        return self._dense.read(recording)


def _dense_reader(neutral: FaceMotion | None) -> Any:
    from face4d.expression.measurement.dense_reader import DenseReader

    return DenseReader(neutral.reference if neutral else None)


def _without_glimpses(recording: Any) -> Any:
    """The recording with no blendshapes of the mouth between two moments, close in time, at which it was covered."""
    if "mouthSmileLeft" not in (names := recording.action_names):
        return recording
    mouth, actions = np.array([name.startswith(("mouth", "jaw")) for name in names]), recording.actions.copy()
    covered = np.flatnonzero(np.isnan(actions[:, mouth]).all(axis=1) & np.isfinite(actions).any(axis=1))
    for first, last in pairwise(covered):
        if recording.times[last] - recording.times[first] <= _GLIMPSE:
            actions[first:last, mouth] = np.nan
    return recording.replace(actions=actions)


def _landmark_motion(recording: Any) -> FaceMotion:
    points = recording.landmarks[:, MEDIAPIPE_68 if recording.scheme.startswith("mediapipe") else slice(None)]
    points = np.where(np.isfinite(points).all(axis=2, keepdims=True), points, np.nan)
    # A tracker that lost the face may write zeros.
    points[~(np.abs(points - points[:, :1]) > 0).any(axis=(1, 2)) & np.isfinite(points[:, 0, 0])] = np.nan
    # OpenFace says of each unit both how strong it is and whether it is there.
    used = [place for place, name in enumerate(recording.action_names) if not name.endswith("_c")]
    actions = recording.actions[:, used] if used else np.empty((len(points), 0))
    names = tuple(recording.action_names[place] for place in used)
    if "mouthSmileLeft" in names and points.shape[1] == 68:
        # The tracker made up the lips of a covered mouth.
        points[np.isnan(actions[:, names.index("mouthSmileLeft")]), USUAL_68.parts[-1][0] :] = np.nan
    fields = {"points": points, "pose": recording.pose, "actions": actions, "action_names": names}
    return FaceMotion.of(recording, scheme=scheme_of(recording), **fields)
