"""Putting deviations into plain words."""

from dataclasses import dataclass

import numpy as np

from body4d.rehab import kinematics
from body4d.rehab.kinematics import ANGLES, joint_of
from body4d.rehab.scoring.alignment import Curves
from body4d.rehab.scoring.limits import Errors
from body4d.rehab.scoring.normative_band import Deviations, NormativeBand
from body4d.rehab.scoring.results import MOST_FAULTS, Fault
from body4d.rehab.scoring.tolerance import BEND, BEYOND, DROOP, PATH, POSTURE, SHAKING, SHORT
from sensors.anatomy.joints import SIDES, side_of, unsided
from sensors.core.arrays import Array, or_zero

# The part of the body, and what it does as the angle grows and as it shrinks.
_WORDS = {
    "trunk_flexion": ("trunk", "leans forward", "leans back"),
    "trunk_side_bend": ("trunk", "leans left", "leans right"),
    "trunk_rotation": ("trunk", "turns left", "turns right"),
    "pelvis_tilt": ("pelvis", "lifts on the left", "lifts on the right"),
    "pelvis_rotation": ("pelvis", "turns left", "turns right"),
    "shoulder_tilt": ("shoulder line", "lifts on the left", "lifts on the right"),
    "neck_flexion": ("neck", "bends forward", "bends back"),
    "neck_side_bend": ("neck", "bends left", "bends right"),
    "shoulder_shrug": ("shoulder line", "rises", "sinks"),
    "hip_flexion": ("hip", "bends", "extends"),
    "hip_abduction": ("hip", "moves the leg out", "moves the leg in"),
    "knee_flexion": ("knee", "bends", "straightens"),
    "knee_valgus": ("knee", "falls inward", "falls outward"),
    "ankle_dorsiflexion": ("ankle", "bends", "points"),
    "shoulder_elevation": ("shoulder", "lifts the arm", "lowers the arm"),
    "shoulder_flexion": ("shoulder", "brings the arm forward", "brings the arm back"),
    "shoulder_abduction": ("shoulder", "takes the arm out", "takes the arm in"),
    "shoulder_rotation": ("shoulder", "turns outward", "turns inward"),
    "elbow_flexion": ("elbow", "bends", "straightens"),
}
MOMENTS = {
    "bottom": {"out": "on the way down", "turn": "at the bottom", "back": "on the way up"},
    "top": {"out": "on the way up", "turn": "at the top", "back": "on the way down"},
    "furthest": {"out": "on the way out", "turn": "at the furthest point", "back": "on the way back"},
}
_STILL = {"start": "in the starting position", "throughout": "throughout"}
_TOO_LITTLE = "too little"
_NEAR_TURN = 0.17
_INCIDENTAL = 0.2


