"""Simulated everyday gestures, each done in many ways, and other movements that are none of them."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from sensors.anatomy.joints import SIDES
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array
from sensors.simulation.actions import ACTIONS, Keys, ease, on_sides
from sensors.simulation.body import Person, chosen, observe, planted, pose, rotation

_RATE = 30
# Seconds, and the degrees at even steps. `lift` and `travel` are metres up and ahead; `topple` turns the body.
Plan = tuple[float, Keys]


def _some_sides(rng: Generator) -> tuple[str, ...]:
    return (SIDES[:1], SIDES[1:], SIDES)[rng.choice(3, p=[0.4, 0.4, 0.2])]


def _from_rest(angles: dict[str, Array]) -> Keys:
    return {name: (0, values[0] / 2, *values, values[-1] / 2, 0) for name, values in angles.items()}


def _raised_hand(rng: Generator) -> Plan:
    height = rng.uniform(110, 170)
    arm = {str(rng.choice(["arm_out", "arm_forward"])): (height,), "elbow": (rng.uniform(0.5, 1) * (175 - height),)}
    return 1.2, on_sides(_some_sides(rng), **arm, arm_twist=(80 if "arm_out" in arm else 0,))


def _wave(rng: Generator) -> Plan:
    """With the elbow ahead of the body, or out at the side, or with the whole arm. A small wave is a quick one."""
    beats, style, size = int(rng.integers(2, 4)), rng.random(), rng.uniform(12, 40)
    swings, kept = np.array([1, -1] * beats) * size, np.ones(2 * beats)
    if style < 0.55:
        forward = rng.uniform(35, 110)
        arm = {
            "arm_forward": forward * kept,
            "arm_out": rng.uniform(0, 25) * kept + rng.uniform(0.1, 0.6) * swings,
            "arm_twist": rng.uniform(-15, 25) * kept + swings,
            "elbow": min(rng.uniform(125, 160) - forward, 120) * kept,
        }
    else:
        out, share = (rng.uniform(45, 100), rng.uniform(0, 0.5)) if style < 0.75 else (rng.uniform(90, 130), -1.3)
        arm = {
            "arm_out": out * kept - share * swings,
            "arm_forward": rng.uniform(0, 35) * kept,
            "arm_twist": rng.uniform(65, 90) * kept,
            "elbow": min(165 - out, 115) * kept + swings,
        }
    keys = _from_rest(arm)
    return (2 * beats + 3) * (0.08 + size * rng.uniform(0.004, 0.01)), on_sides(_some_sides(rng), **keys)


def _clap(rng: Generator) -> Plan:
    beats, forward = int(rng.integers(1, 5)), rng.uniform(10, 60)
    kept, elbow = np.ones(2 * beats + 1), rng.uniform(95, 115) - forward
    apart = np.resize([rng.uniform(0.5, 1), 0], len(kept))
    arm = {
        "arm_forward": forward * kept,
        "elbow": elbow * kept,
        "arm_twist": -35 + 40 * apart,
        "arm_out": -0.2 * forward + rng.uniform(5, 25) * apart,
    }
    keys = _from_rest(arm)
    return (2 * beats + 4) * rng.uniform(0.15, 0.25), on_sides(SIDES, **keys)


def _jump(rng: Generator) -> Plan:
    bent, arms = np.array([0, 0.6, 1, 0.1, 0.2, 0.2, 0.9, 0.4, 0]) * rng.uniform(0.5, 1.3), rng.uniform(0, 1.2) ** 2
    legs = on_sides(SIDES, leg_forward=tuple(55 * bent), knee=tuple(85 * bent), elbow=tuple(30 * bent))
    swing = on_sides(SIDES, arm_forward=tuple(arms * np.array([0, -10, -35, 50, 80, 45, 20, 10, 0])))
    lift = tuple(rng.uniform(0.12, 0.4) * np.array([0, 0, 0, 0.15, 1, 0.15, 0, 0, 0]))
    travel = tuple(max(rng.uniform(-0.8, 1.3), 0) * np.array([0, 0, 0, 0.15, 0.55, 0.9, 1, 1, 1]))
    return rng.uniform(1.3, 2.2), legs | swing | {"lean": tuple(30 * bent), "lift": lift, "travel": travel}


def _sit_down(rng: Generator) -> Plan:
    down, bow = np.array([0, 0.35, 0.85, 1, 1]), rng.uniform(15, 50)
    legs = on_sides(SIDES, leg_forward=tuple(rng.uniform(65, 90) * down), knee=tuple(rng.uniform(65, 100) * down))
    arms = on_sides(SIDES, arm_forward=tuple(rng.uniform(0, 25) * down), elbow=tuple(rng.uniform(15, 65) * down))
    return rng.uniform(1.3, 2.4), legs | arms | {"lean": (0, 0.7 * bow, bow, 0.4 * bow, rng.uniform(-12, 10))}


def _stand_up(rng: Generator) -> Plan:
    seconds, keys = _sit_down(rng)
    return 0.9 * seconds, {name: values[::-1] for name, values in keys.items()}


def _fall(rng: Generator) -> Plan:
    down, buckle = np.array([0, 0.1, 0.45, 1, 1]), np.array([0, 0.4, 1, 0.6, 0.4])
    keys: Keys = {"topple": tuple(rng.uniform(75, 90) * down)}
    for side in SIDES:
        bend = rng.uniform(10, 90)
        arm = {name: tuple(rng.uniform(0, 90) * buckle) for name in ("arm_forward", "arm_out", "elbow")}
        keys |= on_sides([side], leg_forward=tuple(0.7 * bend * buckle), knee=tuple(bend * buckle), **arm)
    return rng.uniform(1.1, 2), keys


def _other(rng: Generator) -> Plan:
    """Another of the simulated actions, a few steps, or a hand that wanders."""
    kind = rng.random()
    if kind < 0.25:
        return ACTIONS[rng.choice(["punch", "reach", "throw", "kick", "squat", "bow", "turn_left"])]
    if kind < 0.33:
        step = np.array([0, 1, -1, 1, -1, 0]) * rng.uniform(12, 25)
        left, right = (
            {"leg_forward": tuple(s), "knee": tuple(20 - s), "arm_forward": tuple(-s)} for s in (step, -step)
        )
        return 2.7, on_sides(["left"], **left) | on_sides(["right"], **right)
    ranges = {"arm_forward": (15, 120), "arm_out": (-10, 60), "elbow": (10, 125), "arm_twist": (-55, 45)}
    count = rng.integers(2, 4)
    arm = {name: (0, *rng.uniform(*degrees, count), 0) for name, degrees in ranges.items()}
    return (count + 1) * rng.uniform(0.35, 0.6), on_sides(_some_sides(rng), **arm)


EVERYDAY: dict[str, Callable[[Generator], Plan]] = {
    "raised_hand": _raised_hand,
    "wave": _wave,
    "clap": _clap,
    "jump": _jump,
    "sit_down": _sit_down,
    "stand_up": _stand_up,
    "fall": _fall,
    "none": _other,
}


def simulate_everyday(gesture: str, seed: int = 0) -> SkeletonSequence:
    """A gesture in `EVERYDAY`, by a person and in a manner that the seed chooses."""
    rng = np.random.default_rng([seed, *gesture.encode()])
    person, (seconds, keys) = Person.random(rng), chosen(EVERYDAY, gesture)(rng)
    progress = np.clip(np.arange(-0.2, seconds + 0.2, 1 / _RATE) / seconds, 0, 1)
    curves = {name: ease(np.array(values), progress) for name, values in keys.items()}
    positions = planted(pose(person, curves), "left_ankle")
    if "topple" in curves:
        positions = _toppled(positions, curves["topple"], rng.uniform(-180, 180))
    positions[..., 1] += np.reshape(curves.get("lift", 0), (-1, 1))
    positions[..., 2] += np.reshape(curves.get("travel", 0), (-1, 1))
    return observe(positions, _RATE, rng, rng.uniform(0.002, 0.008))


def _toppled(positions: Array, degrees: Array, bearing: float) -> Array:
    turn = rotation(1, np.array([bearing]))[0]
    fallen = positions @ (turn @ rotation(0, degrees) @ turn.T).mT
    fallen[..., 1] -= fallen[..., 1].min(axis=1, keepdims=True)
    return fallen
