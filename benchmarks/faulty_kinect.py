"""A simulated walk as a Kinect would track it."""

from unittest.mock import patch

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from sensors import SkeletonSequence
from sensors.anatomy.joints import both_sides
from sensors.simulation import Person, simulate_gait
from sensors.simulation.walks import STYLES, Style

_LEG = both_sides("knee", "ankle", "foot")


def kinect_walk(seed, asymmetry):
    """Ten simulated strides, whose steps differ in length by `asymmetry` percent."""
    rng = np.random.default_rng(seed)
    style = Style(steps=(0.7 * (1 - asymmetry / 200), 0.7 * (1 + asymmetry / 200)))
    with patch.dict(STYLES, uneven=style):
        walk = simulate_gait("uneven", Person.random(rng), seed, seconds=12)
    return as_kinect(walk.sequence.between(0, min(12, 10.7 * 120 / walk.cadence)), rng, far_leg=seed % 2)


def as_kinect(sequence, rng, offset=0.012, far_leg=0):
    """With offsets of the joints of about `offset` metres, drifting noise, a noisier far leg, swaps and a tilt."""
    legs, points = sequence.layout.indices(_LEG), sequence.positions.copy()
    drift = gaussian_filter1d(rng.normal(0, 0.045, points.shape), 3, axis=0)
    drift[:, legs[3:] if far_leg else legs[:3]] *= 2
    points += drift + rng.normal(0, offset, points.shape[1:])
    for first in rng.integers(len(points) - 4, size=3):
        points[first : first + 3, legs] = points[first : first + 3, np.roll(legs, 3)]
    points = points @ Rotation.from_euler("x", rng.uniform(-10, 10), degrees=True).as_matrix()
    return SkeletonSequence(points, sequence.joints, times=sequence.times, units="m", up="y")
