"""Following one face through time."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from body4d.surface.registration.range_image import Matches, RangeImage
from body4d.surface.registration.rigid import inverse, motion, moved
from face4d.detection.detector import LEAST_CONFIDENCE, no_face, search
from face4d.detection.pictures import UNCALIBRATED, Recording, check_recording, is_calibrated, picture_at, zooms
from face4d.geometry.face import Face, face_mask
from face4d.tracking.redetection import RedetectionSchedule
from face4d.tracking.template import Template
from sensors import SurfaceSequence
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import Array, lengths
from sensors.core.stream import Frame, Stream, as_frames

# For these seconds after a loss, a stranger elsewhere is not taken up. Prediction reaches over the shorter time.
_WAITING, _PREDICTING = 2.0, 0.2
_INERTIA = 0.7
# The metres from a loss within which a face that the template does not know is still taken up at once.
_NEARBY = 0.12
# The most metres that a head moves in a second.
_SPEED = 2.0
_REFIT_EVERY, _ADAPTING_CONFIDENCE = 6, 0.8


class FaceTracker(Stream[Face | None]):
    """Follows one face in depth frames or scans, by multiscale EM-ICP of a template that adapts to the person.

    It takes up the nearest face, keeps to it whoever else comes, and searches the whole frame when it is lost.

    References:
        Granger and Pennec (2002), ECCV.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget the person."""
        self._template: Template | None = None
        self._last: Face | None = None
        self._velocity = np.zeros(6)
        self._anchor = np.eye(4)
        self._zoom: float | None = None
        self._frames, self._redetection = 0, RedetectionSchedule()

    @one_blas_thread()
    def update(self, sequence: Recording, frame: int = 0) -> Face | None:
        """The face in the next frame, or None while there is none."""
        check_recording(sequence)
        time, last = float(sequence.times[frame]), self._last
        if last and self._zoom and 0 <= (elapsed := time - last.time) <= _WAITING:
            guess = last.pose @ motion(self._velocity * (elapsed if elapsed <= _PREDICTING else 0))
            if face := self._followed(picture_at(sequence, frame, self._zoom, guess), guess, last, time):
                return face
        fresh_loss = last is not None and 0 <= time - last.time <= _PREDICTING
        if not fresh_loss and not self._redetection.is_due(sequence, frame):
            return None
        return self._searched(sequence, frame, time)

    def push(self, frame: Frame | Recording) -> list[Face | None]:
        """The face in a frame, or in each of a sequence's frames. It is None while there is no face."""
        if not isinstance(frame, Frame):
            check_recording(frame)
        return [self.update(next(iter(one.tracks.values()))) if one.tracks else None for one in as_frames(frame)]

    def _pieces(self, source: Iterable[Any]) -> Iterable[Any]:
        self.reset()
        return super()._pieces(source)

    def track(self, sequence: Recording, each: Callable[[Face | None], object] | None = None) -> SurfaceSequence:
        """The `pose`, `confidence` and `landmarks` in each frame, NaN while there is no face.

        The face frame settles as more of the face is seen, so earlier poses are restated in the last one.

        Args:
            each: is called with each frame's face, as for a progress bar.
        """
        mask, count = face_mask(), len(sequence)
        poses, confidences, tracks = np.full((count, 4, 4), np.nan), np.zeros(count), np.full(count, -1)
        settled = {}
        self.reset()
        for frame, face in enumerate(map(partial(self.update, sequence), range(count))):
            if face:
                poses[frame], confidences[frame] = face.pose @ inverse(self._anchor), face.confidence
                tracks[frame], settled[face.track] = face.track, (self._anchor, face.shape[mask.landmarks])
            if each:
                each(face)
        if not settled:
            raise no_face(sequence, count // 2)
        landmarks = np.full((count, len(mask.landmarks), 3), np.nan)
        for frame in np.flatnonzero(tracks >= 0).tolist():
            anchor, points = settled[tracks[frame]]
            poses[frame] = poses[frame] @ anchor
            landmarks[frame] = moved(points, poses[frame])
        starts = [f"{sequence.times[np.argmax(tracks == track)]:.2f}" for track in list(settled)[1:]]
        notes = [f"a face that may be someone else's is followed from {', '.join(starts)} s"] if starts else []
        return SurfaceSequence(
            times=sequence.times,
            landmarks=landmarks,
            pose=poses,
            confidence=confidences,
            metric=is_calibrated(sequence),
            timed=sequence.timed,
            source=sequence.source,
            notes=[*notes, *([] if is_calibrated(sequence) else [UNCALIBRATED])],
        )

    def _followed(self, image: RangeImage, guess: Array, last: Face, time: float) -> Face | None:
        assert self._template
        pose = self._template.register(image, guess)
        found, elapsed = self._template.match(image, pose), time - last.time
        if (sure := self._template.confidence(image, pose, found)) < LEAST_CONFIDENCE:
            return None
        if not self._template.is_same_person(found):
            return None
        change = inverse(last.pose) @ pose
        step = np.r_[(change - change.T)[[2, 0, 1], [1, 2, 0]] / 2, change[:3, 3]]
        self._velocity = _INERTIA * step / max(elapsed, 1 / 120)
        return self._accepted(replace(last, pose=pose, confidence=sure, image=image, time=time), found)

    def _searched(self, sequence: Recording, frame: int, time: float) -> Face | None:
        rolls, self._velocity, last = self._redetection.rolls(), np.zeros(6), self._last
        faces, zoom = search(sequence, frame, [self._zoom] if self._zoom else zooms(sequence, frame), rolls)
        self._redetection.searched(sequence, frame, bool(faces))
        if not faces:
            return None
        self._zoom, track = zoom, 0
        if last and self._template:
            track, elapsed = last.track + 1, abs(time - last.time)
            nearest_first = sorted(faces, key=lambda face: _moved(last, face))
            for face in (face for face in nearest_first if _moved(last, face) < _NEARBY + _SPEED * elapsed):
                pose = self._template.register(face.image, face.pose)
                found = self._template.match(face.image, pose)
                if self._template.is_same_person(found, returning=elapsed > _WAITING):
                    return self._accepted(replace(face, pose=pose, track=last.track), found)
            if elapsed <= _WAITING:
                if _moved(last, nearest_first[0]) > _NEARBY:
                    return None
                faces = nearest_first
        self._template, self._anchor, self._frames = Template(faces[0].weights), np.eye(4), 0
        return self._accepted(replace(faces[0], track=track), self._template.match(faces[0].image, faces[0].pose))

    def _accepted(self, face: Face, found: Matches) -> Face:
        assert self._template
        pose = face.pose
        if face.confidence >= _ADAPTING_CONFIDENCE or not self._frames:
            self._template.observe(found)
            if self._frames < 3 or self._frames % _REFIT_EVERY == 0:
                change = self._template.refit()
                pose, self._anchor = pose @ change, self._anchor @ change
            self._frames += 1
        self._last = replace(face, pose=pose, weights=self._template.weights, shape=self._template.points)
        return self._last


def _moved(last: Face, face: Face) -> float:
    return float(lengths(face.pose[:3, 3] - last.pose[:3, 3]))
