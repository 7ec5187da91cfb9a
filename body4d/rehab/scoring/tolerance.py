"""How far one person's correct repetitions differ from another's, by the part that each angle plays in the exercise.

`python -m tools.fit_exercise_models` fits the coefficients, on people judged against other people.
"""

from typing import NamedTuple

import numpy as np

from body4d.rehab.kinematics import LEAST_SPREADS, USUAL_SPREADS
from sensors.core.arrays import Array

# The part that an angle plays. It makes the exercise, belongs to a limb that does, or is one of the rest.
MAIN, WORKING, LEAN, MIDLINE, ELSEWHERE = range(5)
# The kinds of error: in the resting posture, on the way, short of the turning point, beyond it, in a limb that the
# references hold up, in one that they keep straight, and shaking.
KINDS = POSTURE, PATH, SHORT, BEYOND, DROOP, BEND, SHAKING = range(7)
_LIMIT_IN_SPREADS = 3
_NORM = 3
# However small a movement is, to fall short by this share of it is a fault.
_MOST_SHORT = 0.35


class Coefficients(NamedTuple):
    """The limits between two people. The first ten are multiples of an angle's usual spread.

    Attributes:
        short_share, path_share: what is added for each degree that the angle moves.
        droop, bend, shaking: degrees.
        own: the limit in units of the references' own spread.
        people: the limits narrow with the number of reference people to this power.
        picture: the factor for 2D points, which have no error in depth.
        reach: errors on the side count less with the size of the movement to this power.
        softness: the share of its limit over which the main angle's shortfall starts to count.
    """

    main_posture: float
    working_posture: float
    lean_posture: float
    main_path: float
    working_path: float
    lean_path: float
    midline_path: float
    elsewhere_path: float
    short: float
    beyond: float
    short_share: float
    path_share: float
    droop: float
    bend: float
    shaking: float
    own: float
    people: float
    picture: float
    reach: float
    softness: float


FITTED = Coefficients(30, 53, 24, 9.9, 15, 5.1, 6.3, 22, 1.5, 33, 0.1, 0.15, 9, 18, 2.3, 3.4, 0.31, 0.11, 1.6, 0.31)
# The standard deviation of the logarithm of a severity, over the choice of one reference person.
REFERENCE_SPREAD = 0.39


def limits_of(
    model: Coefficients, roles: Array, ranges: Array, own: Array, people: int, realism: float, flat: bool
) -> Array:
    """(`KINDS`, `ANGLES`) degrees from which each error is a fault. What is not judged is infinite.

    Args:
        roles, ranges: (`ANGLES`,) each angle's part in the exercise, and the degrees that it moves.
        own: (`KINDS`, `ANGLES`) the root mean square errors of the references themselves.
        people: how many people the references are.
        realism: 1 for people and trackers as they are, and 0 for a flawless figure, whose limits stay narrow.
        flat: whether the angles are from 2D points.
    """
    posture, movement = USUAL_SPREADS
    between = np.empty(own.shape)
    between[POSTURE] = np.array([*model[:3], model.lean_posture, 0])[roles] * posture
    between[PATH] = np.array(model[3:8])[roles] * movement + model.path_share * ranges
    between[SHORT] = np.minimum(model.short * movement + model.short_share * ranges, _MOST_SHORT * ranges)
    between[BEYOND] = model.beyond * movement + ranges
    between[DROOP:] = [[model.droop], [model.bend], [model.shaking]]
    between *= realism * people**-model.people * (model.picture if flat else 1)
    least = _LIMIT_IN_SPREADS * LEAST_SPREADS[[0, 1, 1, 1, 0, 0, 1]]
    least[SHORT] = np.minimum(least[SHORT], _MOST_SHORT * ranges.max(initial=1, where=roles == MAIN))
    least[SHAKING] = 1
    limits = np.sqrt(least**2 + (model.own * own) ** 2 + between**2)
    limits[POSTURE, roles == ELSEWHERE] = np.inf
    limits[np.ix_([SHORT, BEYOND, SHAKING], roles != MAIN)] = np.inf
    return limits


def ratios_of(model: Coefficients, errors: Array, limits: Array, realism: float, height: Array | float) -> Array:
    """(..., `KINDS`, `ANGLES`) errors over their limits, for repetitions that went `height` times as far."""
    ratios, soft, height = errors / limits, model.softness * max(realism, 0.2), np.asarray(height)[..., None, None]
    # Between real people a wider range is a little better, also around the references' own.
    ratios[..., SHORT, :] = np.where(
        np.isfinite(limits[..., SHORT, :]), soft * np.logaddexp(0, ratios[..., SHORT, :] / soft), 0
    )
    ratios[..., :SHORT, :] /= np.maximum(height, 0.7) ** model.reach
    ratios[..., DROOP:, :] /= np.maximum(height, 1) ** model.reach
    return ratios


def combined(ratios: Array) -> Array:
    """One severity: about the largest ratio, and somewhat more where several are large."""
    return (ratios**_NORM).sum(axis=(-2, -1)) ** (1 / _NORM)
