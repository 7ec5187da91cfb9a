"""A tracker's joints on an even clock, without spikes and jitter. This is far quicker than fitting a body."""

import numpy as np

from body4d.skeleton.cleaning import LONGEST_FILLED_GAP, fill_gaps, filter_by_confidence
from body4d.temporal.signals import interpolate_gaps, resample, smooth, without_absences
from sensors._runtime.compiling import njit
from sensors.anatomy.joints import SIDES
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.motion.angles.segments import Segments

RATE = 30
_SMOOTHING_SECONDS = 0.06
# The cosine of 35 degrees.
_NEARLY_UP = 0.82


def steady_positions(sequence: SkeletonSequence) -> tuple[Array, Array, Array]:
    """Times on the recording's clock at `RATE`, the positions then, and the same without spikes and jitter."""
    if not isinstance(sequence, SkeletonSequence):
        raise InputError("exercises are measured on skeletons; give a video, markers or a tracker's joints")
    trusted = sequence if sequence.reconstructed else filter_by_confidence(sequence)
    positions, times = trusted.positions, trusted.times
    # A long absence becomes a short one with nobody in it, so its length costs nothing and nothing is invented.
    clock = without_absences(times, 2 * LONGEST_FILLED_GAP)
    raw = resample(interpolate_gaps(positions, clock), clock, RATE)
    grid = np.arange(len(raw)) / RATE
    lost = ~trusted.seen if trusted.seen.all() else ~fill_gaps(trusted).seen
    latest = np.searchsorted(clock, grid + 1e-6) - 1
    absent = (np.diff(times, append=times[-1])[latest] > LONGEST_FILLED_GAP) & (grid > clock[latest] + 1e-6)
    steady = smooth(median_filter(raw, 2), _SMOOTHING_SECONDS * RATE)
    unseen = (lost[latest] | absent[:, None] | _lost_legs(Segments(steady, sequence.layout)))[..., None]
    return np.interp(grid, clock, times), np.where(unseen, np.nan, raw), np.where(unseen, np.nan, steady)


def _lost_legs(body: Segments) -> Array:
    """(frames, joints): a tracker that cannot see a leg often lays it up along the upright trunk."""
    folded = np.zeros(body.positions.shape[:2], dtype=bool)
    for side in SIDES:
        if (thigh := body.direction(side, "hip", "knee")) is not None and body.spine is not None and not body.flat:
            names = [f"{side}_{joint}" for joint in ("knee", "ankle", "heel", "foot")]
            leg = np.array([joint in names for joint in body.layout.joints])
            folded |= (np.minimum(thigh[:, 1], body.trunk[:, 1]) > _NEARLY_UP)[:, None] & leg
    return folded


def median_filter(values: Array, reach: int) -> Array:
    """The median of each frame and `reach` frames on either side, mirrored at the ends."""
    return _medians(np.ascontiguousarray(values.reshape(len(values), -1)), reach).reshape(values.shape)


@njit(cache=True)
def _medians(values: Array, reach: int) -> Array:
    medians, window = np.empty(values.shape), np.empty((2 * reach + 1, values.shape[1]))
    period = max(2 * len(values) - 2, 1)
    for frame in range(len(values)):
        for count in range(len(window)):
            place = min((frame + count - reach) % period, -(frame + count - reach) % period)
            for channel in range(values.shape[1]):
                window[count, channel] = values[place, channel]
            # An insertion sort with no branches, of all channels at once.
            for slot in range(count, 0, -1):
                for channel in range(values.shape[1]):
                    before, after = window[slot - 1, channel], window[slot, channel]
                    window[slot - 1, channel], window[slot, channel] = min(before, after), max(before, after)
        for channel in range(values.shape[1]):
            medians[frame, channel] = window[reach, channel]
    return medians
