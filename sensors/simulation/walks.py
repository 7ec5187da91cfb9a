"""Simulated walks whose events, speed and stride length are known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sensors.anatomy.joints import SIDES, both_sides
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, lengths
from sensors.core.dataset import SequenceDataset
from sensors.core.errors import InputError
from sensors.simulation.actions import population
from sensors.simulation.body import JOINTS, Person, chosen, observe, pose, rotation, smoothstep
from sensors.simulation.footsteps import Footprint, Roll, foot_paths, knee_between

_FINE_RATE = 120
_TURN_METRES = 2.0


@dataclass(frozen=True)
class Style:
    """A kind of walk. Steps are in leg lengths and rolls are for the left and the right foot; angles are degrees."""

    steps: tuple[float, float] = (0.76, 0.76)
    rolls: tuple[Roll, Roll] = (Roll(), Roll())
    tempo: float = 1.0
    double_support: float = 0.11
    reach: float = 0.995
    lean: float = 0
    sway: float = 1.5
    arm_swing: float = 15


_TOES, _FLAT = Roll(landing=-12, resting=-15), Roll(landing=0, leaving=-40)
STYLES = {
    "normal": Style(),
    "stiff_left_knee": Style(rolls=(Roll(leaving=-32, lift=-0.1, outward=0.2), Roll())),
    "stiff_right_knee": Style(rolls=(Roll(), Roll(leaving=-32, lift=-0.1, outward=-0.2))),
    "short_left_step": Style(steps=(0.58, 0.78)),
    "short_right_step": Style(steps=(0.78, 0.58)),
    "trunk_sway": Style(sway=6),
    "toe_walking": Style(steps=(0.62, 0.62), rolls=(_TOES, _TOES), tempo=1.1),
    "drop_foot": Style(steps=(0.62, 0.62), rolls=(Roll(landing=-15, lift=0.3), Roll()), tempo=0.9),
    "crouch": Style(steps=(0.55, 0.55), rolls=(_FLAT, _FLAT), double_support=0.14, reach=0.9, lean=12),
    "step_to": Style(steps=(0.5, -0.03), rolls=(Roll(8, 0, -25),) * 2, tempo=0.65, double_support=0.18),
    "shuffling": Style(
        (0.16, 0.16), (Roll(0, 0, -12, 0),) * 2, tempo=1.2, double_support=0.18, reach=0.97, lean=15, arm_swing=3
    ),
}
_RUNNING = Style(
    (1.2, 1.2), (Roll(8, 0, -55, 0.5),) * 2, tempo=1.5, double_support=-0.15, reach=0.97, lean=6, arm_swing=30
)
LIMPS = tuple(STYLES)[:6]


@dataclass(frozen=True)
class SimulatedWalk:
    """A recording with its truth: (kind, side, seconds) events, and the means over its steady strides."""

    sequence: SkeletonSequence
    events: list[tuple[str, str, float]]
    speed: float
    stride_length: float
    cadence: float
    step_width: float


def simulate_gait(
    style: str = "normal",
    person: Person | None = None,
    seed: int = 0,
    seconds: float | None = None,
    rate: float = 30,
    noise: float = 0.01,
    *,
    heading: float | None = None,
    turn: float = 0,
    treadmill: bool = False,
    stand: float = 0,
    heels: bool = False,
) -> SimulatedWalk:
    """Simulate a walk whose events, speed and stride length are known. It starts anywhere in the stride.

    Args:
        style: a name in `STYLES`, or `running`.
        person: who moves. By default, a person chosen by the seed.
        seed: seeds the random choices, so that a call can be repeated.
        seconds: the length. By default, from 6 to 20.
        rate: frames a second.
        noise: the standard deviation of the tracker's jitter, in metres.
        heading: degrees about the vertical at the start; by default, any.
        turn: degrees to the left, halfway through.
        treadmill: keep the person in place on a belt. Only for a straight walk with no `stand`.
        stand: seconds of standing before the first step and after the last.
        heels: add heels to Kinect's joints.

    Returns:
        The `sequence`, with its true events and measures.
    """
    if treadmill and (turn or stand):
        raise InputError("a treadmill walk has no turn and no standing; leave those out")
    manner, rng, person = (
        chosen(STYLES | {"running": _RUNNING}, style),
        np.random.default_rng(seed),
        person or Person.average(),
    )
    seconds = seconds or rng.uniform(6, 20)
    plan = _Plan(manner, person, rng, seconds, turn, stand)
    times = np.arange(0, seconds, 1 / rate)
    at = _move(plan, manner, person, times)
    joints = (*JOINTS, *both_sides("heel")) if heels else JOINTS
    positions = np.stack([at[joint] for joint in joints], axis=1)

    inside = np.flatnonzero((plan.strikes >= 0) & (plan.strikes <= times[-1]))
    steady = inside[1:-1] if stand else inside
    first, last = (steady[0], steady[-1]) if len(steady) > 2 else (2, 4)
    length, duration = (np.mean(v[first + 2 : last + 1] - v[first : last - 1]) for v in (plan.arcs, plan.strikes))
    if treadmill:
        positions[..., 2] -= length / duration * times[:, None]
    events = [
        (kind, SIDES[step % 2], float(time))
        for kind, moments in (("strike", plan.strikes), ("off", plan.offs))
        for step, time in enumerate(moments)
        if 0 <= time <= times[-1]
    ]
    sequence = observe(positions, rate, rng, noise, joints, heading)
    return SimulatedWalk(
        sequence, sorted(events, key=lambda e: e[2]), length / duration, length, 120 / duration, plan.width
    )


def simulate_walk(*arguments: Any, **options: Any) -> SkeletonSequence:
    """Simulate a walk.

    Args:
        arguments: the positional arguments of `simulate_gait`.
        options: its keyword arguments.

    Returns:
        The skeleton alone, without the truth.
    """
    return simulate_gait(*arguments, **options).sequence


def simulate_walks(
    people: int = 8, takes: int = 1, seed: int = 0, styles: tuple[str, ...] = LIMPS, **options: Any
) -> SequenceDataset:
    """Simulate walks of several styles by several people.

    Args:
        people: how many people.
        takes: how many times each person does each.
        seed: seeds the random choices, so that a call can be repeated.
        styles: names in `STYLES`.
        options: the keyword arguments of `simulate_gait`.

    Returns:
        A data set with `label` and `subject` columns.
    """
    return population("simulated walks", simulate_walk, styles, people, takes, seed, options)


class _Plan:
    """When and where each step lands. Even steps are the left foot's, and an arc is a distance along the path."""

    def __init__(
        self, style: Style, person: Person, rng: np.random.Generator, seconds: float, turn: float, stand: float
    ) -> None:
        leg = person.segments["thigh"] + person.segments["shank"]
        self.stride_time = 1.2 * np.sqrt(leg) / (style.tempo * np.sqrt(person.pace) * rng.normal(1, 0.015))
        self.width = 1.2 * person.segments["hip"]
        support = style.double_support * self.stride_time
        count = max(int(2 * (seconds - 2 * stand) / self.stride_time), 2) + (2 if stand else 10)
        self.strikes = np.cumsum(self.stride_time / 2 * rng.normal(1, 0.015, count))
        steps = np.resize(style.steps, count) * leg * np.sqrt(person.vigour) * rng.normal(1, 0.015, count)
        if stand:
            steps[[0, 1, -1]] = 0
        self.strikes += stand - support - self.strikes[1] if stand else -(2 + rng.random()) * self.stride_time
        self.offs = np.append(self.strikes[1:] + support, np.inf)
        self.arcs = np.cumsum(steps)
        # The hips are midway between the feet in the middle of each double support.
        self.passings = self.strikes[1:] + support / 2, (self.arcs[1:] + self.arcs[:-1]) / 2
        self.offs[-2] = np.inf
        if stand:
            self.strikes[:2] = -1.0
        self._along = np.linspace(-1, self.arcs[-1] + 1, 4000)
        share = np.clip((self._along - np.interp(seconds / 2, *self.passings)) / _TURN_METRES + 0.5, 0, 1)
        self._headings = turn * smoothstep(share)
        self._path = np.cumsum(rotation(1, self._headings)[..., 2], axis=0) * (self._along[1] - self._along[0])

    def place(self, arcs: Array, leftward: Array | float) -> tuple[Array, Array]:
        """Points beside the path, and the headings there."""
        headings = np.interp(arcs, self._along, self._headings)
        points = np.column_stack([np.interp(arcs, self._along, axis) for axis in self._path.T])
        return points + rotation(1, headings)[..., 0] * np.reshape(leftward, (-1, 1)), headings

    def footprints(self, side: int, size: float) -> list[Footprint]:
        heels, headings = self.place(self.arcs[side::2] - 0.6 * size, self.width * (0.5 - side))
        tips = heels + size * rotation(1, headings)[..., 2]
        return list(map(Footprint, tips, headings, self.strikes[side::2], self.offs[side::2]))


