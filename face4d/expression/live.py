"""Views of a face that never look ahead, for the online detector."""

from collections import deque
from typing import TYPE_CHECKING, Any

import numpy as np

from body4d.learning.online.views import LiveViews, change
from face4d.expression.clip import find_rest, given_rest, rest_of
from face4d.expression.geometry import Geometry, head_motion, size, softened
from face4d.expression.measuring import FaceMotion, FaceReader, check_alike
from sensors.arrays import Array

if TYPE_CHECKING:
    from face4d.expression.views import FaceViews

_JITTER_MILLIMETRES, _HEAD_JITTER = 0.25, np.array([0.4, 0.4, 0.4, 0.15, 0.15, 0.3])
# A median over this many samples wipes out a blink, and keeps a wink or eyes that are held shut.
_BLINK_SAMPLES = 13
# Movement of this size is halfway to counting in full.
_KNEE_IN_NOISES = 3.0
_PART_SPREAD, _STRENGTH_SPREAD = 0.25, 0.25
# In seconds: how long every frame is remembered, and after that how often one is, and the neutral face is found anew.
_SETTLING, _REMEMBERING, _RENEWING = 0.15, 0.2, 1.0
_REMEMBERED, _FORGETTING = 150, 3.0


class LiveFaceViews(LiveViews):
    """A snapshot is the deformation from the person's neutral face, and then the head's pose if labels depend on it.

    Unless it is given, the neutral face is found in the last half minute. So a track's frames must come in order.
    """

    def __init__(self, views: "FaceViews") -> None:
        self._views, self._geometry, self.kind = views, views.geometry, views.kind
        self._given = views.given
        self._shape = self._geometry.coarse(views.typical_[None]).shape[1:]
        self._width = int(np.prod(self._shape))
        self._watched: dict[int, _Watched] = {}

    def snapshots(self, sequence: Any) -> Array:
        check_alike(sequence, self._views.scheme_, "the model")
        watched = self._watching(sequence)
        motion = watched.reader.read(sequence)
        shapes, poses = self._geometry.steadied(motion)
        rows = np.full((len(motion), self._width + 6 * self._views.head), np.nan)
        fixed = self._fixed_neutral(motion)
        seen = np.flatnonzero(motion.seen & np.isfinite(poses[:, 0, 0]))
        for frame in seen:
            watched.see(motion.times[frame], shapes[frame], poses[frame], watched.reader.people[frame])
            neutral = watched.neutral(self._geometry, motion, self._views.typical_) if fixed is None else fixed
            deformation = self._geometry.deformation(shapes[frame, None], neutral)
            rows[frame, : self._width] = self._geometry.coarse(deformation).ravel()
            if self._views.head:
                rows[frame, self._width :] = head_motion(poses[frame, None], watched.origin, shapes.shape[2] == 2)
        return rows

    def jitter(self, samples: Array) -> Array:
        return np.append(np.full(self._width, _JITTER_MILLIMETRES), _HEAD_JITTER[: 6 * self._views.head])

    def features(self, samples: Array) -> dict[str, Array]:
        face = samples[:, : self._width].reshape(-1, *self._shape).copy()
        eyelids = self._geometry.eyelids
        face[:, eyelids] = _running_median(face[:, eyelids])
        knee = _KNEE_IN_NOISES * self._geometry.noise
        pose = (face / (size(face) + knee)[:, None, None]).reshape(len(face), -1)
        features = {"pose": pose, "activity": np.log(self._geometry.activity(face) + knee)}
        if self._views.head:
            turning, moving = np.hsplit(change(samples[:, self._width :]), 2)
            velocity = np.hstack([softened(turning, 20) / 2, softened(moving, 4)])
            features |= {"head": velocity, "head_speed": np.abs(velocity)}
        return features

    def vary(self, samples: Array, rng: np.random.Generator) -> Array:
        """Someone who uses their brows, cheeks and mouth more or less."""
        gains = np.full(self._shape, rng.normal(0, _STRENGTH_SPREAD))
        for part in self._geometry.parts:
            gains[part] += rng.normal(0, _PART_SPREAD)
        head = np.full(6 * self._views.head, rng.normal(0, _STRENGTH_SPREAD))
        return samples * np.exp(np.append(gains, head))

    def _fixed_neutral(self, motion: FaceMotion) -> Array | None:
        if given := motion.neutral or self._given:
            return given_rest(given, self._geometry, ())[0]
        return self._views.typical_ if self._views.held else None

    def _watching(self, sequence: Any) -> "_Watched":
        now = sequence.times[0]
        self._watched = {
            track: watched
            for track, watched in self._watched.items()
            if (watched.source == sequence.source and 0 <= now - watched.time <= _FORGETTING) or track != sequence.track
            if abs(now - watched.time) <= _FORGETTING + sequence.duration
        }
        if sequence.track not in self._watched:
            self._watched[sequence.track] = _Watched(sequence.source, self._given.reference if self._given else None)
        self._watched[sequence.track].time = sequence.times[-1]
        return self._watched[sequence.track]


class _Watched:
    """What is remembered of one track."""

    def __init__(self, source: str | None, reference: Array | None) -> None:
        self.source, self.reader, self.time = source, FaceReader(reference), 0.0
        self._person, self._now = -1, -np.inf

    def see(self, time: float, shape: Array, pose: Array, person: int) -> None:
        if person != self._person or time - self._now > _FORGETTING:
            self._past: deque[tuple[float, Array]] = deque(maxlen=_REMEMBERED)
            self._person, self._start, self._renewed, self.origin = person, time, -np.inf, pose
        self._now = time
        if time - self._start <= _SETTLING or time - self._past[-1][0] >= _REMEMBERING:
            self._past.append((time, shape.copy()))

    def neutral(self, geometry: Geometry, motion: FaceMotion, typical: Array) -> Array:
        if self._now - self._start <= _SETTLING or self._now - self._renewed >= _RENEWING:
            times, shapes = map(np.array, zip(*self._past, strict=True))
            guess = geometry.resting(motion)
            resting = find_rest(geometry, times, shapes, typical if guess is None else guess)
            self._neutral, self._renewed = rest_of(shapes, resting), self._now
        return self._neutral


def _running_median(values: Array) -> Array:
    latest = np.maximum(np.arange(len(values))[:, None] - np.arange(_BLINK_SAMPLES), 0)
    return np.sort(values[latest], axis=1)[:, _BLINK_SAMPLES // 2]
