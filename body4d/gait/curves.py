"""Joint angles over the gait cycle, and their peaks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sensors.core.arrays import Array
from sensors.motion.angles import JointAngles

PERCENTS = np.arange(101)
# In the order of a laboratory's report: a row for each segment, and a column for each plane.
CURVES = {
    "pelvic_tilt": "Pelvic tilt",
    "pelvic_obliquity": "Pelvic obliquity",
    "pelvic_rotation": "Pelvic rotation",
    "hip_flexion": "Hip flexion",
    "hip_adduction": "Hip adduction",
    "hip_rotation": "Hip rotation",
    "knee_flexion": "Knee flexion",
    "knee_varus": "Knee varus",
    "ankle_dorsiflexion": "Ankle dorsiflexion",
    "foot_progression": "Foot progression",
}
# Over a right cycle, positive is the right side up and the right side ahead.
_OF_THE_LEFT = ("pelvic_obliquity", "pelvic_rotation")
# A longer gap, as a share of the cycle, could hide a peak.
_LONGEST_GAP = 0.1


class Peak(NamedTuple):
    """A value that clinicians read off a curve, within a phase: `contact`, `stance`, `swing` or `cycle`."""

    label: str
    curve: str
    phase: str
    pick: Callable[[Array], float]

    def of(self, curve: Array, toe_off: float) -> float:
        """Its degrees in a (101,) curve whose toe-off is at this percent."""
        off = int(np.clip(round(toe_off), 1, 100))
        phases = {"contact": curve[:1], "stance": curve[:off], "swing": curve[off:], "cycle": curve}
        return float(self.pick(phases[self.phase]))


PEAKS = {
    "mean_pelvic_tilt": Peak("Mean pelvic tilt", "pelvic_tilt", "cycle", np.mean),
    "peak_hip_flexion": Peak("Peak hip flexion", "hip_flexion", "cycle", np.max),
    "least_hip_flexion": Peak("Least hip flexion", "hip_flexion", "cycle", np.min),
    "hip_rotation_in_stance": Peak("Mean hip rotation in stance", "hip_rotation", "stance", np.mean),
    "knee_flexion_at_contact": Peak("Knee flexion at contact", "knee_flexion", "contact", np.mean),
    "least_knee_flexion_in_stance": Peak("Least knee flexion in stance", "knee_flexion", "stance", np.min),
    "peak_knee_flexion_in_swing": Peak("Peak knee flexion in swing", "knee_flexion", "swing", np.max),
    "dorsiflexion_at_contact": Peak("Dorsiflexion at contact", "ankle_dorsiflexion", "contact", np.mean),
    "peak_dorsiflexion_in_stance": Peak("Peak dorsiflexion in stance", "ankle_dorsiflexion", "stance", np.max),
    "least_dorsiflexion": Peak("Least dorsiflexion", "ankle_dorsiflexion", "cycle", np.min),
    "foot_progression_in_stance": Peak("Mean foot progression in stance", "foot_progression", "stance", np.mean),
}


def stride_curves(
    angles: JointAngles, side: str, start: float, end: float
) -> tuple[dict[str, Array], dict[str, float]]:
    """The degrees at `PERCENTS` of each of `CURVES` that was in view from `start` to `end`, and their usual errors."""
    first, last = np.searchsorted(angles.times, [start, end])
    frames = slice(max(first - 1, 0), last + 1)
    moments, times, curves, errors = start + PERCENTS / 100 * (end - start), angles.times[frames], {}, {}
    for name in CURVES:
        if (key := name if name in angles.degrees else f"{side}_{name}") not in angles.degrees:
            continue
        seen = np.isfinite(degrees := angles.degrees[key][frames])
        longest = max(_LONGEST_GAP * (end - start), 1.5 * np.diff(times).max(initial=0))
        if seen.any() and np.diff([start, *times[seen], end]).max() <= longest:
            sign = -1 if side == "right" and name in _OF_THE_LEFT else 1
            curves[name] = sign * np.interp(moments, times[seen], degrees[seen])
            errors[name] = float(angles.sd[key][frames][seen].mean())
    return curves, errors
