"""Views of a person in relation to their partner."""

import numpy as np

from body4d.skeleton.body import RATE, Body
from body4d.skeleton.views.motion import softened
from body4d.skeleton.views.objects import first_part
from body4d.temporal.signals import derivative
from sensors.core.arrays import Array, lengths

_ENDS = (("head", "nose", "neck"), ("pelvis", "spine", "hip"), ("wrist", "hand", "elbow"), ("ankle", "foot", "knee"))


def reach(body: Body) -> Array:
    """Distances from the head, trunk, hands and feet to those of the partner, blind to side. Near counts most."""
    return np.sqrt(_distances(body))


def approach(body: Body) -> Array:
    """How fast those distances change."""
    return softened(derivative(_distances(body), RATE)[..., None])


def _distances(body: Body) -> Array:
    parts = _ends(body)
    partner = body.partner.positions if body.partner else body.positions * np.nan
    apart = lengths(body.positions[:, :, None] - partner[:, None])
    return np.hstack(
        [np.sort(apart[:, own][:, :, theirs].reshape(len(apart), -1)) for own in parts for theirs in parts]
    )


def _ends(body: Body) -> list[list[int]]:
    """For each end of the body, the first of its candidates that the layout has."""
    return [joints for candidates in _ENDS if (joints := first_part(body.layout, candidates))] or [[0]]
