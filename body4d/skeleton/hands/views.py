"""The views of hands, for whole clips and for streams."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib.resources import files
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from body4d.learning.online.views import RATE, LiveViews, change
from body4d.learning.open_set import Calibration
from body4d.learning.views import Views
from body4d.skeleton.hands.measures import (
    ORIENTATION,
    OTHER_HAND,
    PLACE,
    POINTING,
    SHAPE,
    SIDE,
    SIZE,
    hands_of,
    measure_hands,
)
from body4d.temporal.clips import resize, squared_distances
from body4d.temporal.signals import (
    active_span,
    derivative,
    interpolate_gaps,
    resample,
    root_velocity,
    smooth,
    without_absences,
)
from sensors.anatomy.proportions import segments_of
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median
from sensors.core.errors import InputError

VIEWS = ("handshape", "posture", "motion", "gesture", "extremes", "movement")
_LONGEST_GAP, _SMOOTHING_SECONDS = 0.3, 0.04
# In palm lengths.
_JITTER, _PLACE_JITTER, _LEAST_MOVEMENT = 0.025, 0.05, 0.25
_softened = partial(root_velocity, jitter=1.0)
_JITTER_ENERGY = 0.1
# One camera sees depth far less surely than the other two axes.
_AXIS_WEIGHTS = np.array([1, 1, 0.5])
_CHANGE_WEIGHT, _TRAVEL_WEIGHT = 0.3, 0.5
_PERSONAL_SHAPE, _PERSONAL_ORIENTATION, _PERSONAL_RANGE = 0.06, 0.12, 0.12


class MeasuredHands(NamedTuple):
    """Rows of `measure_hands` and their times, which the views take in place of a recording."""

    values: Array
    times: Array


class HandViews(Views):
    """Views of the fingers, which are alike for either hand unless `differs_by` says otherwise.

    Args:
        differs_by: `side` if classes differ by which hand is used, and `pointing` if by pointing left or right.

    Attributes:
        both_: whether some training clips use two hands. If none does, only the higher hand is looked at.
    """

    moving: ClassVar[Mapping[str, float]] = {"extent": 0.1}
    kind = "hands"

    def __init__(self, differs_by: Sequence[str] = ()) -> None:
        self.differs_by = differs_by

    def fit(self, sequences: Sequence[Any]) -> Self:
        measured = (measure_hands(each.positions, each.layout, True) for each in filter(has_hands, sequences))
        self.both_ = any(np.mean(values[:, OTHER_HAND.stop - 1] > 0) > 0.5 for values in measured)
        return self

    def signature(self, names: Iterable[str]) -> tuple[Any, ...]:
        return self.both_, *self.differs_by

    def measured(self, sequence: Any) -> Array:
        if isinstance(sequence, MeasuredHands):
            return sequence.values
        if not has_hands(sequence):
            raise InputError("shows no finger joints, and the model is of hands; give a video, or a hand's joints")
        return measure_hands(sequence.positions, sequence.layout, self.both_)

    def postures(self, values: Array) -> Array:
        """The columns of `measured` that tell this model's poses apart."""
        wanted = {"side": SIDE, "pointing": POINTING}
        groups = [SHAPE, ORIENTATION, *(wanted[name] for name in self.differs_by)]
        return np.hstack([values[:, group] for group in ([*groups, OTHER_HAND] if self.both_ else groups)])

    def compute(self, sequence: Any, names: Iterable[str]) -> dict[str, Array]:
        values = _evenly_timed(self.measured(sequence), sequence.times)
        path = values[:, PLACE] * _AXIS_WEIGHTS / finite_median(values[:, SIZE])
        span = active_span(np.hstack([values[:, SHAPE], path])[..., None], RATE, _LEAST_MOVEMENT)
        posture, path, shape = self.postures(values[span]), path[span], values[span, SHAPE]
        turning = _softened(derivative(values[span, : ORIENTATION.stop], RATE))
        motion = np.hstack([_CHANGE_WEIGHT * turning, _TRAVEL_WEIGHT * _softened(derivative(path, RATE))])
        views = {
            "handshape": shape,
            "posture": posture,
            "motion": motion,
            "gesture": np.hstack([posture, motion]),
            "extremes": np.tile(np.percentile(posture, [10, 90], axis=0).ravel(), (len(posture), 1)),
            "movement": motion / np.sqrt((motion**2).sum() / len(motion) + _JITTER_ENERGY),
            "extent": np.hstack([posture, path]),
        }
        if unknown := [name for name in names if name not in views]:
            raise InputError(f"unknown view {unknown[0]!r}; for hands, choose from {', '.join(VIEWS)}")
        return {name: views[name] for name in names}

    def calibration(self) -> Calibration:
        with (files("body4d.skeleton") / "open_set.npz").open("rb") as file, np.load(file) as stored:
            return Calibration(stored["hands"], stored["hands_spreads"])

    def live(self) -> LiveViews:
        return LiveHandViews(self)


