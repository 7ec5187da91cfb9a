from functools import cache

import numpy as np
import pytest

from body4d.learning.identity import (
    Discriminant,
    Fusion,
    MahalanobisScore,
    Modality,
    Population,
    fit_calibration,
    random_searches,
)
from sensors import InputError


class Points(Modality):
    """A modality that knows nothing of bodies: a recording is (windows, features) already."""

    name, version = "points", 1

    def template(self, recording):
        if recording is None:
            raise InputError("holds nobody")
        return {"place": np.asarray(recording, dtype=np.float32)}

    def cues(self, method):
        return {"place": Discriminant({"place": 1.0})}

    def comparison(self, method):
        return Fusion([(1.0, Discriminant({"place": 1.0})), (0.1, self.open_set())])

    def open_set(self):
        return MahalanobisScore({"place": 1.0})


class CalibratedPoints(Points):
    def calibration(self, method):
        return fitted()


def recording(who, number=0, apart=2.0):
    """A recording of person number `who`, different for each `number`."""
    centre, rng = np.random.default_rng(who).normal(0, apart, 24), np.random.default_rng([who, number, 1])
    return centre + rng.normal(0, 0.3, 24) + rng.normal(0, 1, (6, 24))


@cache
def fitted():
    """From people whom no test enrols, who differ much and little."""
    people, searches = np.repeat(np.arange(70), 4), []
    for apart in (2.0, 0.8):
        templates = [Points().template(recording(5000 + who, n, apart)) for n, who in enumerate(people)]
        population = Population(templates, people, np.ones(len(people), bool))
        searches.append(list(random_searches(Points(), population, {1: 24, 5: 20, 15: 8, 40: 8})))
    return fit_calibration(searches)


@pytest.fixture
def points():
    return CalibratedPoints()


@pytest.fixture
def uncalibrated_points():
    return Points()


@pytest.fixture
def take():
    return recording
