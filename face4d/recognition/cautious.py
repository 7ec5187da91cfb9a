"""A score for galleries that are too small to show how alike strangers can be."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from body4d.learning.identity import Comparison, Template
from face4d.recognition.pairwise import best_of_each, weighted_mean
from face4d.recognition.regions import LEAST_SHARED, RegionIcp, trust_of
from face4d.recognition.subspaces import Subspace
from sensors.arrays import Array

_AMPLE_OVERLAP = 1500


def cautious_threshold(people: int) -> float:
    return 0.06 * float(np.log(people))


class SameFace(Comparison):
    """Above 0 where two heads pass either of two tests, which mean the same with any camera.

    Their gaps are smaller than two people's ever are, which clean depth can show. Or the gaps are only the camera's
    noise, being no broader than their grain accounts for, and both heads depart from the usual one in the same way.
    """

    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        self.regions_ = RegionIcp().fit(templates, people)
        self.departures_ = Subspace(discriminant=True, fixed=True).fit(templates, people)
        return self

    def scores(self, probes: Sequence[Template]) -> Array:
        people = self.regions_.people_
        # Each further template of a person is another chance for a stranger.
        handicaps = np.array([cautious_threshold(count) / 2 for count in np.bincount(people)])
        return np.array([best_of_each(self._each(probe), people) for probe in probes]) - handicaps

    def _each(self, probe: Template) -> Array:
        cosines = self.departures_.each(probe)
        if not probe:
            return cosines
        *bands, trust = self.regions_.gaps(probe["radii"], trust_of(probe), np.arange(len(cosines)))
        grain, detail, form = (weighted_mean(band, trust, LEAST_SHARED) + 0.03 for band in bands)
        shown = np.log(np.clip(trust.sum(axis=(1, 2)) / _AMPLE_OVERLAP, 0.01, 1))
        small = np.log(0.44 / (detail + 0.4 * form)) + 0.4 * shown
        noise = 0.65 * np.log(grain) - 0.25 * np.log(detail) - 0.75 * np.log(form + 0.07) + 0.1 * shown
        return np.maximum(small, noise + 1.6 * cosines - 1.22)
