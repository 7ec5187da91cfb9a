"""Laying repetitions on the steps of the references' elastic mean, so that pace and pauses drop out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from body4d.rehab.kinematics import MIRRORED_ANGLES, MIRRORED_AXES, RELATIVE, mirror_angles, mirror_pose
from body4d.rehab.repetitions.candidates import Candidate
from body4d.rehab.repetitions.template import MovementTemplate
from body4d.rehab.smoothing import RATE
from body4d.temporal.clips import evenly, resize
from body4d.temporal.dtw.distances import dtw_barycentre, dtw_path
from body4d.temporal.estimator import Estimator
from body4d.temporal.signals import smooth
from sensors._runtime.compiling import njit
from sensors.core.arrays import Array, finite_mean, or_zero

STEPS = 32
_FINE_FRAMES = 3 * STEPS
_MOST_AVERAGED = 24
_ENDS = [0, 1, -2, -1]
_STACKED = 32
_SHAKING_SECONDS = 0.12
# The shares of white jitter that lie in the bands of shaking and of slow drift.
_JITTER_IN_SHAKING, _JITTER_IN_DRIFT = 0.2, 0.4
# Smoothing leaves about this share of it in one step.
_JITTER_LEFT = 0.4


@dataclass(frozen=True)
class Curves:
    """One repetition, aligned. A stack of them has one more leading axis in every field.

    Attributes:
        angles: (`STEPS`, `ANGLES`) degrees.
        times: (`STEPS`,) when each step was reached.
        jitter: (`ANGLES`,) degrees of tracking noise in a frame.
        uncertainty: (`ANGLES`,) the standard deviation of `angles` that is due to tracking.
        unsteadiness: (`ANGLES`,) degrees of shaking that the noise does not explain.
        shape: (3, `SEGMENTS`, 3) the directions at rest, their swing, and the logarithm of how far they range.
        seconds: how long the movement took; NaN where the recording has no clock.
        height: how far it went, as a share of the references' swing.
    """

    angles: Array
    times: Array
    jitter: Array
    uncertainty: Array
    unsteadiness: Array
    shape: Array
    seconds: float
    height: float
    levelled: bool

    @property
    def drift(self) -> Array:
        """(`ANGLES`,) the standard deviation over the repetition, less the tracking noise."""
        angles = smooth(np.moveaxis(self.angles, -2, 0), 1.5)
        variance = finite_mean((angles - finite_mean(angles)) ** 2, empty=0)
        return np.sqrt(np.maximum(variance - (_JITTER_IN_DRIFT * self.jitter) ** 2, 0))

    def mirrored(self) -> Self:
        shape = mirror_pose(self.shape)
        shape[..., 2, :, :] *= MIRRORED_AXES
        sizes = {name: getattr(self, name)[..., MIRRORED_ANGLES] for name in ("jitter", "uncertainty", "unsteadiness")}
        return replace(self, angles=mirror_angles(self.angles), shape=shape, **sizes)


class Aligner(Estimator):
    """Warps a repetition onto the DTW barycentre of the references, by the segments that do the exercise.

    Attributes:
        progress_: (`STEPS`,) from 0 at rest, through 1 at the turning point, to 2 at rest again.
    """

    def fit(self, template: MovementTemplate, candidates: Sequence[Candidate]) -> Self:
        weights = np.sqrt(template.shares)[:, None] * template.weights
        self.weights_ = weights / np.sqrt(np.nansum((weights * template.swing_) ** 2))
        sample = candidates[:: len(candidates) // _MOST_AVERAGED + 1]
        tracks = [resize(self._track(candidate), _FINE_FRAMES) for candidate in sample]
        self.template_ = smooth(dtw_barycentre(tracks, STEPS, iterations=3), 0.7)
        self.progress_ = self.template_[:, 0]
        return self

    def _track(self, candidate: Candidate) -> Array:
        """The share of its own way that a repetition has gone, so that warping cannot hide a short range."""
        peak, progress = candidate.peak, candidate.progress
        apex = peak.apex - peak.start
        out = np.arange(len(progress)) <= apex
        left = (progress[apex] - progress) / np.maximum(np.where(out, peak.rise, peak.fall), 0.5 * peak.height)
        pose = candidate.motion.whole_pose[peak.frames, self._moving] - candidate.rest[self._moving]
        pose = (pose * (self.weights_[self._moving] / peak.height)).reshape(len(pose), -1)
        # Only the detours count. Where the turning point itself lies is to be judged, and must not bend the warp.
        pose -= (1 - left)[:, None] * pose[apex]
        return np.column_stack([1 + np.where(out, -left, left), evenly(0.3, len(pose)), 0.5 * or_zero(pose)])

    @cached_property
    def _moving(self) -> Array:
        return np.flatnonzero(self.weights_[:, 0] > 0.1 * self.weights_.max())

    def align(self, candidate: Candidate) -> Curves:
        motion, frames = candidate.motion, candidate.peak.frames
        angles, count = motion.angles[frames], max(len(candidate.progress), _FINE_FRAMES)
        path, _ = dtw_path(self.template_, resize(self._track(candidate), count))
        means = _step_means(resize(np.column_stack([angles, motion.times[frames]]), count), path)
        means[:, RELATIVE] -= at_rest(means[:, RELATIVE])

        jitter = np.sqrt(_mean_squares(np.ascontiguousarray(motion.jitter[frames])))
        # Taking the trend out twice leaves nothing of a smooth curve.
        width = min(_SHAKING_SECONDS * RATE, len(angles) / 24)
        quick = angles - smooth(angles, width)
        shaking = _mean_squares(quick - smooth(quick, width))
        unsteadiness = np.sqrt(np.maximum(shaking - (_JITTER_IN_SHAKING * jitter) ** 2, 0))
        shape = np.array([candidate.rest, candidate.swing, np.log(0.03 + np.ptp(motion.whole_pose[frames], axis=0))])
        away = np.count_nonzero(candidate.progress > candidate.progress.max() - 0.85 * candidate.height)
        seconds = away / RATE if motion.sequence.timed else np.nan
        errors = jitter, np.hypot(_JITTER_LEFT * jitter, motion.uncertainty[frames].mean(axis=0)), unsteadiness
        return Curves(means[:, :-1], means[:, -1], *errors, shape, seconds, candidate.height, motion.levelled)


@njit(cache=True)
def _step_means(values: Array, path: Array) -> Array:
    """(`STEPS`, channels): the mean of the finite values that a warping path lays on each step."""
    totals, counts = np.zeros((STEPS, values.shape[1])), np.zeros((STEPS, values.shape[1]))
    for place in range(len(path)):
        step, frame = path[place, 0], path[place, 1]
        for channel in range(values.shape[1]):
            if np.isfinite(values[frame, channel]):
                totals[step, channel] += values[frame, channel]
                counts[step, channel] += 1
    return totals / counts


@njit(cache=True)
def _mean_squares(values: Array) -> Array:
    """Of each channel's finite values, or 0."""
    totals, counts = np.zeros(values.shape[1]), np.zeros(values.shape[1])
    for frame in range(len(values)):
        for channel in range(values.shape[1]):
            if np.isfinite(values[frame, channel]):
                totals[channel] += values[frame, channel] ** 2
                counts[channel] += 1
    return totals / np.maximum(counts, 1)


def stacks_of(curves: Sequence[Curves]) -> Iterator[Curves]:
    """The curves in stacks that are small enough to stay in the processor's cache."""
    for first in range(0, len(curves), _STACKED):
        some = curves[first : first + _STACKED]
        stacked: list[Any] = [np.array([getattr(each, field.name) for each in some]) for field in fields(Curves)]
        yield Curves(*stacked)


def smooth_steps(curves: Array, width: float) -> Array:
    """`smooth` along the steps of finite (..., `STEPS`, channels) curves."""
    return _smoothing_matrix(width) @ curves


@cache
def _smoothing_matrix(width: float) -> Array:
    return smooth(np.eye(STEPS), width)


def at_rest(curves: Array) -> Array:
    """The mean of the first and last steps of (..., `STEPS`, channels) curves."""
    return finite_mean(curves[..., _ENDS, :], axis=-2, empty=0)
