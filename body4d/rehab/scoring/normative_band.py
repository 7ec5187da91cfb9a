"""The mean of the aligned references, their natural spread, and how far a repetition is from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from body4d.rehab import kinematics
from body4d.rehab.kinematics import ANGLE_REGIONS, ANGLES, REGIONS, THIGHS
from body4d.rehab.scoring.alignment import Curves, at_rest, smooth_steps, stacks_of
from body4d.temporal.estimator import Estimator
from body4d.temporal.signals import smooth
from sensors.anatomy.joints import SIDES, both_sides
from sensors.core.arrays import Array, finite_mean, finite_median, or_zero, unit

# The least and the usual spread of an angle as a share of how far it has gone.
_RANGE_SHARES = (0.012, 0.045)
# Degrees that the resting angles drift by, for the least spreads and for the usual.
_DRIFT = (0.15, 0.8)
_CAMERA_TILT = 10.0
_MOVING_DEGREES = 20
_LAG_RESISTANCE = 60.0
_LEAST_TEMPO_SPREAD = 0.2
# Degrees at rest by which a limb is in another position altogether, as the legs of someone who sits.
_OTHER_POSITION = 40
_LEGS = np.isin(ANGLES, both_sides("hip_flexion", "knee_flexion"))
_LOWER_ANGLES, _LOWER_SEGMENTS = (np.isin(regions, ("legs", "feet")) for regions in (ANGLE_REGIONS, REGIONS))
_SHOULDERS = [[ANGLES.index(f"{side}_shoulder_{n}") for n in ("elevation", "flexion", "abduction")] for side in SIDES]


@dataclass(frozen=True)
class Deviations:
    """Signed differences from the references, and the same in units of their spread (z). The unjudged is 0.

    Attributes:
        posture: (`ANGLES`,) degrees at rest.
        movement: (`STEPS`, `ANGLES`) degrees that the posture leaves unexplained.
        unsteadiness: (`ANGLES`,) degrees more shaking.
        shape: as in `Curves`.
        haste_z: how much quicker. Slower is 0.
        judged: (`ANGLES`,) which angles both have.
    """

    posture: Array
    movement: Array
    unsteadiness: Array
    shape: Array
    posture_z: Array
    movement_z: Array
    haste_z: float
    height: float
    judged: Array


class NormativeBand(Estimator):
    """The references' angles along a repetition.

    Attributes:
        mean_: (`STEPS`, `ANGLES`) degrees; NaN for what is not judged.
        carry_: how much of a difference in the resting posture is still there at each step.
        moving_: (`ANGLES`,) which angles the exercise moves.
        roughness_: from 0 to 1, how much the other angles drift. A few references do not show how far good
            performers differ, but this does show how exact the tracker and the exercise are.
    """

    def fit(self, curves: Sequence[Curves], two_sided: bool, people: int) -> Self:
        given = list(stacks_of(curves))
        stacks = [*given, *(each.mirrored() for each in given if two_sided)]
        angles, unsteadiness, shapes, levelled, seconds = (
            np.concatenate([getattr(each, name) for each in stacks])
            for name in ("angles", "unsteadiness", "shape", "levelled", "seconds")
        )
        self.mean_ = np.where(np.isfinite(angles).mean(axis=0) >= 0.5, _trimmed_mean(angles), np.nan)
        self.moving_ = self.range > min(_MOVING_DEGREES, 0.6 * self.range.max())
        together = two_sided & self.moving_[kinematics.LEFTS]
        self.mean_[:, len(kinematics.MEASURED) + np.flatnonzero(~together)] = np.nan
        self.clarity_ = _clarity(self.mean_)
        drift = finite_median(np.concatenate([each.drift for each in given]))[
            ~self.moving_ & np.isfinite(self.mean_[0])
        ]
        self.roughness_ = float(np.interp(np.median(drift) if len(drift) else 0, _DRIFT, [0, 1]))
        self._fit_spreads(self._errors(angles), people)
        self.unsteadiness_ = finite_median(unsteadiness)
        self.shape_ = finite_median(shapes)
        self.levelled_ = bool(levelled.mean() > 0.5)
        tempos = np.log(seconds)
        self.seconds_ = float(np.exp(finite_median(tempos)))
        self.tempo_spread_ = max(float(_spread(tempos - finite_median(tempos))), _LEAST_TEMPO_SPREAD)
        return self

    def _fit_spreads(self, errors: Array, people: int) -> None:
        resting = at_rest(errors)
        postures = self._offsets(resting)
        posture, movement = kinematics.LEAST_SPREADS + self.roughness_ * (
            kinematics.USUAL_SPREADS - kinematics.LEAST_SPREADS
        )
        # The mean of a few people's postures is itself uncertain.
        spread = np.maximum(_spread(resting), posture)
        self.posture_spread_ = spread * np.sqrt(1 + 1 / people)
        pull = 5 * self.posture_spread_**2
        self.carry_ = np.clip((np.nansum(errors * postures, axis=0) + pull) / ((postures**2).sum(axis=0) + pull), 0, 1)
        share = np.interp(self.roughness_, [0, 1], _RANGE_SHARES)
        # With a depth camera, people differ about twice as much as one person's repetitions do.
        spread = smooth(_spread(self._movement(errors, resting)), 1.5) * (1 + np.sqrt(self.roughness_) / people**2)
        self.movement_spread_ = np.maximum(spread, np.hypot(movement, share * self.travelled * self.clarity_))

    def offsets(self, posture: Array) -> Array:
        """(`STEPS`, `ANGLES`): what a difference in the resting posture is expected to leave at each step."""
        return self.carry_ * self._offsets(posture)

    def _offsets(self, posture: Array) -> Array:
        """(..., `STEPS`, `ANGLES`): the difference at each step if that in the resting posture were kept."""
        offsets = np.repeat(posture[..., None, :], len(self.mean_), axis=-2)
        for raised, *plane in _SHOULDERS:
            # A hanging arm's elevation has no direction, so only its part along the way the arm rises is kept.
            along = posture[..., plane] @ unit(or_zero(self.mean_[:, plane])).T
            offsets[..., raised] += (self.travelled[:, raised] / 20).clip(0, 1) * (along - offsets[..., raised])
        offsets[..., len(kinematics.MEASURED) :] = offsets[..., kinematics.LEFTS] - offsets[..., kinematics.RIGHTS]
        return offsets

    def _movement(self, errors: Array, posture: Array) -> Array:
        """What neither the resting posture nor being a step early or late explains."""
        errors = errors - self.offsets(posture)
        slopes, far_from_turn = self._slopes
        lag = np.vecdot(or_zero(errors), slopes) / (np.vecdot(np.isfinite(errors), slopes**2) + _LAG_RESISTANCE)
        return errors - (lag.clip(-1, 1) * far_from_turn)[..., None] * slopes

    @cached_property
    def _slopes(self) -> tuple[Array, Array]:
        """The degrees a step of the moving angles, and how much a lag counts at each step."""
        slopes = np.where(self.moving_, np.gradient(self.travelled, axis=0) * self.clarity_, 0)
        # Near the turning point, a short range would pass for being late.
        way = np.abs(self.travelled * self.clarity_).sum(axis=1)
        return slopes, np.clip((0.85 - way / way.max()) / 0.25, 0, 1)

    @property
    def range(self) -> Array:
        """(`ANGLES`,) degrees that each angle goes through."""
        return or_zero(np.fmax.reduce(self.mean_) - np.fmin.reduce(self.mean_))

    @cached_property
    def travelled(self) -> Array:
        """(`STEPS`, `ANGLES`) signed degrees from rest."""
        return or_zero(self.mean_ - at_rest(self.mean_))

    def _errors(self, angles: Array) -> Array:
        errors = angles - self.mean_
        return (errors - 360 * np.rint(errors / 360)) * self.clarity_

    def deviations(self, curves: Curves, working: Array | None = None) -> Deviations:
        """Legs that are not among the `working` segments are left out if they rest in another position altogether."""
        errors, noise, shape = self._errors(curves.angles), curves.uncertainty, curves.shape - self.shape_
        if working is not None and not working[THIGHS].any():
            moved = (abs(at_rest(errors)[..., None, _LEGS]) > _OTHER_POSITION).any(axis=-1, keepdims=True)
            errors = np.where(moved & _LOWER_ANGLES, np.nan, errors)
            shape = np.where((moved & _LOWER_SEGMENTS[:, None])[..., None, :, :], np.nan, shape)
        posture = at_rest(errors)
        movement = smooth_steps(or_zero(self._movement(errors, posture)), 1)
        unsteadiness = np.maximum(curves.unsteadiness - self.unsteadiness_, 0) * self.clarity_.min(axis=0)
        return Deviations(
            posture,
            movement,
            np.where(self.moving_, unsteadiness, 0),
            or_zero(shape),
            posture / np.sqrt(self.posture_spread_**2 + (0.7 * noise) ** 2 + self.tilt(curves) ** 2),
            smooth_steps(movement / np.sqrt(self.movement_spread_**2 + noise[..., None, :] ** 2), 1.3),
            np.fmax(np.log(self.seconds_ / curves.seconds) / self.tempo_spread_, 0),
            curves.height,
            np.isfinite(errors).sum(axis=-2) > 0,
        )

    def tilt(self, curves: Curves) -> Array:
        """(`ANGLES`,) degrees that a tilted camera could explain, where the legs did not show which way is up."""
        levelled = np.logical_and(self.levelled_, curves.levelled)[..., None]
        return np.where(~levelled & kinematics.FROM_VERTICAL, _CAMERA_TILT, 0)


def _clarity(mean: Array) -> Array:
    """Degrees that the arm itself is off for each degree of an angle. Overhead, its plane and twist mean little."""
    clarity = np.ones_like(mean)
    for side in SIDES:
        raised, bent = (
            np.radians(or_zero(mean[:, ANGLES.index(f"{side}_{name}")]))
            for name in ("shoulder_elevation", "elbow_flexion")
        )
        for name in ("flexion", "abduction"):
            clarity[:, ANGLES.index(f"{side}_shoulder_{name}")] = np.sinc(raised / np.pi)
        clarity[:, ANGLES.index(f"{side}_shoulder_rotation")] = np.sin(bent) * np.minimum(1.4 * np.cos(raised / 2), 1)
    return clarity


def _spread(errors: Array) -> Array:
    """A standard deviation in which a few wild references count as merely unusual ones."""
    size = np.abs(errors)
    return np.sqrt(finite_mean(np.minimum(size, 5 * finite_median(size) + 1) ** 2, empty=0))


def _trimmed_mean(values: Array) -> Array:
    centre = finite_median(values)
    reach = 4 * finite_median(np.abs(values - centre)) + 1
    return centre + finite_mean(np.clip(values - centre, -reach, reach))
