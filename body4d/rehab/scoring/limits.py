"""Which errors of a repetition count, their limits, and the one scale on which all exercises are scored.

A severity is an error divided by its limit, so 1 is the edge of what good repetitions do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from body4d.rehab.kinematics import ANGLE_REGIONS, ANGLES, MEASURED, REGIONS, USUAL_SPREADS
from body4d.rehab.repetitions.template import MovementTemplate
from body4d.rehab.scoring import tolerance
from body4d.rehab.scoring.alignment import Curves, at_rest, stacks_of
from body4d.rehab.scoring.normative_band import Deviations, NormativeBand
from body4d.rehab.scoring.tolerance import (
    BEND,
    BEYOND,
    DROOP,
    ELSEWHERE,
    LEAN,
    MAIN,
    MIDLINE,
    PATH,
    POSTURE,
    SHAKING,
    SHORT,
    WORKING,
)
from body4d.temporal.estimator import Estimator
from sensors.core.arrays import Array, finite_mean, or_zero

PASS_MARK = 80.0
# A share of the usual spread of resting postures. One person's takes mostly stay under it; several people's don't.
_ONE_PERSON = 0.25
_NEAR_TURN = 0.15
_HELD_DEGREES = 45
# From the roughness of a flawless figure to that of a person.
_REAL_ROUGHNESS = (0.2, 0.5)
# The tracker explains so many of its standard deviations, and its jitter more, as the worst step of many is judged.
_TRACKER_SPREADS, _OF_JITTER = 2, 1.5
_WIDEST_DRAWN = 60
_LEANS = np.isin(ANGLES, ["trunk_flexion", "trunk_side_bend"])
_LIFTS, _HINGES = (
    np.array([angle in MEASURED and angle.endswith(ends) for angle in ANGLES])
    for ends in (("elevation",), ("elbow_flexion", "knee_flexion"))
)


def score_of(severity: Any) -> Any:
    """100 on the references' mean, 80 at the limit, 50 twice as far out, and 20 at four times."""
    return 100 / (1 + (severity / 2) ** 2)


def severity_of(score: float) -> float:
    return 2 * float(np.sqrt(100 / max(score, 1e-9) - 1))


def look_like_one_person(curves: Sequence[Curves]) -> bool:
    """Limits from one person's takes, if they were taken for several people's, would fail everyone else."""
    spreads = at_rest(np.array([each.angles for each in curves])).std(axis=0) / USUAL_SPREADS[0]
    # Angles that were not tracked have no spread.
    return not spreads.any() or bool(np.median(spreads[spreads > 0]) < _ONE_PERSON)


@dataclass(frozen=True)
class Errors:
    """What counts of one repetition's deviations.

    Attributes:
        degrees: (`KINDS`, `ANGLES`). Only the shortfall has a sign.
        path: (`STEPS`, `ANGLES`) the signed degrees whose largest is the error on the way.
        tracking: (`KINDS`, `ANGLES`) degrees that the tracker's error could explain; infinite for what was not seen.
    """

    degrees: Array
    path: Array
    tracking: Array
    height: float


