"""Measuring expressions in depth frames and meshes."""

import re
from dataclasses import replace

import numpy as np

from face4d.detection.detector import find_faces, no_face
from face4d.detection.pictures import Recording
from face4d.expression.measurement.height_map import cell_places, heights_of, measure_heights
from face4d.expression.measurement.motion import FaceMotion
from face4d.expression.measurement.schemes import DENSE
from face4d.geometry.face import Face, face_mask
from face4d.morphable.fitting import ExpressionFitter
from face4d.tracking.tracker import FaceTracker
from sensors.core.arrays import Array, lengths

_MOUTH_ACTION = re.compile("mouth|jaw|cheekPuff")
# The share of the mouth that must be seen for its actions to be known.
_ENOUGH_MOUTH = 0.5
# Degrees from the camera's axis, and the metres within which two fits are of one head.
_FRONTAL, _PROFILE, _SAME_HEAD = 15, 40, 0.05


class DenseReader:
    """Tracks a face, and takes each frame's heights and actions. `reference` is its model at rest, if that is known."""

    def __init__(self, reference: Array | None = None) -> None:
        self._given, self._tracker = reference, FaceTracker()
        self._fitters: dict[int, tuple[ExpressionFitter, Array]] = {}

    def read(self, recording: Recording) -> tuple[FaceMotion, Array]:
        """The next frames, and the tracker's number for the person in each; -1 for nobody."""
        names = face_mask().model.action_names
        heights, poses, actions = (
            np.full((len(recording), *shape), np.nan) for shape in ((len(cell_places()), 1), (4, 4), (len(names),))
        )
        people, references = np.full(len(recording), -1), {}
        for frame in range(len(recording)):
            if face := self._tracker.update(recording, frame):
                fitter, references[face.track] = self._fitter(face)
                actions[frame], poses[frame], people[frame] = fitter(face), fitter.pose, face.track
                heights[frame, :, 0] = measure_heights(face.image, fitter.pose, heights_of(fitter.points))
        actions[np.ix_(_mouth_hidden(heights), np.array([bool(_MOUTH_ACTION.match(name)) for name in names]))] = np.nan
        fields = {"points": heights, "pose": poses, "actions": actions, "reference": references.get(_longest(people))}
        return FaceMotion.of(recording, scheme=DENSE, action_names=names, **fields), people

    def read_one_person(self, recording: Recording) -> FaceMotion:
        """The frames of whoever is seen longest, and NaN for the rest."""
        motion, people = self.read(recording)
        if self._given is None and (reference := _frontal_reference(recording, motion, people)) is not None:
            motion, people = DenseReader(reference).read(recording)
        kept = np.where(people == _longest(people), 1, np.nan)[:, None, None]
        motion = motion.replace(
            points=motion.points * kept, pose=motion.pose * kept, actions=motion.actions * kept[:, 0]
        )
        if not motion.seen.any():
            raise no_face(recording, len(recording) // 2)
        hidden = (motion.seen & _mouth_hidden(motion.points)).sum()
        notes = [f"the mouth was hidden in {hidden} of {len(motion)} frames"] if hidden else []
        return motion.replace(notes=(*motion.notes, *notes))

    def _fitter(self, face: Face) -> tuple[ExpressionFitter, Array]:
        if face.track not in self._fitters:
            reference = _at_rest(face) if self._given is None else self._given
            self._fitters = {face.track: (ExpressionFitter(replace(face, shape=reference)), reference)}
        return self._fitters[face.track]


def _at_rest(face: Face) -> Array:
    return face_mask().shaped(face.weights[: len(face_mask().shapes)])


def _frontal_reference(recording: Recording, motion: FaceMotion, people: Array) -> Array | None:
    """The model of a person who was first seen in profile, from where they first face the camera.

    A profile does not show the features, and the actions would be spent on making up for that.
    """
    assert motion.pose is not None
    own = np.flatnonzero(people == _longest(people))
    turns = np.degrees(np.arccos(motion.pose[own, 2, 2].clip(-1, 1)))
    if not len(frontal := own[turns < _FRONTAL]) or turns[0] < _PROFILE:
        return None
    place = motion.pose[frontal[0], :3, 3]
    faces = (face for face in find_faces(recording, frontal[0]) if lengths(face.pose[:3, 3] - place) < _SAME_HEAD)
    return next(map(_at_rest, faces), None)


def _longest(people: Array) -> int:
    return int(np.bincount(people[people >= 0], minlength=1).argmax())


def _mouth_hidden(heights: Array) -> Array:
    x, y = cell_places().T
    return np.isfinite(heights[:, (np.abs(x) < 0.03) & (y < -0.015) & (y > -0.055), 0]).mean(axis=1) < _ENOUGH_MOUTH
