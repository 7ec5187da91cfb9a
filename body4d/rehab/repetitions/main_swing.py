"""The main movement of a recording, when nothing is known of the exercise."""

import numpy as np

from body4d.rehab.kinematics import REGIONS, SEGMENT_WEIGHTS, Motion
from body4d.rehab.repetitions.candidates import SITS, starts_seated, support
from body4d.rehab.repetitions.cycles import find_cycles
from body4d.rehab.repetitions.template import cosine, rest_and_swing
from body4d.temporal.signals import smooth
from sensors.core.arrays import Array, finite_median, lengths, or_zero

_END_FRAMES = 12
_LEAST_LINGERING = 0.8
# The sign by which each segment's rise takes effort. Limbs hang, and the trunk and head stand.
_HANGING = np.where(np.isin(REGIONS, ["trunk", "head"]), -1, np.where(REGIONS == "feet", 0, 1))


def main_swing(motion: Motion) -> Array:
    """(2, segments, 3): the rest and the swing along the first principal axis of the recording's steps."""
    pose = smooth(motion.whole_pose, 4)
    flat = or_zero((pose - pose.mean(axis=0)) * SEGMENT_WEIGHTS[:, None]).reshape(len(pose), -1)
    # In the steps, what is repeated outweighs getting into position; their roots keep a glitch from doing so too.
    steps = np.asarray(np.gradient(flat, axis=0)) if len(flat) > 1 else flat
    steps /= np.sqrt(lengths(steps) + 1e-12)[:, None]
    along = flat @ np.linalg.eigh(steps.T @ steps)[1][:, -1]
    low, high = np.percentile(along, [3, 97])
    along = (np.clip(along, low, high) - low) / max(high - low, 1e-12)
    # Trackers are at their worst as they lose the body.
    first, last = along[0], along[-1 - min(len(along) // 50, _END_FRAMES)]
    # A recording that begins on the way and ends at an extreme shows its rest only at the end.
    late_start = 0.15 < first < 0.85 and abs(last - 0.5) > max(0.3, abs(first - 0.5) + 0.05)
    ends = last if late_start else (2 * first + last) / 3
    # Someone who rests between the extremes goes to one side and then to the other.
    both_ways = 0.3 < first < 0.7 and 0.3 < last < 0.7
    progress = np.abs(along - ends) * np.where(along > ends, 1, 0.5) if both_ways else along if ends < 0.5 else -along
    rest, swing = rest_and_swing(pose, progress, finite_median)
    if not both_ways and _is_upside_down(pose, along if ends < 0.5 else 1 - along, swing):
        return np.array([rest + swing, -swing])
    # A limb that ends up somewhere else changed its place, and is no part of a movement that returns.
    returning = swing * (lengths(pose[-1] - pose[0]) < 0.5 * lengths(swing))[:, None]
    return np.array([rest, returning if cosine(returning, swing) > 0.5 else swing])


def _is_upside_down(pose: Array, progress: Array, swing: Array) -> bool:
    """Whether a recording starts and ends at its turning point, such as the bottom of a squat.

    People rest where their limbs hang and their trunk is upright, unless they sit, and they linger there.
    """
    cycles = [peak for peak in find_cycles(1 - progress, 0.5) if peak.finished]
    effort = np.nansum(swing[:, 1] * _HANGING * SEGMENT_WEIGHTS)
    lingering = np.count_nonzero(progress > 0.85) / np.count_nonzero(progress < 0.15)
    return (
        bool(cycles)
        and effort < -0.1 * np.nansum(lengths(swing) * SEGMENT_WEIGHTS)
        and (lingering > _LEAST_LINGERING or max(progress[0], progress[-1]) > 0.7)
        and all(support(pose[peak.frames]) != SITS for peak in cycles)
        and not starts_seated(pose)
    )
