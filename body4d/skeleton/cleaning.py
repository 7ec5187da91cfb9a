"""Repairs that keep a sequence's shape and timing."""

from dataclasses import dataclass

import numpy as np

from body4d.skeleton.swaps import repair_swaps
from body4d.temporal.signals import interpolate_gaps, runs
from sensors.anatomy.skeleton import SkeletonSequence

LONGEST_FILLED_GAP = 0.5
LEAST_CONFIDENCE = 0.2


@dataclass(frozen=True)
class Gap:
    """An interval in which some joints were not seen.

    Attributes:
        start: the time at which it begins, in seconds on the recording's clock.
        end: the time at which it ends, in seconds.
        joints: the names of those joints.
    """

    start: float
    end: float
    joints: tuple[str, ...]

    @property
    def duration(self) -> float:
        return self.end - self.start


def clean(sequence: SkeletonSequence) -> SkeletonSequence:
    """Drop doubtful points, put back swapped legs, and fill short gaps.

    Args:
        sequence: a skeleton.

    Returns:
        A cleaned copy. Long gaps stay NaN, and are named in its `notes`.
    """
    trusted = repair_swaps(filter_by_confidence(sequence))
    return fill_gaps(trusted).replace(notes=tuple(dict.fromkeys([*trusted.notes, *describe_gaps(trusted)])))


def filter_by_confidence(sequence: SkeletonSequence, least: float = LEAST_CONFIDENCE) -> SkeletonSequence:
    """Drop the points that the tracker was not sure of.

    Args:
        sequence: a skeleton.
        least: the least confidence to keep, from 0 to 1.

    Returns:
        A copy with NaN for the other points.
    """
    if sequence.confidence is None:
        return sequence
    return sequence.replace(positions=np.where((sequence.confidence < least)[..., None], np.nan, sequence.positions))


def fill_gaps(sequence: SkeletonSequence, longest: float = LONGEST_FILLED_GAP) -> SkeletonSequence:
    """Fill short gaps by linear interpolation.

    Args:
        sequence: a skeleton.
        longest: the seconds of the longest gap to fill.

    Returns:
        A copy with those gaps filled.
    """
    filled = interpolate_gaps(sequence.positions, sequence.times)
    for joint, first, after, start, end in _lost_runs(sequence):
        if end - start > longest:
            filled[first:after, joint] = np.nan
    return sequence.replace(positions=filled)


def find_gaps(sequence: SkeletonSequence, longer_than: float = LONGEST_FILLED_GAP) -> list[Gap]:
    """Find the intervals in which joints were lost or no frame was recorded.

    Args:
        sequence: a skeleton.
        longer_than: shorter gaps, in seconds, are not listed.

    Returns:
        The gaps, in order of time.
    """
    spans: dict[tuple[float, float], tuple[str, ...]] = {}
    for joint, _, _, start, end in _lost_runs(sequence):
        spans[start, end] = (*spans.get((start, end), ()), sequence.joints[joint])
    times, usual_step = sequence.times.tolist(), 1 / (sequence.rate or np.inf)
    for frame in np.flatnonzero(np.diff(sequence.times) > 1.5 * usual_step):
        spans[times[frame], times[frame + 1]] = sequence.joints
    return [Gap(start, end, joints) for (start, end), joints in sorted(spans.items()) if end - start > longer_than]


def describe_gaps(sequence: SkeletonSequence, most: int = 3) -> list[str]:
    """A line for each of the longest gaps that are too long to fill. Coming into view and leaving it are no gaps."""
    sequence = filter_by_confidence(sequence)
    counts = sequence.seen.sum(axis=1)
    in_view = np.flatnonzero(counts >= counts.max() / 2)
    if in_view[-1] - in_view[0] + 1 < len(sequence):
        sequence = sequence[in_view[0] : in_view[-1] + 1]
    gaps, lines = sorted(find_gaps(sequence), key=lambda gap: -gap.duration), []
    for gap in sorted(gaps[:most], key=lambda gap: gap.start):
        lost = ", ".join(gap.joints) if len(gap.joints) <= 3 else f"{len(gap.joints)} joints"
        span = "throughout" if gap.duration == sequence.duration else f"from {gap.start:.2f} to {gap.end:.2f} s"
        lines.append(f"lost {'the body' if gap.joints == sequence.joints else lost} {span}")
    if (more := len(gaps) - most) > 0:
        lines.append("1 more long gap" if more == 1 else f"{more} more long gaps")
    return lines


def _lost_runs(sequence: SkeletonSequence) -> list[tuple[int, int, int, float, float]]:
    lost, times = ~sequence.seen, sequence.times
    return [
        (int(joint), first, after, float(times[max(first - 1, 0)]), float(times[min(after, len(times) - 1)]))
        for joint in np.flatnonzero(lost.any(axis=0))
        for first, after in runs(lost[:, joint])
    ]
