"""Views of a face that never look ahead, for the online detector."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

from body4d.learning.online.views import RATE, LiveViews, change
from face4d.expression.clip import FORGETTING, HISTORY_FRAMES, SAMPLING, UPDATE_SECONDS, find_rest, given_rest, rest_of
from face4d.expression.geometry.base import Geometry, head_motion, size, softened
from face4d.expression.measurement.blendshapes import relaxed
from face4d.expression.measurement.model_landmarks import model_movements
from face4d.expression.measurement.motion import FaceMotion, check_alike
from face4d.expression.measurement.reader import FaceReader
from sensors.core.arrays import Array, finite_mean

# The first seconds of a track, in which every frame is remembered.
_SETTLING = 0.15
# How far the guess at a face at rest leans to the last one found, so that a held expression does not take its place.
_INERTIA = 0.5
_JITTER_MILLIMETRES, _HEAD_JITTER = 0.25, np.array([0.4, 0.4, 0.4, 0.15, 0.15, 0.3])
# A median over this many samples wipes out a blink, and keeps a wink or eyes that are held shut.
_BLINK_SAMPLES = 13
# Movement of this size is halfway to counting in full.
_KNEE_IN_NOISES = 3.0
_STRAIN_FLOOR = 1.5
_PART_SPREAD, _STRENGTH_SPREAD = 0.5, 0.25
_HEAD_DRIFT, _DRIFT_HERTZ = np.array([15, 8, 8, 2, 1, 2]), (0.05, 0.3)
# For each millimetre that a take moves, the standard deviation of an action in its neutral face and in its movement.
_STRAY_ACTIONS = {
    "browInnerUp": (0.5, 0.2), "browOuterUp": (0.5, 0.2), "eyeBlink": (0.1, 0.1), "jawOpen": (0.05, 0.05),
    "mouthUpperUp": (0.25, 0.4), "mouthLowerDown": (0.25, 0.4), "mouthStretch": (0.1, 0.3),
}  # fmt: skip
# This share of varied takes stay at their apex, which is this share of their greatest strain, if it is near their end.
_KEPT_UP_SHARE, _APEX, _LONGEST_RELEASE = 0.4, 0.85, 1.5 * RATE


class TrackHistory:
    """One track's last half minute, and the neutral face in it.

    Attributes:
        time: of the latest frame, whether or not it showed the face.
        origin: the pose in which the person was first seen.
    """

    def __init__(self, source: str | None, given: FaceMotion | None) -> None:
        self.source, self.reader, self.time = source, FaceReader(given), 0.0
        self._person, self._now = -1, -np.inf

    def see(self, time: float, shape: Array, effort: float, pose: Array, person: int) -> None:
        """Take a frame's shape, with any plain movement undone, and its effort."""
        if person != self._person or time - self._now > FORGETTING:
            self._past: deque[tuple[float, Array, float]] = deque(maxlen=HISTORY_FRAMES)
            self._person, self._start, self._renewed = person, time, -np.inf
            self._neutral, self.origin = shape, pose
        self._now = time
        if time - self._start <= _SETTLING or time - self._past[-1][0] >= SAMPLING:
            self._past.append((time, shape.copy(), effort))

    def neutral(self, geometry: Geometry, guess: Callable[[], Array | None]) -> Array:
        """The shape at rest, as far as the frames so far tell. `guess` gives one that owes nothing to their order."""
        if self._now - self._start <= _SETTLING:
            self._neutral, self._renewed = finite_mean(np.array([shape for _, shape, _ in self._past])), self._now
        elif self._now - self._renewed >= UPDATE_SECONDS:
            times, shapes, efforts = map(np.array, zip(*self._past, strict=True))
            expected = self._neutral - (1 - _INERTIA) * np.nan_to_num(self._neutral - guess())
            resting = find_rest(geometry, times, shapes, efforts, expected)
            self._neutral, self._renewed = rest_of(shapes, resting), self._now
        return self._neutral


class FittedFace(Protocol):
    """What the live views need of a recogniser's fitted views."""

    head: bool
    held: bool
    scheme_: Any
    typical_: Array

    @property
    def geometry(self) -> Geometry: ...

    @property
    def given(self) -> FaceMotion | None: ...

    @property
    def kind(self) -> str: ...


