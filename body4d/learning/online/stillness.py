"""Telling stillness from movement, in units of the sensor's jitter."""

import numpy as np

from body4d.learning.online.views import MEMORY, LiveViews
from sensors.arrays import Array, finite_median

STILL_IN_JITTERS = 2.0
_SWAY_IN_JITTERS = 5.0
_APART_IN_SWAYS = 3.0


def unrest(samples: Array, jitter: float | Array) -> Array:
    """How much the liveliest channel moves, in jitters."""
    return np.fmax.reduce(samples.std(axis=0) / np.broadcast_to(jitter, samples.shape).mean(axis=0), initial=0)


def still_samples(samples: Array, jitter: float | Array, which: slice = slice(None)) -> Array:
    """Whether each of the samples `which` ends a whole `MEMORY` of stillness."""
    places = np.arange(len(samples))[which]
    sway = samples[np.maximum(places - np.arange(MEMORY)[:, None], 0)].std(axis=0)
    moving = sway >= STILL_IN_JITTERS * np.broadcast_to(jitter, samples.shape)[places]
    return (places >= MEMORY - 1) & ~moving.any(axis=1)


def held_classes(views: LiveViews, clips: list[Array], codes: Array) -> Array:
    """Which classes are poses: those that are still, and those that sway far from where any other class begins.

    A small gesture, such as a nod, moves no more than a swaying pose, but it starts from the same rest as the others.
    """
    classes = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    moved = np.array([np.median([unrest(clips[p], views.jitter(clips[p])) for p in places]) for places in classes])
    held, swaying = moved < STILL_IN_JITTERS, np.flatnonzero((moved >= STILL_IN_JITTERS) & (moved < _SWAY_IN_JITTERS))
    if len(swaying) and len(classes) > 1:
        poses = list(map(views.poses, clips))
        starts = np.array([finite_median(np.array([poses[p][0] for p in places])) for places in classes])
        for code in swaying:
            sway = np.median([unrest(poses[place], 1.0) for place in classes[code]])
            apart = np.fmax.reduce(np.abs(np.delete(starts, code, axis=0) - starts[code]), axis=1, initial=0)
            held[code] = apart.min() > _APART_IN_SWAYS * sway
    return held
