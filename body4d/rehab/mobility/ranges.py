"""The range of motion of each joint, from the frames in which its limb is well tracked."""

from dataclasses import dataclass

import numpy as np

from body4d.rehab.kinematics import ANGLES, LIMBS, Motion
from body4d.rehab.smoothing import median_filter
from body4d.skeleton.angles import joint_angles
from sensors.anatomy.joints import SIDES, unsided
from sensors.core.arrays import Array, finite_median, lengths

# Degrees beyond which no joint goes, so that a tracker that reports more has lost the limb.
_POSSIBLE = {
    "hip_flexion": (-40, 155),
    "hip_abduction": (-45, 80),
    "hip_rotation": (-70, 70),
    "knee_flexion": (-20, 165),
    "knee_valgus": (-28, 28),
    "ankle_dorsiflexion": (-70, 50),
    "shoulder_flexion": (-75, 185),
    "shoulder_rotation": (-100, 115),
    "elbow_flexion": (0, 170),
    "trunk_flexion": (-60, 135),
    "trunk_rotation": (-80, 80),
    "neck_flexion": (-80, 90),
    "neck_rotation": (-95, 95),
}
_LIMB_OF = {"hip": "leg", "knee": "leg", "ankle": "leg", "shoulder": "arm", "elbow": "arm"}
_BONES = {"leg": ("thigh", "shank"), "arm": ("upper_arm", "forearm")}
# The share by which a bone's length may be off, and the share of frames that may be lost to bad tracking.
_MOST_STRETCH, _MOST_LOST = 0.3, 0.25
# Degrees: the arm's elevation above which its plane and twist mean nothing, and the most that a fit may be unsure.
_OVERHEAD, _MOST_UNCERTAIN = 120, 25
# An extreme has to last for over a tenth of a second, which a tracker's glitch does not.
_HELD_FRAMES, _END_FRAMES = 3, 8


@dataclass(frozen=True)
class Range:
    """The least and the most degrees of an angle."""

    least: float
    most: float

    @property
    def span(self) -> float:
        return self.most - self.least


def ranges_of_motion(motion: Motion) -> tuple[dict[str, Range], dict[str, str]]:
    """The range of each angle that the joints allow, and the reason for each that is tracked too badly to have one."""
    angles, ranges, absent = joint_angles(motion.positions, motion.sequence.layout), {}, {}
    for side in SIDES:
        if (twist := f"{side}_shoulder_rotation") in angles:
            angles[twist] = np.where(angles[f"{side}_shoulder_elevation"] > _OVERHEAD, np.nan, angles[twist])
    wrong = {name: _impossible(name, degrees) for name, degrees in angles.items()}
    limbs = {(side, limb): _lost(motion, side, limb, wrong) for side in SIDES for limb in _BONES}
    for name, degrees in angles.items():
        side, joint, *_ = name.split("_")
        lost, known = _widened(wrong[name] | limbs.get((side, _LIMB_OF.get(joint, "")), False)), np.isfinite(degrees)
        if known.sum() <= min(2 * _HELD_FRAMES, len(motion) - 1):
            continue
        if lost[known].mean() > _MOST_LOST:
            absent[name] = f"it was badly tracked for {lost[known].mean():.0%} of the time"
            continue
        held = median_filter(degrees[known & ~lost], _HELD_FRAMES)
        # Trackers are at their worst as they find and lose the body.
        held = held[_END_FRAMES:-_END_FRAMES] if len(held) > 10 * _END_FRAMES else held
        ranges[name] = Range(float(held.min()), float(held.max()))
    return ranges, absent


def _impossible(name: str, degrees: Array) -> Array:
    low, high = _POSSIBLE.get(unsided(name), (-np.inf, np.inf))
    return (degrees < low) | (degrees > high)


def _lost(motion: Motion, side: str, limb: str, wrong: dict[str, Array]) -> Array:
    """The frames in which a limb's bones change their length, bend as no joint does, or are a guess."""
    hinge = f"{side}_{'knee' if limb == 'leg' else 'elbow'}_flexion"
    lost, layout = motion.uncertainty[:, ANGLES.index(hinge)] > _MOST_UNCERTAIN, motion.sequence.layout
    for name in (hinge, f"{side}_{'hip' if limb == 'leg' else 'shoulder'}_flexion"):
        lost |= wrong.get(name, False)
    for bone in _BONES[limb] if motion.view == "3D" else ():
        ends = [f"{side}_{joint}" for joint in LIMBS[bone]]
        if all(end in layout for end in ends):
            sizes = lengths(np.diff(motion.positions[:, layout.indices(ends)], axis=1)[:, 0])
            lost |= np.abs(sizes - finite_median(sizes)) > _MOST_STRETCH * finite_median(sizes)
    return lost


def _widened(lost: Array) -> Array:
    """A tracker is already wrong on its way to an impossible pose."""
    return np.convolve(lost, np.ones(4 * _HELD_FRAMES + 1))[2 * _HELD_FRAMES :][: len(lost)] > 0
