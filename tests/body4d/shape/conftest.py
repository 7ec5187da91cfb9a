import numpy as np
import pytest

from body4d.shape import fit_body
from sensors import Camera, DepthSequence
from sensors.simulation import DepthCamera, Figure, room, simulate_walk


@pytest.fixture(scope="package")
def walk():
    return simulate_walk(seed=1)[:75]


@pytest.fixture(scope="package")
def walker(walk):
    return fit_body(walk)


@pytest.fixture(scope="package")
def figure():
    return Figure.random(2001).dressed(0.002)


@pytest.fixture(scope="package")
def turn(figure):
    sensor = DepthCamera(Camera.nominal(320, 288, 65))
    filmed = sensor.record(figure.moving(figure.turn(30, (0, -1, -2.3)), 10, [room()]))
    return DepthSequence(np.array([filmed.raw(frame) for frame in range(30)]), sensor.camera, 10)