def _move(plan: _Plan, style: Style, person: Person, times: Array) -> dict[str, Array]:
    """The path of each joint. The legs are worked out on a fixed clock, so that the rate does not change the walk."""
    fine = np.arange(-0.5, times[-1] + 0.5, 1 / _FINE_RATE)
    size, thigh, shank = 2 * person.segments["foot"], person.segments["thigh"], person.segments["shank"]
    phase = np.pi * np.interp(fine, plan.passings[0], np.arange(1, len(plan.strikes)))
    walking = _blur(((fine > plan.passings[0][0]) & (fine < plan.passings[0][-1])).astype(float), 0.15)
    centre, headings = plan.place(
        _blur(np.interp(fine, *plan.passings), 0.1), 0.2 * plan.width * walking * np.sin(phase)
    )
    left = rotation(1, headings)[..., 0] * person.segments["hip"]
    at: dict[str, Array] = {}
    heights = []
    for side, name in enumerate(SIDES):
        foot = foot_paths(fine, plan.footprints(side, size), style.rolls[side], size, plan.stride_time)
        at |= {f"{name}_{part}": path for part, path in foot.items()} | {f"{name}_hip": centre + (1 - 2 * side) * left}
        apart = lengths((foot["ankle"] - at[f"{name}_hip"]) * [1, 0, 1])
        heights.append(foot["ankle"][:, 1] + np.sqrt((style.reach * (thigh + shank)) ** 2 - apart**2))
    lowest = np.lib.stride_tricks.sliding_window_view(np.pad(np.minimum(*heights), 6, "edge"), 13).min(axis=1)
    for name in SIDES:
        at[f"{name}_hip"][:, 1] = _blur(lowest, 0.04)
    at = {joint: np.column_stack([np.interp(times, fine, axis) for axis in path.T]) for joint, path in at.items()}
    phase, walking, headings = (np.interp(times, fine, values) for values in (phase, walking, headings))
    for name in SIDES:
        at[f"{name}_knee"] = knee_between(
            at[f"{name}_hip"], at[f"{name}_ankle"], rotation(1, headings)[..., 2], thigh, shank
        )

    swing = walking * style.arm_swing * person.vigour * np.cos(phase)
    angles = {"turn": headings, "lean": style.lean + 0 * times, "side_lean": walking * style.sway * np.sin(phase)}
    upper = pose(person, angles | {"twist": swing / 3, "left_arm_forward": -swing, "right_arm_forward": swing})
    hips = upper[:, [JOINTS.index(joint) for joint in both_sides("hip")]].mean(axis=1)
    upper += ((at["left_hip"] + at["right_hip"]) / 2 - hips)[:, None]
    return dict(zip(JOINTS, upper.swapaxes(0, 1), strict=True)) | at


def _blur(values: Array, seconds: float) -> Array:
    reach = int(3 * seconds * _FINE_RATE)
    weights = np.exp(-0.5 * np.linspace(-3, 3, 2 * reach + 1) ** 2)
    return np.convolve(np.pad(values, reach, "edge"), weights / weights.sum(), "valid")
