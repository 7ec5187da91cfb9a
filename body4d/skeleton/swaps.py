"""Putting back exchanged legs and changing nothing else, for tasks that read a tracker's own points."""

import numpy as np

from body4d.temporal.signals import runs
from sensors.anatomy.joints import both_sides
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.motion.swaps import swapped_frames

LONGEST_SWAP = 0.5
_FEET = ("ankle", "heel", "foot", "small_toe")
# The log odds that a joint was exchanged when the feet were. Knees mostly are, and hips often stay.
_WITH_THE_FEET = {"knee": 4.0, "hip": 0.0}


def repair_swaps(sequence: SkeletonSequence, longest: float = LONGEST_SWAP) -> SkeletonSequence:
    """Put back left and right legs that the tracker exchanged.

    This looks only at how smoothly the legs move. `reconstruct` also asks its prior, and so finds more.

    Args:
        sequence: a skeleton.
        longest: the seconds of the longest exchange to undo.

    Returns:
        A repaired copy.
    """
    if not (swaps := find_swaps(sequence, longest)):
        return sequence
    order = np.tile(np.arange(len(sequence.joints)), (len(sequence), 1))
    for first, after, parts in swaps:
        places = sequence.layout.indices(both_sides(*parts))
        order[first:after, places] = np.roll(places, len(parts))
    frames, confidence = np.arange(len(sequence))[:, None], sequence.confidence
    times = "once" if len(swaps) == 1 else f"{len(swaps)} times"
    return sequence.replace(
        positions=sequence.positions[frames, order],
        confidence=None if confidence is None else confidence[frames, order],
        notes=(*sequence.notes, f"left and right legs were swapped {times}, and put back"),
    )


def find_swaps(sequence: SkeletonSequence, longest: float = LONGEST_SWAP) -> list[tuple[int, int, list[str]]]:
    """The first frame, the frame after the last, and the parts of each swap."""
    present = [
        part for part in (*_FEET, *_WITH_THE_FEET) if all(joint in sequence.layout for joint in both_sides(part))
    ]
    feet, times = [part for part in present if part in _FEET], sequence.times
    if not feet or sequence.reconstructed:
        return []

    def swapped(parts: list[str], log_odds: Array | float) -> Array:
        return swapped_frames(times, sequence.positions[:, sequence.layout.indices(both_sides(*parts))], log_odds)

    if not (exchanged := swapped(feet, 0.0)).any():
        return []
    above = {
        part: swapped([part], np.where(exchanged, _WITH_THE_FEET[part], -4)) for part in present if part not in feet
    }
    return [
        (first, after, feet + [part for part, frames in above.items() if frames[first:after].mean() > 0.5])
        for first, after in runs(exchanged)
        if times[after - 1] - times[first] < longest and after - first < len(times) / 3
    ]
