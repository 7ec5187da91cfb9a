"""How well a recording was tracked."""

from typing import Any

import numpy as np

from body4d.skeleton.cleaning import filter_by_confidence, find_gaps
from body4d.skeleton.swaps import find_swaps
from sensors import SkeletonSequence
from sensors.anatomy import stature
from sensors.arrays import Array, finite_median, lengths

UNSTEADY_BONE = 0.1
_LIMB_ENDS = ("_elbow", "_wrist", "_knee", "_ankle")
# The median of a normal variable's size, in standard deviations.
_MEDIAN_DEVIATION = 0.6745


def skeleton_quality(sequence: SkeletonSequence) -> dict[str, Any]:
    """Gaps, jitter and the steadiness of the limbs. What cannot be measured is None.

    `jitter` is in metres, and `relative_jitter` in body heights. `bone_variation` is the median over the limb
    bones of their spread in length, as a share of it; a bone whose spread passes a tenth is unsteady.
    """
    trusted = filter_by_confidence(sequence)
    gaps, noise = find_gaps(trusted, 0), jitter(trusted.positions)
    gaps = [gap for gap in gaps if gap.duration < sequence.duration]
    height, spreads = stature(trusted.positions, sequence.layout), _bone_spreads(trusted)
    return {
        "gaps": len(gaps),
        "longest_gap": max((gap.duration for gap in gaps), default=None),
        "jitter": noise if sequence.metric else None,
        "relative_jitter": noise / height if noise is not None and height else None,
        "bone_variation": float(np.median(list(spreads.values()))) if spreads else None,
        "unsteady_bones": [bone for bone, spread in spreads.items() if spread > UNSTEADY_BONE],
        "leg_swaps": len(find_swaps(trusted)),
    }


def jitter(points: Array) -> float | None:
    """The standard deviation of the noise on each axis, from third differences, where movement is slight."""
    sizes = np.abs(np.diff(points, 3, axis=0))
    sizes = sizes[np.isfinite(sizes)]
    return float(np.median(sizes) / _MEDIAN_DEVIATION / np.sqrt(20)) if sizes.size else None


def dropped_frames(times: Array, rate: float | None) -> int:
    """How many more frames a steady clock would have had."""
    return int(np.maximum(np.round(np.diff(times) * (rate or 0)) - 1, 0).sum())


def _bone_spreads(sequence: SkeletonSequence) -> dict[str, float]:
    """In a picture, bones change length as they turn, so only 3D has any."""
    joints, spreads = sequence.joints, {}
    for start, end in sequence.layout.bones if sequence.dimensions == 3 else ():
        size = lengths(sequence.positions[:, start] - sequence.positions[:, end])
        if joints[end].endswith(_LIMB_ENDS) and np.isfinite(size).sum() > 4 and (usual := finite_median(size)) > 0:
            spreads[f"{joints[start]}-{joints[end]}"] = float(np.nanstd(size) / usual)
    return spreads
