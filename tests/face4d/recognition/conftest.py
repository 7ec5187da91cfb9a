import numpy as np
import pytest

from face4d.recognition.gallery import FaceModality
from sensors import Camera
from sensors.models import free_face
from sensors.simulation.depth_camera import DepthCamera
from sensors.simulation.faces import film_face, head_poses

# The middle of the usual camera's picture, which renders faster.
SENSOR = DepthCamera(Camera(180, 180, 500, 500, 90, 90))


@pytest.fixture(scope="session")
def film():
    """Depth of one of the free model's people, with a frame for each yaw."""

    def filmed(person, yaws, seed=0, actions=None, **options):
        someone, angles = free_face().random_person(person), np.outer(yaws, [1, 0, 0])
        poses, actions = head_poses(angles, np.array([0, 0, -1.0])), someone.weights(actions or {})
        return film_face(someone, seed=seed, poses=poses, actions=actions, wall=None, sensor=SENSOR, **options).depth

    return filmed


@pytest.fixture(scope="session")
def enrolled(film):
    return [FaceModality().template(film(person, [-8, 0, 8], seed=person)) for person in range(5)]
