"""What a repetition shows with no reference: its range, its tempo and its symmetry."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from body4d.rehab.kinematics import ANGLE_REGIONS, ANGLES, MEASURED, MIRRORED_ANGLES, REGIONS
from body4d.rehab.repetitions.candidates import Candidate
from body4d.rehab.repetitions.template import MovementTemplate
from body4d.rehab.smoothing import RATE
from sensors.anatomy.joints import unsided
from sensors.core.arrays import Array, finite_median, or_zero

# Overhead, the parts of an arm's elevation swing widely for a small movement, and so does its twist.
_PARTS = np.array([angle.endswith(("shoulder_flexion", "shoulder_abduction", "shoulder_rotation")) for angle in ANGLES])
_SECOND_CHOICE = np.where(_PARTS | np.char.endswith(ANGLES, "ankle_dorsiflexion"), 0.6, 1)
_EDGE = 0.05


def ranges_of(candidate: Candidate, chosen: Any = slice(None)) -> Array:
    """Degrees of the `chosen` angles from rest to the turning point. Noise adds to a maximum, but not to a median."""
    angles, progress = candidate.motion.angles[candidate.peak.frames, chosen], candidate.progress
    low, high = progress.min(), progress.max()
    edge = _EDGE * (high - low)
    return np.abs(finite_median(angles[progress >= high - edge / 2]) - finite_median(angles[progress <= low + edge]))


def main_angle(template: MovementTemplate, ranges: Array) -> int:
    """The angle by which an exercise is measured: the one that moves most in the limbs that do the work."""
    working = np.isin(ANGLE_REGIONS, REGIONS[template.needed])
    return int(np.argmax((or_zero(ranges) * _SECOND_CHOICE * np.where(working, 1, 1e-3))[: len(MEASURED)]))


def typical_ranges(candidates: Sequence[Candidate]) -> Array:
    return finite_median(np.array([ranges_of(candidate) for candidate in candidates]))


def measures_of(template: MovementTemplate, candidate: Candidate, angle: int) -> dict[str, Any]:
    """The fields of a `Repetition` that need no reference. `angle` is on the template's side."""
    peak, motion, other = candidate.peak, candidate.motion, MIRRORED_ANGLES[angle]
    start, turn, end = motion.times[[peak.start, peak.apex, peak.end]].tolist()
    both = template.two_sided_ and other != angle
    ranges = ranges_of(candidate, [angle, other] if both else [angle])
    name = ANGLES[other if candidate.mirrored else angle]
    # A smooth movement spends about a fifth of its time in the lowest tenth of its way.
    away = np.flatnonzero(candidate.progress >= candidate.progress.max() - 0.9 * min(peak.rise, peak.fall))
    seconds = min((away[-1] - away[0] + 1) / RATE / 0.8, end - start)
    return {
        "side": template.side(candidate.mirrored),
        "start": start,
        "turn": turn,
        "end": end,
        "reach": peak.height,
        "angle": unsided(name) if both else name,
        "range": float(np.nanmean(ranges)) if np.isfinite(ranges).any() else None,
        "seconds": float(seconds) if motion.sequence.timed else None,
        "symmetry": float(ranges.min() / ranges.max()) if both and ranges.max() > 0 else None,
    }
