"""Hip, knee and ankle angles over the gait cycle."""

import numpy as np

from body4d.gait.cycles import at_frames
from body4d.gait.strides import Span
from body4d.gait.walk import Walk
from body4d.skeleton.angles import joint_angles
from sensors.arrays import Array
from sensors.joints import SIDES

CURVES = {"hip_flexion": "Hip flexion", "knee_flexion": "Knee flexion", "ankle_dorsiflexion": "Ankle dorsiflexion"}
PERCENTS = np.arange(101)


def angle_curves(walk: Walk, spans: list[Span]) -> list[dict[str, Array]]:
    """For each stride, the degrees at `PERCENTS` of those `CURVES` whose joints were in view throughout."""
    if not spans:
        return []
    sequence = walk.sequence
    frames = np.searchsorted(walk.times, sequence.times).clip(max=len(walk.times) - 1)
    angles = joint_angles(sequence.positions, sequence.layout, ahead=walk.facing[frames, : sequence.dimensions])
    curves = []
    for span in spans:
        moments = at_frames(walk.times, span.start + PERCENTS / 100 * (span.end - span.start))
        own = {name: angles.get(f"{SIDES[span.side]}_{name}") for name in CURVES}
        found = {name: np.interp(moments, sequence.times, angle) for name, angle in own.items() if angle is not None}
        curves.append({name: curve for name, curve in found.items() if np.isfinite(curve).all()})
    return curves