@dataclass(frozen=True)
class Wording:
    """Words the deviations of one repetition.

    Attributes:
        progress: of the references' steps, from 0 to 2.
        turn: a key of `MOMENTS`.
        mirrored: whether left and right were swapped to lay the repetition on the references.
    """

    band: NormativeBand
    progress: Array
    turn: str
    curves: Curves
    deviations: Deviations
    errors: Errors
    mirrored: bool

    def faults(self, ratios: Array, nearest: bool) -> list[Fault]:
        """The largest fault of each joint that is past its limit. If none is, perhaps the one that is `nearest`."""
        least = 0.8 * ratios.max() if nearest and 0 < ratios.max() < 1 else 1.0
        # However the limits were passed, nobody is told to correct what may be the tracker's error.
        plain = self.errors.degrees > self.errors.tracking
        makers = {POSTURE: self._posture, PATH: self._path, SHORT: self._turn, BEYOND: self._turn}
        makers |= {DROOP: self._held, BEND: self._held, SHAKING: self._unsteadiness}
        places = np.argwhere((ratios >= least) & plain).tolist()
        found = [makers[kind](angle, float(ratios[kind, angle])) for kind, angle in places]
        found = [fault for fault in found if not self._is_by_product(fault)] or found
        # A fault of one side also shows as a difference between the sides, which then adds nothing.
        found.sort(key=lambda fault: (fault.kind in ("symmetry", "smoothness"), -abs(fault.degrees or 0)))
        largest = {fault.joint: fault for fault in reversed(found)}
        faults = sorted(largest.values(), key=lambda fault: -abs(fault.degrees or 0))
        return faults[: MOST_FAULTS if least == 1 else 1]

    def _is_by_product(self, fault: Fault) -> bool:
        """Less of what the references do on the side, such as a shrug, comes with a short range. Never ask for it."""
        angle = ANGLES.index(str(fault.angle))
        extent = self.band.range[kinematics.MIRRORED_ANGLES[angle] if self.mirrored else angle]
        return fault.kind != "posture" and _TOO_LITTLE in fault.text and extent < _INCIDENTAL * self.band.range.max()

    def _posture(self, angle: int, severity: float) -> Fault:
        degrees, step = self.deviations.posture[angle], int(np.argmin(np.abs(self.progress - 1)))
        later = self.band.carry_[step, angle] * degrees + self.deviations.movement[step, angle]
        return self._fault("posture", angle, 0, "throughout" if later / degrees > 0.5 else "start", degrees, severity)

    def _held(self, angle: int, severity: float) -> Fault:
        """A limb that sinks or bends: all the time, or else as the movement goes on."""
        if abs(self.deviations.posture[angle]) > np.abs(self.deviations.movement[:, angle]).max():
            return self._posture(angle, severity)
        return self._path(angle, severity)

    def _turn(self, angle: int, severity: float) -> Fault:
        step = int(np.argmin(np.abs(self.progress - 1)))
        return self._fault("range", angle, step, "turn", self.deviations.movement[step, angle], severity)

    def _path(self, angle: int, severity: float) -> Fault:
        movement = self.deviations.movement[:, angle]
        size = np.abs(movement) * (np.abs(self.errors.path[:, angle]) >= 0.6 * self.errors.degrees[PATH, angle]) + 1e-9
        # The moment is the middle of the fault, since noise moves its very peak about.
        worst = (size >= 0.7 * size.max()) & (movement * movement[size.argmax()] >= 0)
        moment = np.average(self.progress[worst], weights=size[worst])
        step = int(np.argmin(np.where(worst, np.abs(self.progress - moment), np.inf)))
        phase = "turn" if abs(self.progress[step] - 1) < _NEAR_TURN else "out" if self.progress[step] < 1 else "back"
        kind = "compensation" if not self.band.moving_[angle] else "range" if phase == "turn" else "coordination"
        return self._fault(kind, angle, step, phase, movement[size.argmax()], severity)

    def _unsteadiness(self, angle: int, severity: float) -> Fault:
        name, _ = self._own(self._side_at_fault(angle, 0))
        degrees = float(self.curves.unsteadiness[angle])
        text = f"{_part(name)} moves unevenly; keep the movement smooth"
        return Fault(text, "smoothness", joint_of(name), name, "throughout", self.curves.times[0], degrees, severity)

    def haste(self, severity: float) -> Fault:
        text = f"too fast: {self.curves.seconds:.1f} s where the reference takes {self.band.seconds_:.1f} s"
        return Fault(text, "tempo", None, None, "throughout", self.curves.times[0], None, severity)

    def _fault(self, kind: str, angle: int, step: int, phase: str, degrees: float, severity: float) -> Fault:
        single = self._side_at_fault(angle, step)
        degrees = float(-degrees if single in kinematics.RIGHTS and single != angle else degrees)
        travelled, level = self.band.travelled[step, single], or_zero(self.band.mean_[step, single])
        way = np.sign(travelled if abs(travelled) > 10 else level if abs(level) > 15 else degrees)
        # Going the other way altogether is not "too little", and nobody is asked for more of a knee that gives way.
        if abs(degrees) > max(abs(travelled), abs(level)) + 10 or ANGLES[single].endswith("valgus"):
            way = np.sign(degrees)
        name, sign = self._own(single)
        verb, more = _WORDS[unsided(name)][1 if way * sign > 0 else 2], way * degrees > 0
        amount = "too much" if more else _TOO_LITTLE
        if single != angle:
            other = SIDES[name.startswith("left")]
            kind, amount = "symmetry", f"{'more' if more else 'less'} than the {other}"
        text = f"{_part(name)} {verb} {abs(degrees):.0f} degrees {amount} {(MOMENTS[self.turn] | _STILL)[phase]}"
        return Fault(text, kind, joint_of(name), name, phase, self.curves.times[step], degrees * sign, severity)

    def _side_at_fault(self, angle: int, step: int) -> int:
        """For a difference between the sides, the side that is further from the references."""
        if (pair := angle - len(kinematics.MEASURED)) < 0:
            return angle
        errors = np.abs(self.deviations.movement[step] if step else self.deviations.posture)
        return max(kinematics.LEFTS[pair], kinematics.RIGHTS[pair], key=errors.__getitem__)

    def _own(self, angle: int) -> tuple[str, int]:
        """The angle's name on the person's own body, and its sign there."""
        if not self.mirrored:
            return ANGLES[angle], 1
        return ANGLES[kinematics.MIRRORED_ANGLES[angle]], int(kinematics.MIRRORED_SIGNS[angle])


def _part(angle: str) -> str:
    part = _WORDS[unsided(angle)][0]
    return f"{side} {part}" if (side := side_of(angle)) else part
