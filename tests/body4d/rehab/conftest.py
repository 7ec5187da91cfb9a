import numpy as np
import pytest

from body4d import ExerciseScorer
from sensors.simulation import Person
from sensors.simulation.exercises import EXERCISES, simulate_exercise


@pytest.fixture(scope="session")
def references():
    """(recording, exercise) of four people, each doing every simulated exercise well."""
    rng = np.random.default_rng(3)
    people = [Person.random(rng) for _ in range(4)]
    return [
        (simulate_exercise(name, 3, person=person, side=("right", "left")[seed % 2], seed=seed), name)
        for name in EXERCISES
        for seed, person in enumerate(people)
    ]


@pytest.fixture(scope="session")
def scorer(references):
    return ExerciseScorer().fit(*zip(*references, strict=True))
