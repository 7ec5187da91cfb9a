"""Filling, resampling and smoothing values in time. The first axis is time; the others may be anything."""

from functools import lru_cache

import numpy as np

from body4d.temporal.clips import interpolate
from sensors.core.arrays import Array, lengths, or_zero

_MOMENT_SECONDS, _LIVELIEST_POINTS = 0.3, 3
# Movement is idle below this share of the clip's fastest, or up to twice that share if the noise asks for it.
_IDLE_SHARE, _NOISE_FACTOR = 0.15, 2.0


def interpolate_gaps(values: Array, times: Array) -> Array:
    """Values with every NaN replaced by a straight line in time, or by the nearest value at the ends.

    A channel with no value at all stays NaN.
    """
    flat = values.reshape(len(values), -1).copy()
    if not (missing := np.isnan(flat)).any():
        return flat.reshape(values.shape)
    for channel in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        lost = missing[:, channel]
        flat[lost, channel] = np.interp(times[lost], times[~lost], flat[~lost, channel])
    return flat.reshape(values.shape)


def without_absences(times: Array, longest: float) -> Array:
    """Seconds from the first time, with every step cut to at most `longest`."""
    return np.concatenate([[0], np.minimum(times[1:] - times[:-1], longest).cumsum()])


def resample(values: Array, times: Array, rate: float) -> Array:
    """Values at `rate` frames a second from the first time on. Faster recordings are averaged against aliasing."""
    span = times[-1] - times[0]
    grid = times[0] + np.arange(int(span * rate + 0.01) + 1) / rate
    if span and (surplus := (len(times) - 1) / span / rate) > 1.5:
        values = smooth(values, 0.3 * min(surplus, len(values)))
    return interpolate(values, np.interp(grid, times, np.arange(len(times))))


def smooth(values: Array, width: float) -> Array:
    """A Gaussian blur with a standard deviation of `width` frames, holding the end values."""
    weights = _bell(float(width))
    reach = len(weights) // 2
    padded = values.reshape(len(values), -1).take(np.arange(-reach, len(values) + reach), axis=0, mode="clip")
    shape, strides = (len(values), len(weights), padded.shape[1]), (padded.strides[0], *padded.strides)
    return (weights @ np.ndarray(shape, padded.dtype, padded, strides=strides)).reshape(values.shape)


@lru_cache(maxsize=64)
def _bell(width: float) -> Array:
    reach = int(3 * width + 0.5)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2) if reach else np.ones(1)
    return weights / weights.sum()


def derivative(values: Array, rate: float) -> Array:
    """Change per second, by central differences; zero for a single frame."""
    if len(values) < 2:
        return values * 0
    slopes = np.concatenate(
        [2 * (values[1:2] - values[:1]), values[2:] - values[:-2], 2 * (values[-1:] - values[-2:-1])]
    )
    return slopes * (rate / 2)


def runs(mask: Array) -> Array:
    """(runs, 2): the first index of each run of True, and the index after its last."""
    padded = np.concatenate([[False], mask, [False]])
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def active_span(points: Array, rate: float, least: float = 0.0) -> slice:
    """The frames from the first movement to the last, with a moment of rest on each side. Idle ends are left out.

    Args:
        points: (frames, points, coordinates), with NaN for a point that was never seen.
        rate: frames a second.
        least: a clip in which no point moves further than this in a moment holds a pose, and is left whole.
    """
    lag = max(round(_MOMENT_SECONDS * rate), 1)
    if len(points) <= lag:
        return slice(None)
    # The mean of the largest few, since a single point may be the tracker's mistake.
    steps = np.sort(or_zero(lengths(points[lag:] - points[:-lag])), axis=1)[:, -_LIVELIEST_POINTS:].mean(axis=1)
    steps = smooth(steps, lag / 4)
    # On a short clip, `np.percentile` takes ten times as long.
    noise, peak = np.interp([0.2 * (len(steps) - 1), len(steps)], np.arange(len(steps)), np.sort(steps))
    if peak <= max(least, _NOISE_FACTOR * noise):
        return slice(None)
    moving = np.flatnonzero(steps >= min(max(_NOISE_FACTOR * noise, _IDLE_SHARE * peak), 2 * _IDLE_SHARE * peak))
    return slice(moving[0], moving[-1] + lag + 1)


def turning_points(values: Array, least: float) -> list[int]:
    """The places of alternating highs and lows, each at least `least` from the next; none if nothing is that far.

    The first and the last are the extremes before the first such swing and after the last.
    """
    slopes = np.sign(np.diff(values))
    places = [0, *(np.flatnonzero(slopes[1:] != slopes[:-1]) + 1).tolist(), len(values) - 1]
    levels, turns = values.tolist(), []
    low = high = direction = 0
    for place in places:
        low = place if levels[place] < levels[low] else low
        high = place if levels[place] > levels[high] else high
        if direction <= 0 and levels[place] - levels[low] >= least:
            turns.append(low)
            direction, high = 1, place
        elif direction >= 0 and levels[high] - levels[place] >= least:
            turns.append(high)
            direction, low = -1, place
    return [*turns, high if direction > 0 else low] if turns else []


def root_velocity(velocities: Array, jitter: float) -> Array:
    """Velocities at the root of their speed, so that a fast part does not drown the rest; less below `jitter`."""
    speeds = lengths(velocities)[..., None]
    damped = speeds + jitter
    return velocities * (speeds / (damped * np.sqrt(damped)))
