"""The simulated recordings on which face recognition is measured. The people are ICT-FaceKit's."""

from contextlib import suppress

import numpy as np

from face4d.recognition.gallery import FaceModality
from sensors import DepthSequence, InputError
from sensors.models import FaceModel
from sensors.simulation.faces import film_face, head_poses

EXPRESSIONS = (
    {"mouthSmile": 1.0, "cheekSquint": 0.5},
    {"jawOpen": 0.6, "browInnerUp": 1.0, "browOuterUp": 0.8, "eyeWide": 0.8},
    {"browDown": 1.0, "noseSneer": 0.7, "mouthFrown": 0.8},
    {"mouthPucker": 1.0, "eyeSquint": 0.7},
    {"jawOpen": 0.3, "mouthSmile": 0.6, "mouthUpperUp": 0.6},
)
COVERS = ("mouth", "eye", "cheek", "passing")


def enrolment(person: FaceModel, seed: int, **options: object) -> DepthSequence:
    """One second in which a head at rest turns from 30 degrees one way to 30 the other."""
    poses = head_poses(np.linspace([-30, 0, 0], [30, 0, 0], 30), np.array([0.0, 0.0, -1.0]))
    return film_face(person, seed=3 * seed, poses=poses, wall=None, **options).depth


def probe(person: FaceModel, seed: int, hidden: bool = False, **options: object) -> DepthSequence:
    """Two seconds of free movement, with an expression that swells from half to full strength and back."""
    strength = 0.5 + 0.5 * np.sin(np.linspace(0, np.pi, 60))[:, None]
    actions, cover = strength * person.weights(EXPRESSIONS[seed % 5]), COVERS[seed % 4] if hidden else None
    return film_face(person, 2.0, 3 * seed + 1 + hidden, actions=actions, cover=cover, wall=None, **options).depth


def templates_of(recordings):
    """A refused recording has an empty template, and counts as a miss."""
    templates = []
    for recording in recordings:
        templates.append({})
        with suppress(InputError):
            templates[-1] = FaceModality().template(recording)
    return templates