class LiveHandViews(LiveViews):
    """A snapshot is a row of `measure_hands`."""

    kind = "hands"
    # Idle fingers pass through the shapes of signs far more often than a body passes through gestures.
    prior_log_odds = -2.0

    def __init__(self, views: HandViews) -> None:
        self._views = views

    def snapshots(self, sequence: Any) -> Array:
        return self._views.measured(sequence)

    def recording(self, samples: Array) -> MeasuredHands:
        return MeasuredHands(samples, np.arange(len(samples)) / RATE)

    def jitter(self, samples: Array) -> Array:
        jitter = np.full(samples.shape, _JITTER)
        jitter[:, ORIENTATION.start : SIDE.stop] *= 2
        jitter[:, PLACE] = _PLACE_JITTER * samples[:, SIZE, None] / _AXIS_WEIGHTS
        jitter[:, SIZE] = _JITTER * samples[:, SIZE] * 2
        return jitter

    def features(self, samples: Array) -> dict[str, Array]:
        posture = self._views.postures(samples)
        velocity = change(samples[:, PLACE]) * _AXIS_WEIGHTS / samples[:, SIZE, None]
        motion = np.hstack([_CHANGE_WEIGHT * _softened(change(posture)), _TRAVEL_WEIGHT * _softened(velocity)])
        return {"posture": posture, "motion": motion}

    def vary(self, samples: Array, rng: np.random.Generator) -> Array:
        """Other fingers, which bend more or less, on a hand that is held at another angle."""
        samples, mean = samples.copy(), samples[:, SHAPE].mean(axis=0)
        samples[:, SHAPE] += (samples[:, SHAPE] - mean) * rng.normal(0, _PERSONAL_RANGE)
        for group, spread in ((SHAPE, _PERSONAL_SHAPE), (ORIENTATION, _PERSONAL_ORIENTATION)):
            samples[:, group] += rng.normal(0, spread, samples[0, group].shape)
        return samples


def has_hands(sequence: Any) -> bool:
    """Whether a recording has the joints of fingers."""
    return isinstance(sequence, SkeletonSequence) and bool(hands_of(sequence.layout))


def is_hands_alone(sequence: Any) -> bool:
    """Whether a recording has fingers and no limbs."""
    return has_hands(sequence) and not len(segments_of(sequence.layout)[0])


def mirror_differences(sequences: Sequence[Any], codes: Array) -> tuple[str, ...]:
    """For `HandViews`: what a mirror changes, where that is most of what sets some class apart from another."""
    places = [place for place, sequence in enumerate(sequences) if has_hands(sequence)]
    views, codes = HandViews(("pointing", "side")).fit(sequences), codes[places]
    postures = np.array([resize(views.compute(sequences[place], ["posture"])["posture"], 8) for place in places])

    def apart(columns: Any) -> Array:
        values = postures[..., columns].reshape(len(postures), -1)
        return squared_distances(values, values)

    rest = apart(np.delete(np.arange(postures.shape[2]), slice(POINTING.start, SIDE.stop)))
    # Other fingers of the same hand would also differ, in all that a mirror leaves alone.
    nearest = np.arange(len(codes)), np.where(codes[:, None] == codes, np.inf, rest).argmin(axis=1)
    for name, group in (("side", SIDE), ("pointing", POINTING)):
        twins = (apart(group)[nearest] > 4 * rest[nearest]) & (codes[nearest[1]] != codes)
        if any(twins[codes == code].mean() > 0.5 for code in np.unique(codes)):
            return (name,)
    return ()


def _evenly_timed(values: Array, times: Array) -> Array:
    if not (seen := np.isfinite(values[:, 0])).any():
        raise InputError("shows no whole hand; keep the wrist and the fingers in view")
    times = without_absences(times[seen], _LONGEST_GAP)
    return smooth(resample(interpolate_gaps(values[seen], times), times, RATE), _SMOOTHING_SECONDS * RATE)
