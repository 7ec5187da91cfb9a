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
        # The tracker's number for the person in each fit of the features so far.
        self._people: list[int] = []
        self._turn, self._from_profile = 0.0, False

    def read(self, recording: Recording) -> tuple[FaceMotion, Array]:
        """The next frames, and the number of the fit of a person's features that measured each; -1 for nobody."""
        names = face_mask().model.action_names
        heights, poses, actions = (
            np.full((len(recording), *shape), np.nan) for shape in ((len(cell_places()), 1), (4, 4), (len(names),))
        )
        fits, references = np.full(len(recording), -1), {}
        for frame in range(len(recording)):
            if face := self._tracker.update(recording, frame):
                fitter = self._fitter_for(face, recording, frame)
                actions[frame], poses[frame], fits[frame] = fitter(face), fitter.pose, len(self._people) - 1
                heights[frame, :, 0] = measure_heights(face.image, fitter.pose, heights_of(fitter.points))
                references[face.track] = self._reference
        actions[np.ix_(_mouth_hidden(heights), np.array([bool(_MOUTH_ACTION.match(name)) for name in names]))] = np.nan
        reference = references.get(_longest(self._people_of(fits)))
        fields = {"points": heights, "pose": poses, "actions": actions, "reference": reference}
        return FaceMotion.of(recording, scheme=DENSE, action_names=names, **fields), fits

    def read_one_person(self, recording: Recording) -> FaceMotion:
        """The frames of whoever is seen longest, all measured by one fit, and NaN for the rest."""
        motion, fits = self.read(recording)
        people = self._people_of(fits)
        if self._people.count(_longest(people)) > 1 and self._given is None:
            return DenseReader(motion.reference).read_one_person(recording)
        kept = np.where(people == _longest(people), 1, np.nan)[:, None, None]
        motion = motion.replace(
            points=motion.points * kept, pose=motion.pose * kept, actions=motion.actions * kept[:, 0]
        )
        if not motion.seen.any():
            raise no_face(recording, len(recording) // 2)
        hidden = (motion.seen & _mouth_hidden(motion.points)).sum()
        notes = [f"the mouth was hidden in {hidden} of {len(motion)} frames"] if hidden else []
        return motion.replace(notes=(*motion.notes, *notes))

    def _people_of(self, fits: Array) -> Array:
        return np.array([*self._people, -1])[fits]

    def _fitter_for(self, face: Face, recording: Recording, frame: int) -> ExpressionFitter:
        """A profile does not show the features, so a face that is first seen so is fitted anew as it comes round."""
        if [face.track] != self._people[-1:]:
            self._fit(face, _at_rest(face) if self._given is None else self._given)
            self._from_profile = self._given is None and self._turn > _PROFILE
        elif self._from_profile and _turn(face) < max(self._turn - _FRONTAL, _FRONTAL):
            place, self._from_profile = face.pose[:3, 3], _turn(face) >= _FRONTAL
            same = (each for each in find_faces(recording, frame) if lengths(each.pose[:3, 3] - place) < _SAME_HEAD)
            if found := next(same, None):
                self._fit(replace(found, track=face.track), _at_rest(found))
            self._turn = _turn(face)
        return self._fitter

    def _fit(self, face: Face, reference: Array) -> None:
        self._people.append(face.track)
        self._fitter, self._reference = ExpressionFitter(replace(face, shape=reference)), reference
        self._turn = _turn(face)


def _at_rest(face: Face) -> Array:
    return face_mask().shaped(face.weights[: len(face_mask().shapes)])


def _turn(face: Face) -> float:
    return float(np.degrees(np.arccos(face.pose[2, 2].clip(-1, 1))))


def _longest(people: Array) -> int:
    return int(np.bincount(people[people >= 0], minlength=1).argmax())


def _mouth_hidden(heights: Array) -> Array:
    x, y = cell_places().T
    return np.isfinite(heights[:, (np.abs(x) < 0.03) & (y < -0.015) & (y > -0.055), 0]).mean(axis=1) < _ENOUGH_MOUTH
