import numpy as np
import pytest

from face4d import ExpressionRecognizer
from sensors import SequenceDataset, SurfaceSequence, load_dataset
from sensors.models import free_face
from sensors.simulation.expressions import perform, simulate_expressions

LABELS = ("happiness", "surprise", "disgust")


@pytest.fixture(scope="session")
def depth_clips():
    return simulate_expressions(3, labels=LABELS)


@pytest.fixture(scope="session")
def depth_model(depth_clips):
    return ExpressionRecognizer().fit(depth_clips)


@pytest.fixture(scope="session")
def act():
    """A newcomer's performance."""
    return lambda *labels, **options: perform(free_face().random_person(3), labels, 3, **options)


@pytest.fixture(scope="session")
def marks():
    """The free face's 21 landmarks through a performance, with no camera in between."""

    def make(person, *labels, seed=0, **options):
        face = free_face().random_person(person)
        scene, at = perform(face, labels, person, seed, **options).scene, list(face.landmarks.values())
        points = face.neutral[at] + np.tensordot(scene.actions, face.actions[:, at], 1)
        points = points @ scene.pose[:, :3, :3].mT + scene.pose[:, None, :3, 3]
        noise = np.random.default_rng(seed).normal(0, 0.0002, points.shape)
        return SurfaceSequence(landmarks=points + noise, times=scene.times)

    return make


@pytest.fixture(scope="session")
def mark_clips(marks):
    plan = [(person, label) for person in range(4) for label in LABELS]
    clips = [marks(person, label, seed=seed) for seed, (person, label) in enumerate(plan)]
    return SequenceDataset.from_sequences(clips, label=[label for _, label in plan], subject=[p for p, _ in plan])


@pytest.fixture(scope="session")
def buhmap(data):
    return load_dataset(data / "buhmap").filter(subject=["p00", "p02", "p03"]).loaded()


@pytest.fixture(scope="session")
def buhmap_model(buhmap):
    return ExpressionRecognizer().fit(buhmap.filter(subject=["p00", "p02"]))
