"""Verification of a window before it becomes an event, by its DTW distance to the class's examples."""

from collections.abc import Sequence

import numpy as np

from body4d.temporal.clips import resize
from body4d.temporal.dtw.references import DtwReferences
from sensors.core.arrays import Array

_STEPS, _BAND = 24, 5
_STRICTNESS = 0.75
# Takes of one person are much nearer to each other than those of two, and someone else's gesture must still pass.
_LEAST_AMONG_PEOPLE, _LEAST_FOR_ONE_PERSON = 0.4, 0.62
_LEAST_CYCLES, _RHYTHM = 3, 0.4


def trajectory_of(features: Array) -> Array:
    """The shape of a movement, whatever its length, its size and its mean pose."""
    course = resize(features, _STEPS)
    course = course - course.mean(axis=0)
    return (course / np.sqrt((course**2).sum() + 1e-3 * _STEPS)).astype(np.float32)


def usual_distances(courses: Sequence[Array], folds: Sequence[Array], several_people: bool) -> Array:
    """For each class, how far a take usually is from the nearest of another fold; infinite if nothing tells."""
    nearest = []
    for own, fold in zip(courses, folds, strict=True):
        apart = np.where(fold[:, None] != fold, _distances(DtwReferences(own), own), np.inf).min(axis=1)
        nearest.append(apart[np.isfinite(apart)])
    overall = np.median(every) if len(every := np.concatenate(nearest)) else np.inf
    least = _LEAST_AMONG_PEOPLE if several_people else _LEAST_FOR_ONE_PERSON
    return np.maximum([np.median([*own, overall]) for own in nearest], least)


class Verifier:
    """Gives the factor, at most 1, by which a window's score falls for being unlike the takes of its class."""

    def __init__(self, courses: Sequence[Array], usual: Array) -> None:
        self._references, self._usual = list(map(DtwReferences, courses)), usual
        if len(courses):
            # The compiled code loads now, and does not hold up the first event.
            self(0, courses[0][0])

    def __call__(self, code: int, features: Array) -> float:
        if not self._references:
            return 1.0
        distance = _distances(self._references[code], [trajectory_of(features)]).min()
        if distance <= self._usual[code] or _is_rhythm(features):
            return 1.0
        return float(self._usual[code] / distance) ** _STRICTNESS


def _is_rhythm(features: Array) -> bool:
    """Whether most of a movement repeats itself. Its course then tells only how long it was kept up."""
    lags = range(1, len(features) // _LEAST_CYCLES + 1)
    changes = np.array([np.median(((features[lag:] - features[:-lag]) ** 2).sum(axis=1)) for lag in lags])
    return bool((changes < _RHYTHM * np.maximum.accumulate(changes)).any())


def _distances(references: DtwReferences, courses: Sequence[Array] | Array) -> Array:
    return np.sqrt(np.maximum(references.squared_distances(courses, _BAND), 0))