class LiveFaceViews(LiveViews):
    """A snapshot is the deformation from the person's neutral face, and then the head's pose if labels depend on it.

    Unless it is given, the neutral face is found in the last half minute. So a track's frames must come in order.
    """

    def __init__(self, views: FittedFace) -> None:
        self._views, self._geometry, self.kind = views, views.geometry, views.kind
        self._fixed = given_rest(views.given, self._geometry, ())[0] if views.given else None
        self._fixed = views.typical_ if views.held else self._fixed
        self._shape = self._geometry.coarse(views.typical_[None]).shape[1:]
        self._width = int(np.prod(self._shape))
        self._histories: dict[int, TrackHistory] = {}

    def snapshots(self, sequence: Any) -> Array:
        check_alike(sequence, self._views.scheme_, "the model")
        history, geometry = self._history_of(sequence), self._geometry
        motion, people = history.reader.read(sequence)
        shapes, poses = geometry.steadied(motion)
        rows = np.full((len(motion), self._width + 6 * self._views.head), np.nan)
        if not len(seen := np.flatnonzero(motion.seen & np.isfinite(poses[:, 0, 0]))):
            return rows
        neutral = given_rest(motion.neutral, geometry, ())[0] if motion.neutral else self._fixed
        guess = partial(geometry.guess, motion, self._views.typical_)
        neutrals, origins, (undone, efforts) = [], [], relaxed(motion, shapes)
        for frame in seen:
            history.see(motion.times[frame], undone[frame], efforts[frame], poses[frame], people[frame])
            neutrals.append(history.neutral(geometry, guess) if neutral is None else neutral)
            origins.append(history.origin)
        deformation = geometry.deformation(shapes[seen], np.array(neutrals))
        rows[seen, : self._width] = geometry.coarse(deformation).reshape(len(seen), -1)
        if self._views.head:
            rows[seen, self._width :] = head_motion(poses[seen], np.array(origins), shapes.shape[2] == 2)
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

    def strain(self, samples: Array) -> Array:
        face = samples[:, : self._width].reshape(-1, *self._shape)
        return np.nan_to_num(self._geometry.intensity(face)) + _STRAIN_FLOOR * self._geometry.noise

    def vary(self, samples: Array, rng: np.random.Generator) -> Array:
        """Someone who uses their brows, cheeks and mouth more or less, may not relax, and lets their head wander."""
        strain = self.strain(samples)
        apex = np.flatnonzero(strain >= _APEX * strain.max())[-1]
        if rng.random() < _KEPT_UP_SHARE and len(samples) - apex < _LONGEST_RELEASE:
            samples = samples.copy()
            samples[apex:, : self._width] = samples[apex, : self._width]
        gains = np.full(self._shape, rng.normal(0, _STRENGTH_SPREAD))
        for part in self._geometry.parts:
            gains[part] += rng.normal(0, _PART_SPREAD)
        samples = samples * np.exp(np.append(gains, np.full(6 * self._views.head, rng.normal(0, _STRENGTH_SPREAD))))
        if self._views.typical_.shape == (68, 3):
            samples[:, : self._width] = _as_tracked(samples[:, : self._width].reshape(-1, *self._shape), rng)
        if self._views.head:
            cycles = rng.uniform(*_DRIFT_HERTZ, 6) * np.arange(len(samples))[:, None] / RATE + rng.random(6)
            samples[:, self._width :] += rng.random() * _HEAD_DRIFT * np.sin(2 * np.pi * cycles)
        return samples

    def _history_of(self, sequence: Any) -> TrackHistory:
        now = sequence.times[0]
        self._histories = {
            track: history
            for track, history in self._histories.items()
            if (history.source == sequence.source and 0 <= now - history.time <= FORGETTING) or track != sequence.track
            if abs(now - history.time) <= FORGETTING + sequence.duration
        }
        if sequence.track not in self._histories:
            self._histories[sequence.track] = TrackHistory(sequence.source, self._views.given)
        self._histories[sequence.track].time = sequence.times[-1]
        return self._histories[sequence.track]


def _as_tracked(face: Array, rng: np.random.Generator) -> Array:
    """The deformation of 68 landmarks with another guess at depth, a wrong neutral face, and stray actions."""
    movements = model_movements(tuple(_STRAY_ACTIONS))[:, -face.shape[1] :]
    sizes = np.nan_to_num(size(face))
    offset, stray = (
        np.tensordot(rng.normal(0, spreads), movements, 1) for spreads in np.transpose([*_STRAY_ACTIONS.values()])
    )
    varied = face * [1, 1, rng.uniform(0, 1.5)] + sizes.max() * offset + sizes[:, None, None] * stray
    return varied.reshape(len(face), -1)


def _running_median(values: Array) -> Array:
    latest = np.maximum(np.arange(len(values))[:, None] - np.arange(_BLINK_SAMPLES), 0)
    return np.sort(values[latest], axis=1)[:, _BLINK_SAMPLES // 2]
