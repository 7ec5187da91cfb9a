"""Three plain sentences on what stands out in a walk: its pace, its symmetry and its joint angles."""

import numpy as np

from body4d.gait import PEAKS, GaitAnalysis
from body4d.gait.curves import CURVES
from body4d.gait.intervals import Z
from body4d.gait.norms.reference import Typical
from body4d.gait.results import Estimate
from sensors.anatomy.joints import SIDES

# Standard deviations of healthy people within which a value is typical.
TYPICAL_SPREAD = 2
# Percent. Healthy people are often this uneven.
_USUAL_ASYMMETRY = 5
_UNEVEN = {
    "step_length_asymmetry": "The {} step is {} shorter than the other",
    "step_time_asymmetry": "The {} step takes {} less time than the other",
    "stance_asymmetry": "The {} foot spends {} less time on the ground than the other",
}


def findings(analysis: GaitAnalysis) -> list[str]:
    """None for a recording with no measures."""
    return [] if analysis.reason else [_pace(analysis), _symmetry(analysis), _angles(analysis)]


def typical_peak(analysis: GaitAnalysis, key: str) -> Typical | None:
    """A peak of the typical curve, and the spread of healthy people around it."""
    peak, reference = PEAKS[key], analysis.reference
    if reference is None or peak.curve not in reference.curves:
        return None
    mean, sd = reference.curves[peak.curve]
    toe_off = reference.measures["stance"].mean if "stance" in reference.measures else analysis.summary["stance"] or 60
    return Typical(peak.of(mean, toe_off), (peak.of(mean + sd, toe_off) - peak.of(mean - sd, toe_off)) / 2)


def excess(found: Estimate, typical: Typical) -> float:
    """Standard deviations from the typical value, counting the measure's own error too; 0 within the range."""
    distance = float((found.value - typical.mean) / np.hypot(typical.sd, (found.high - found.low) / (2 * Z) + 1e-9))
    return distance if abs(distance) > TYPICAL_SPREAD else 0.0


def _pace(analysis: GaitAnalysis) -> str:
    found, reference = analysis.estimates_of(), analysis.reference
    pace = f"at {found['cadence'].value:.0f} steps a minute"
    if "speed" in found:
        pace += f" and {'about ' if 'speed' in analysis.estimates else ''}{found['speed'].value:.2f} m/s"
    if analysis.running:
        contact, flight = (found[name].value for name in ("contact_time", "flight_time"))
        return f"This is a run {pace}, with {contact:.2f} s on the ground and {flight:.2f} s in the air at each step."
    if reference is None or "speed" not in reference.measures.keys() & found.keys():
        return f"The person walks {pace}."
    distance = excess(found["speed"], reference.measures["speed"])
    verdict = (
        "slower than typical" if distance < 0 else "faster than typical" if distance else "within the typical range"
    )
    low, high = (
        reference.measures["speed"].mean + sign * TYPICAL_SPREAD * reference.measures["speed"].sd for sign in (-1, 1)
    )
    if not distance and not low <= found["speed"].value <= high:
        verdict = f"at the {'slow' if found['speed'].value < low else 'fast'} edge of the typical range"
    return f"The person walks {pace}, a speed that is {verdict}."


def _symmetry(analysis: GaitAnalysis) -> str:
    found = {name: each for name, each in analysis.estimates_of().items() if name in _UNEVEN}
    if not found:
        return "This recording cannot compare the left and right steps."
    sure = {name: abs(float(np.clip(0, each.low, each.high))) for name, each in found.items()}
    if sure[name := max(sure, key=sure.__getitem__)] > _USUAL_ASYMMETRY:
        value, low, high = found[name]
        least, most = sorted(map(abs, (low, high)))
        sentence = _UNEVEN[name].format(SIDES[value > 0], f"{abs(value):.0f}%")
        return f"{sentence} (between {least:.0f}% and {most:.0f}%)."
    hidden = max(max(abs(each.low), abs(each.high)) for each in found.values())
    usual = f"The left and right steps do not clearly differ by more than the usual {_USUAL_ASYMMETRY}%"
    return f"{usual}, though a difference of up to {hidden:.0f}% could be hidden."


def _angles(analysis: GaitAnalysis) -> str:
    if len(analysis.absent_curves) == len(CURVES):
        return "This recording shows no joint angles."
    distances = [
        (abs(excess(found, typical)), side, key, found, typical)
        for side in SIDES
        for key, found in analysis.peaks(side).items()
        if (typical := typical_peak(analysis, key))
    ]
    if not distances:
        return "The joint angles are given without typical ranges, which are matched to a speed of walking."
    distance, side, key, found, typical = max(distances, key=lambda each: each[0])
    if not distance:
        return "No peak of a joint angle is clearly outside its typical range."
    others = sum(each[0] > 0 for each in distances) - 1
    rest = (
        f", and {others} other {'peak is' if others == 1 else 'peaks are'} also outside the typical range"
        if others
        else ""
    )
    what = PEAKS[key].label.lower()
    chance = f" Of {len(distances)} peaks, a healthy walk often has one or two outside." if others < 2 else ""
    return f"The {what} is {found.value:z.0f}° on the {side}, where {typical.mean:z.0f}° is typical{rest}.{chance}"
