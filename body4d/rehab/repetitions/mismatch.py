"""Telling an exercise from other movements, by a logistic model of the ways in which they differ."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from body4d.rehab.kinematics import MIRRORED_SEGMENTS, SEGMENTS, THIGHS, mirror_pose
from body4d.rehab.repetitions.candidates import Candidate
from body4d.rehab.repetitions.template import MovementTemplate, cosine, swing_size
from body4d.rehab.smoothing import RATE
from sensors.anatomy.joints import both_sides
from sensors.core.arrays import Array, lengths, or_zero, unit
from sensors.motion.angles.segments import angle_between

_UPPER_SEGMENTS = np.array([SEGMENTS.index(name) for name in both_sides("upper_arm", "thigh")])
_LONG_SECONDS = 8


class Mismatch(NamedTuple):
    """The weight of each way in which a movement can differ from an exercise.

    Attributes:
        direction: the working limbs swing another way.
        proportions: the movement is shared otherwise among their segments.
        bending: their knees or elbows bend otherwise.
        elsewhere: a slight movement comes with a larger one in another part of the body.
        legs: one leg moves in place of two, or two in place of one.
        other_arm: the free arm does the same again.
        turn: the working limbs turn back in another pose.
        detour: in a long movement, much goes on that is neither out nor back.
        support: the person sits where the references squat, lies where they stand, or the other way round.
        carried: the joints that make the exercise stay still, and the limb is only carried along by others.
    """

    direction: float
    proportions: float
    bending: float
    elsewhere: float
    legs: float
    other_arm: float
    turn: float
    detour: float
    support: float
    carried: float


# From `python -m tools.fit_exercise_models`.
SAME_EXERCISE_BIAS = 3.8
MISMATCH_WEIGHTS = Mismatch(4.2, 1.3, 1.0, 1.2, 6.0, 3.6, 2.5, 3.7, 5.0, 5.0)


def pose_mismatches(template: MovementTemplate, candidates: Sequence[Candidate]) -> dict[str, Array]:
    """(candidates,) for each `Mismatch` that the template alone can tell. Each is 0 for the exercise itself."""
    rest, swing, arc, height = (
        np.array([getattr(each, name) for each in candidates]) for name in ("rest", "swing", "arc", "height")
    )
    working, weights = template.working, template.working_weights
    one_sided = working & ~working[MIRRORED_SEGMENTS]
    own = _bending(rest, swing)
    bending = np.minimum(*(abs(own - _bending(template.rest_, each)) for each in (template.swing_, arc)))
    bending = bending[:, working[_UPPER_SEGMENTS]]
    elsewhere = np.log1p(swing_size(swing - arc) / (swing_size(arc) + 1e-9)) * np.clip(2 - 2 * height, 0, 1)
    legs = _evenness(swing) - _evenness(template.swing_) if working[THIGHS].all() else np.zeros(len(swing))
    return {
        "direction": 1 - cosine(swing, template.swing_, weights),
        "proportions": np.nansum(abs(_proportions(swing[:, working]) - _proportions(arc[:, working])), axis=1) ** 2,
        "bending": np.fmax.reduce(np.maximum(bending, bending**3), axis=1, initial=0),
        "elsewhere": elsewhere**2,
        "legs": legs**2,
        "other_arm": np.clip(_mirrored_share(swing, one_sided) - _mirrored_share(template.swing_, one_sided), 0, 1)
        ** 2,
        "turn": np.nansum(template.shares * working * lengths(rest + swing - template.rest_ - arc), axis=1) ** 2,
        "detour": np.array([_detour(each, weights) for each in candidates]),
    }


def _bending(rest: Array, swing: Array) -> Array:
    """The radians by which each elbow and knee bends on the way to the turning point."""
    start, turn = (
        angle_between(pose[..., _UPPER_SEGMENTS, :], pose[..., _UPPER_SEGMENTS + 1, :]) for pose in (rest, rest + swing)
    )
    return np.radians(turn - start)


def _proportions(swing: Array) -> Array:
    sizes = lengths(swing)
    return sizes / (np.nansum(sizes, axis=-1, keepdims=True) + 1e-9)


def _evenness(swing: Array) -> Array:
    """1 when both legs move as far, and 0 when only one moves."""
    legs = lengths(swing[..., THIGHS, :]) + lengths(swing[..., THIGHS + 1, :])
    return legs.min(axis=-1) / (legs.max(axis=-1) + 1e-9)


def _mirrored_share(swing: Array, segments: Array) -> Array:
    """The share of these segments' swing that those on the other side make too."""
    own, other = swing[..., segments, :], mirror_pose(swing)[..., segments, :]
    return np.maximum(np.nansum(own * other, axis=(-2, -1)) / (np.nansum(own**2, axis=(-2, -1)) + 1e-9), 0)


def _detour(candidate: Candidate, weights: Array) -> float:
    """The share of a long movement's variance that does not lie along its swing."""
    if len(candidate.progress) <= _LONG_SECONDS * RATE:
        return 0.0
    pose = candidate.motion.whole_pose[candidate.peak.frames] * weights
    flat = or_zero(pose - pose.mean(axis=0)).reshape(len(pose), -1)
    return float(1 - np.sum((flat @ unit(or_zero(candidate.swing * weights).ravel())) ** 2) / np.sum(flat**2))
