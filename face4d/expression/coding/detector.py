"""Events of faces from a camera or a recording, with no model."""

from collections import deque
from typing import Any

import numpy as np

from body4d.learning.online.events import Event
from face4d.expression.clip import FORGETTING, HISTORY_FRAMES, SAMPLING, UPDATE_SECONDS, clip_of
from face4d.expression.coding.events import FaceEvents
from face4d.expression.coding.prototypes import expression_probabilities
from face4d.expression.coding.units import FaceCoder, FaceCoding
from face4d.expression.measurement.motion import FaceMotion, check_alike
from face4d.expression.measurement.reader import FaceReader, measure_face
from sensors.core.stream import Stream, as_frames

_FIRST_FRAMES = 3


class FaceEventDetector(Stream[Event]):
    """Finds the six basic expressions, nods, shakes and blinks as frames come. No model is needed.

    An expression is a movement of the face, and not a feeling. Its event comes when the face relaxes.

    Args:
        neutral: a recording of the person at rest. By default, rest is found in the last half minute of each face.

    Attributes:
        codings: for each track in the latest frame, its action units, blendshapes, head pose and gaze.

    Example:
        >>> from sensors.models import free_face
        >>> from sensors.simulation import perform
        >>> video = perform(free_face(), ["happiness"]).depth
        >>> [event.label for event in FaceEventDetector().follow(video)]
        ['happiness']
    """

    def __init__(self, neutral: Any = None) -> None:
        self._neutral = None if neutral is None else measure_face(neutral)
        self._faces: dict[int, _Face] = {}
        self.codings: dict[int, FaceCoding] = {}

    @property
    def held(self) -> dict[int, str]:
        """For each track that is showing an expression now, its name."""
        return {track: label for track, face in self._faces.items() if (label := face.events.held)}

    def push(self, frame: Any, /) -> list[Event]:
        events = []
        for one in as_frames(frame):
            for track in [track for track, face in self._faces.items() if not 0 <= one.time - face.time <= FORGETTING]:
                events += self._faces.pop(track).events.finish()
            self.codings = {}
            for track, recording in one.tracks.items():
                if self._neutral is not None:
                    check_alike(recording, self._neutral.scheme, "the neutral face")
                face = self._faces[track] = self._faces.get(track) or _Face(track, self._neutral)
                if coding := face.code(recording):
                    self.codings[track], chances = coding, expression_probabilities(coding.presence)
                    events += face.events.push(recording.times, chances, coding.units.get("AU45"), coding.pose)
        return events

    def finish(self) -> list[Event]:
        faces, self._faces = self._faces, {}
        return [event for face in faces.values() for event in face.events.finish()]


class _Face:
    """One track's last half minute, from which its neutral face is found as in a recording."""

    def __init__(self, track: int, neutral: FaceMotion | None) -> None:
        self.events, self.time = FaceEvents(track), -np.inf
        self._neutral, self._reader = neutral, FaceReader(neutral)
        self._past: deque[FaceMotion] = deque(maxlen=HISTORY_FRAMES)
        self._person, self._renewed = -1, -np.inf

    def code(self, recording: Any) -> FaceCoding | None:
        motion, (person,) = self._reader.read(recording)
        self.time = float(motion.times[0])
        if not motion.seen[0]:
            return None
        if person != self._person:
            self._past.clear()
        self._person = person
        starting = len(self._past) < _FIRST_FRAMES
        if starting or self.time - self._past[-1].times[0] >= SAMPLING:
            self._past.append(motion)
        if starting or self.time - self._renewed >= UPDATE_SECONDS:
            clip = clip_of(FaceMotion.joined(self._past).replace(neutral=self._neutral))
            self._coder, self._renewed = FaceCoder(clip), self.time
        return self._coder.code(motion)
