"""Comparing the colour of faces, alone or as evidence beside their shape."""

import numpy as np

from body4d.learning.identity import Template
from face4d.recognition.matchers.pairwise import Pairwise, best_of_each
from face4d.recognition.spherical_map import usual_head
from sensors.core.arrays import Array, lengths

_NO_COLOUR = np.full(128, np.nan)
# The distance that speaks neither for a person nor against them, and the change in it that counts as 1.
_NEUTRAL, _UNIT = 0.53, 0.1


class ColourDistance(Pairwise):
    """How far dlib's descriptors are nearer than the neutral distance; NaN where either recording has no colour."""

    def features(self, template: Template) -> Array:
        return template.get("colour", _NO_COLOUR)

    def likeness(self, probe: Template, places: Array) -> Array:
        return (_NEUTRAL - lengths(self.features_[places] - self.features(probe))) / _UNIT


class ColourEvidence(ColourDistance):
    """What a person's likest colour adds to the score of their shape: at most 1, and 0 where there is none."""

    def likeness(self, probe: Template, places: Array) -> Array:
        everyone = super().likeness(probe, np.arange(len(self.people_)))
        likeness = np.nan_to_num(best_of_each(everyone, self.people_)[self.people_[places]])
        # A profile is often unlike its owner, so it says little against anyone. A likeness is bounded, so that it
        # cannot make up for a clearly different shape.
        return np.where(likeness > 0, np.tanh(likeness), likeness * _both_sides_seen(probe))


def _both_sides_seen(template: Template) -> float:
    """From 0 for a profile to 1 for a view from in front."""
    sides = np.array([template["facing"], template["facing"][:, ::-1]])[:, usual_head().face]
    return float(sides.min(axis=0).sum() / max(sides.max(axis=0).sum(), 1e-9))
