"""Simulated gestures."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sensors.anatomy.joints import SIDES
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.core.dataset import SequenceDataset
from sensors.simulation.body import Person, chosen, observe, planted, pose, smoothstep

Keys = dict[str, tuple[float, ...]]
_HOLD = (0, 1, 1, 1, 1, 1, 0)


def _held(degrees: float) -> tuple[float, ...]:
    return tuple(degrees * share for share in _HOLD)


def on_sides(sides: Sequence[str], **keys: tuple[float, ...]) -> Keys:
    return {f"{side}_{angle}": values for side in sides for angle, values in keys.items()}


def _wave(side: str) -> Keys:
    return on_sides([side], arm_out=_held(80), arm_twist=_held(85), elbow=(0, 60, 115, 55, 115, 60, 0))


# Seconds at an average pace, and the degrees that each angle passes through at even steps.
ACTIONS: dict[str, tuple[float, Keys]] = {
    "wave_right": (2.4, _wave("right")),
    "wave_left": (2.4, _wave("left")),
    "clap": (2.0, on_sides(SIDES, arm_forward=_held(35), elbow=_held(65), arm_twist=(0, 5, -45, 0, -45, 5, 0))),
    "punch": (
        1.1,
        {**on_sides(["right"], arm_forward=(0, 15, 85, 15, 0), elbow=(0, 115, 5, 115, 0)), "twist": (0, -8, 18, 0, 0)},
    ),
    "reach": (
        1.4,
        {**on_sides(["right"], arm_forward=(0, 20, 80, 20, 0), elbow=(0, 100, 10, 100, 0)), "twist": (0, -3, 12, 0, 0)},
    ),
    "throw": (
        1.6,
        {
            **on_sides(["right"], arm_forward=(0, 110, 150, 70, 0), elbow=(0, 100, 95, 5, 0)),
            "twist": (0, -15, -20, 20, 0),
        },
    ),
    "kick": (1.4, on_sides(["right"], leg_forward=(0, 25, 70, 25, 0), knee=(0, 80, 5, 60, 0))),
    "squat": (
        2.6,
        {
            **on_sides(SIDES, leg_forward=(0, 85, 0), knee=(0, 105, 0), ankle=(0, 20, 0), arm_forward=(0, 70, 0)),
            "lean": (0, 30, 0),
        },
    ),
    "bow": (2.2, {"lean": (0, 55, 0), **on_sides(SIDES, arm_forward=(0, 25, 0))}),
    "turn_left": (1.8, {"turn": (0, 45, 90), "left_knee": (0, 25, 0, 0), "right_knee": (0, 0, 25, 0)}),
}


def simulate_action(
    action: str, person: Person | None = None, seed: int = 0, rate: float = 30, noise: float = 0.01
) -> SkeletonSequence:
    """Simulate one gesture, with a rest before and after it.

    Args:
        action: a name in `ACTIONS`.
        person: who moves. By default, a person chosen by the seed.
        seed: seeds the random choices, so that a call can be repeated.
        rate: frames a second.
        noise: the standard deviation of the tracker's jitter, in metres.

    Returns:
        A skeleton with a Kinect's joints.
    """
    rng, person = np.random.default_rng(seed), person or Person.average()
    seconds, keys = chosen(ACTIONS, action)
    seconds *= rng.uniform(0.9, 1.1) / person.pace
    before, after = rng.uniform(0.1, 0.5, 2)
    progress = np.clip(np.arange(-before, seconds + after, 1 / rate) / seconds, 0, 1) ** rng.uniform(0.8, 1.25)
    angles = {
        name: ease(np.array(values) * person.vigour * rng.normal(1, 0.12, len(values)), progress)
        for name, values in keys.items()
    }
    return observe(planted(pose(person, angles), "left_ankle"), rate, rng, noise)


def ease(keys: Array, progress: Array) -> Array:
    place = progress * (len(keys) - 1)
    within = place % 1
    return np.interp(np.floor(place) + smoothstep(within), np.arange(len(keys)), keys)


def simulate_actions(people: int = 8, takes: int = 3, seed: int = 0, **sensor: Any) -> SequenceDataset:
    """Simulate every gesture in `ACTIONS`, by people who differ in build, pace and style.

    Args:
        people: how many people.
        takes: how many times each person does each.
        seed: seeds the random choices, so that a call can be repeated.
        sensor: `rate` and `noise`, as for `simulate_action`.

    Returns:
        A data set with `label` and `subject` columns.
    """
    return population("simulated actions", simulate_action, list(ACTIONS), people, takes, seed, sensor)


def population(
    name: str,
    simulate: Callable[..., SkeletonSequence],
    labels: Sequence[str],
    people: int,
    takes: int,
    seed: int,
    sensor: dict[str, Any],
) -> SequenceDataset:
    """Every label, simulated `takes` times for each of `people` who are drawn at random."""
    rng = np.random.default_rng(seed)
    cast = {f"sim{number + 1:02}": Person.random(rng) for number in range(people)}
    plan = [(label, subject, take + 1) for subject in cast for label in labels for take in range(takes)]
    return SequenceDataset.from_sequences(
        [simulate(label, cast[subject], seed=int(rng.integers(2**31)), **sensor) for label, subject, _ in plan],
        name,
        path=[f"{label}/{subject}_take{take}.csv" for label, subject, take in plan],
        label=[label for label, _, _ in plan],
        subject=[subject for _, subject, _ in plan],
    )
