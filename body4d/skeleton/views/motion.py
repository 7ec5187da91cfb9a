"""Views of where the joints are and how they move. Each takes a `Body` and gives an array with time first."""

import numpy as np

from body4d.skeleton.body import RATE, Body
from body4d.temporal.signals import derivative
from sensors.core.arrays import Array, lengths

_MIRROR = np.array([-1, 1, 1])
_JITTER_SPEED = 0.05
_JITTER_ENERGY = 1e-3


def positions(body: Body) -> Array:
    """Joints from the hips. The clip's mean facing is removed, so turning shows."""
    return body.offsets @ body.mean_facing


def bones(body: Body) -> Array:
    """Directions of the bones. Short ones are noisy, and count less."""
    return body.bones * (np.sqrt(body.bone_lengths) / np.maximum(lengths(body.bones), 1e-30))[..., None]


def swing(body: Body) -> Array:
    """How each bone's direction departs from its own mean, which drops the person's habits of posture."""
    directions = bones(body)
    return directions - directions.mean(axis=0)


def velocity(body: Body) -> Array:
    """Joint velocities with travel, turning and tempo in them."""
    return softened(body.velocity)


def excursion(body: Body) -> Array:
    """How each joint departs from its own mean, whatever the size of the movement."""
    return unit_energy(body.pose - body.pose.mean(axis=0))


def flow(body: Body) -> Array:
    """Velocities within the body, whatever the tempo."""
    return unit_energy(softened(derivative(body.pose, RATE)))


def heights(body: Body) -> Array:
    """Height above the floor and distance from the body's axis. Blind to facing and side, which trackers confuse."""
    height = body.positions[..., 1]
    lowest = np.sort(np.fmin.reduce(height, axis=1))
    return sideless(body, np.dstack([height - lowest[len(lowest) // 5], _level_lengths(body.offsets)]))


def speeds(body: Body) -> Array:
    """Vertical velocity, level speed and speed about the hips. Blind to facing and side."""
    level, own = _level_lengths(body.velocity), lengths(derivative(body.offsets, RATE))
    return sideless(body, np.dstack([velocity(body)[..., 1], np.sqrt(level), np.sqrt(own)]))


def symmetric_pose(body: Body) -> Array:
    """The pose in a form that is the same for its mirror image."""
    return _mirror_blind(body, body.pose)


def symmetric_velocity(body: Body) -> Array:
    """The velocities in a form that is the same for their mirror image."""
    return _mirror_blind(body, velocity(body))


def softened(vectors: Array) -> Array:
    """The square root of the speed, as in elastic shape analysis, so that one fast joint does not drown the rest."""
    return vectors / np.sqrt(lengths(vectors) + _JITTER_SPEED)[..., None]


def unit_energy(values: Array) -> Array:
    return values / np.sqrt(np.nansum(values**2) / len(values) + _JITTER_ENERGY)


def sideless(body: Body, values: Array) -> Array:
    left, right = (values.take(joints, axis=1) for joints in body.pairs)
    return np.concatenate([np.maximum(left, right), np.minimum(left, right)], axis=2)


def _level_lengths(vectors: Array) -> Array:
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 2] ** 2)


def _mirror_blind(body: Body, vectors: Array) -> Array:
    left, right = (vectors.take(joints, axis=1) for joints in body.pairs)
    right = right * _MIRROR
    return np.concatenate([left + right, np.abs(left - right)], axis=2)