class Limits(Estimator):
    """The limits of one exercise: the references' own spread, widened by how people differ.

    Attributes:
        roles_: (`ANGLES`,) each angle's part in the exercise.
        ranges_: (`ANGLES`,) degrees that it moves.
        turn_: (`STEPS`,) which steps are the turning point.
        own_: (`KINDS`, `ANGLES`) the root mean square errors of the references.
        realism_: from 0 for a flawless figure to 1 for a person. The references' still joints show it.
    """

    def fit(
        self,
        template: MovementTemplate,
        band: NormativeBand,
        progress: Array,
        people: int,
        flat: bool,
        curves: Sequence[Curves] = (),
    ) -> Self:
        self.ranges_ = np.abs(band.travelled * band.clarity_).max(axis=0)
        working = np.isin(ANGLE_REGIONS, REGIONS[template.working])
        main = working & (self.ranges_ >= 0.5 * self.ranges_[working].max())
        parts = {MAIN: main, WORKING: working, LEAN: _LEANS, MIDLINE: ANGLE_REGIONS == "trunk"}
        self.roles_ = np.select(list(parts.values()), list(parts), ELSEWHERE)
        self.turn_ = np.abs(progress - 1) <= max(_NEAR_TURN, np.abs(progress - 1).min())
        self.people_, self.flat_ = people, flat
        self.realism_ = 1.0 if flat else float(np.interp(band.roughness_, _REAL_ROUGHNESS, [0, 1]))
        own = [self.errors(band, each, band.deviations(each)).degrees for each in stacks_of(curves)]
        own = own or [np.zeros((1, len(tolerance.KINDS), len(ANGLES)))]
        self.own_ = np.sqrt(np.mean(np.concatenate(own) ** 2, axis=0))
        self.own_[BEYOND] = self.own_[SHORT]
        return self

    def errors(self, band: NormativeBand, curves: Curves, deviations: Deviations) -> Errors:
        main, travelled = self.roles_ == MAIN, band.travelled * band.clarity_
        # A main angle is right if it either moves as far as the references or arrives where they do. Another angle
        # need not follow the references' sway.
        free = np.where(main, -band.offsets(deviations.posture), -travelled)
        errors = deviations.movement - np.clip(deviations.movement, np.minimum(free, 0), np.maximum(free, 0))
        way = travelled[self.turn_].mean(axis=0)
        sign = np.where(main, np.sign(way), 0)
        excused, whole = (each[..., self.turn_, :].mean(axis=-2) * sign for each in (errors, deviations.movement))
        beyond = (excused + whole) / 2
        path = errors - np.clip(excused / np.maximum(np.abs(way), 10), -1, 2)[..., None, :] * travelled
        mean = or_zero(band.mean_)
        offset = np.where(self.roles_ <= WORKING, finite_mean(curves.angles - band.mean_, axis=-2, empty=0), 0)
        # A knee that is bent further than that belongs to someone who does the exercise seated.
        straight = _HINGES & ~main & (mean.max(axis=0) < _HELD_DEGREES) & (offset < _HELD_DEGREES)
        kinds = {
            POSTURE: np.maximum(np.abs(deviations.posture) - _TRACKER_SPREADS * band.tilt(curves), 0),
            PATH: np.abs(path).max(axis=-2),
            SHORT: -beyond,
            BEYOND: np.maximum(beyond, 0),
            DROOP: np.where(_LIFTS & (mean.min(axis=0) > _HELD_DEGREES), np.maximum(-offset, 0), 0),
            BEND: np.where(straight, np.maximum(offset, 0), 0),
            SHAKING: or_zero(deviations.unsteadiness),
        }
        noise = np.hypot(_TRACKER_SPREADS * curves.uncertainty, _OF_JITTER * curves.jitter)
        tracking = np.stack([curves.uncertainty if kind == SHAKING else noise for kind in kinds], axis=-2)
        tracking = np.where(deviations.judged[..., None, :], tracking, np.inf)
        return Errors(np.stack(list(kinds.values()), axis=-2), path, tracking, curves.height)

    def limits(self, model: tolerance.Coefficients = tolerance.FITTED, named: Array | None = None) -> Array:
        """(`KINDS`, `ANGLES`) degrees. The angles that a therapist has `named` are watched as closely as a lean."""
        roles = self.roles_ if named is None else np.where(self.roles_ == MAIN, MAIN, LEAN)
        limits = tolerance.limits_of(model, roles, self.ranges_, self.own_, self.people_, self.realism_, self.flat_)
        return limits if named is None else np.where(named, limits, np.inf)

    def ratios(self, errors: Errors, named: Array | None = None) -> Array:
        """(`KINDS`, `ANGLES`) each error over its limit, which is never less than the tracker's error."""
        limits = np.hypot(self.limits(named=named), errors.tracking)
        return tolerance.ratios_of(tolerance.FITTED, errors.degrees, limits, self.realism_, errors.height)

    def allowed(self, band: NormativeBand, angles: Array) -> Array:
        """(2, `STEPS`, `ANGLES`): the lowest and highest curves that are no fault, from the rest of `angles`."""
        limits = self.limits()
        middle = band.mean_ + band.offsets(np.clip(at_rest(angles - band.mean_), -limits[0], limits[0]))
        along = np.abs(band.travelled) / np.maximum(np.abs(band.travelled).max(axis=0), 1e-9)
        path = np.minimum(limits[PATH], _WIDEST_DRAWN)
        width = np.where(self.roles_ == MAIN, path + along * (np.minimum(limits[SHORT], _WIDEST_DRAWN) - path), path)
        return np.array([middle - width, middle + width])

    @property
    def spread(self) -> float:
        """Of the logarithm of a severity, had other people been the references."""
        return tolerance.REFERENCE_SPREAD * max(self.realism_, 0.3) / np.sqrt(self.people_)
