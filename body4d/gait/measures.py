"""The measures of one stride, their summary over many, and local dynamic stability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from body4d.gait.ground import Ground
from body4d.gait.strides import StrideInterval
from body4d.gait.walk import RATE, UP, Walk
from body4d.temporal.clips import interpolate
from body4d.temporal.phase.lyapunov import lyapunov_exponent
from body4d.temporal.signals import derivative, smooth
from sensors.anatomy.joints import SIDES
from sensors.core.arrays import Array, lengths, unit

ASYMMETRIES = {f"{name}_asymmetry": name for name in ("step_length", "step_time", "stance", "swing")}
VARIABILITIES = {f"{name}_cv": name for name in ("stride_length", "stride_time", "step_length", "step_time")}
LENGTHS = ("speed", "stride_length", "step_length", "step_width")
LEAST_FOR_VARIABILITY = 8
# The exponent grows with the length of the series, so every estimate is made from the same number of strides.
BLOCK_STRIDES = 25
_FRAMES_A_STRIDE = 100
_SMOOTHING_SECONDS = 0.02


class Measure(NamedTuple):
    """How to show a measure."""

    label: str
    unit: str
    decimals: int


class Noise(NamedTuple):
    """The standard deviations of a source's errors.

    Attributes:
        place, across: of a footprint along the line of walking and across it, in metres.
        time: of an event, in seconds.
        scale: of all lengths, as a share of them.
        lasting: the share of `place` and `time` that stays with one side at every stride.
    """

    place: float = 0.0
    across: float = 0.0
    time: float = 0.0
    scale: float = 0.0
    lasting: float = 0.0


PER_STRIDE = {
    "speed": Measure("Speed", "m/s", 2),
    "cadence": Measure("Cadence", "steps/min", 1),
    "stride_length": Measure("Stride length", "m", 3),
    "step_length": Measure("Step length", "m", 3),
    "step_width": Measure("Step width", "m", 3),
    "stride_time": Measure("Stride time", "s", 3),
    "step_time": Measure("Step time", "s", 3),
    "stance": Measure("Stance", "% of cycle", 1),
    "swing": Measure("Swing", "% of cycle", 1),
    "double_support": Measure("Double support", "% of cycle", 1),
    "contact_time": Measure("Contact time", "s", 3),
    "flight_time": Measure("Flight time", "s", 3),
}

MEASURES = {
    **PER_STRIDE,
    **{key: Measure(f"{PER_STRIDE[name].label} asymmetry", "%", 1) for key, name in ASYMMETRIES.items()},
    **{key: Measure(f"{PER_STRIDE[name].label} variability", "%", 1) for key, name in VARIABILITIES.items()},
    "divergence": Measure("Local divergence", "per stride", 2),
}


@dataclass(frozen=True)
class Stride:
    """From a foot's strike to its next, in seconds on the recording's clock. Its step is the one that ends it.

    Attributes:
        side: `left` or `right`.
        start: the time at which it begins, in seconds on the recording's clock.
        off: the time of its toe-off, in seconds.
        end: the time at which it ends, in seconds.
        left_out: why it does not count as steady walking, or None. A stride that is left out has no measures.
        measures: those of `PER_STRIDE` that could be had.
        curves: the degrees of each angle, such as `knee_flexion`, at each percent of the cycle.
        curve_errors: the standard deviation of each curve, in degrees.
        noise: how exactly the source shows its events and footprints.
    """

    side: str
    start: float
    off: float
    end: float
    left_out: str | None = None
    measures: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Array] = field(default_factory=dict, repr=False)
    curve_errors: Mapping[str, float] = field(default_factory=dict, repr=False)
    noise: Noise = field(default_factory=Noise, repr=False)


def measure(stride: StrideInterval, walk: Walk, ground: Ground) -> dict[str, float]:
    """The measures of a steady stride."""
    assert stride.other is not None
    frames = stride.end - stride.start
    stance = 100 * (stride.off - stride.start) / frames
    both = max(stride.other.off - stride.start, 0) + max(stride.off - stride.other.strike, 0)
    measures = {
        "cadence": 120 * RATE / frames,
        "stride_time": frames / RATE,
        "step_time": (stride.end - stride.other.strike) / RATE,
        "stance": stance,
        "swing": 100 - stance,
        "double_support": 100 * both / frames,
        "contact_time": (stride.off - stride.start) / RATE,
        "flight_time": max(stride.other.strike - stride.off, 0) / RATE,
    }
    start, end = (ground.footprint(stride.side, frame) for frame in (stride.start, stride.end))
    step = end - ground.footprint(1 - stride.side, stride.other.strike)
    # The line of walking is that of the stride, unless the stride goes nowhere.
    ahead = unit(end - start + 0.01 * walk.leg * walk.forward[round(stride.off)])
    length = float(lengths(end - start))
    measures |= {"speed": length * RATE / frames, "stride_length": length, "step_length": step @ ahead}
    leftward = np.array([ahead[2], 0, -ahead[0]]) * np.sign(ahead @ walk.facing[round(stride.off)])
    measures["step_width"] = step @ leftward * walk.handedness * (-1 if stride.side else 1)
    return {name: float(measures[name]) for name in PER_STRIDE}


def values_by_side(strides: Sequence[Stride], name: str) -> dict[str, Array]:
    """A measure's values for each side that has any."""
    values = {side: [s.measures[name] for s in strides if s.side == side and name in s.measures] for side in SIDES}
    return {side: np.array(found) for side, found in values.items() if found}


def variance_within(sides: Sequence[Array]) -> float:
    """The variance of the values about their own side's mean."""
    return sum(side.var() * len(side) for side in sides) / (sum(map(len, sides)) - len(sides))


def summarise(strides: Sequence[Stride]) -> dict[str, float]:
    """Means in which both sides count alike, asymmetries and variabilities, where the strides are enough for them.

    An asymmetry is left minus right, and a variability the deviation within a side, as percentages of the mean.
    """
    values = {name: found for name in PER_STRIDE if (found := list(values_by_side(strides, name).values()))}
    summary = {name: float(np.mean([side.mean() for side in sides])) for name, sides in values.items()}
    for key, name in ASYMMETRIES.items():
        if len(sides := values.get(name, [])) == 2 and summary[name] > 0:
            summary[key] = float(100 * (sides[0].mean() - sides[1].mean()) / summary[name])
    for key, name in VARIABILITIES.items():
        count = sum(map(len, sides := values.get(name, [])))
        if count >= LEAST_FOR_VARIABILITY and summary[name] > 0:
            summary[key] = float(100 * np.sqrt(variance_within(sides)) / summary[name])
    return summary


def local_divergence(walk: Walk, intervals: list[StrideInterval]) -> list[float]:
    """The short-term Lyapunov exponent of the hips' velocity, per stride, in each block of steady strides."""
    blocks = []
    for steady, run in groupby((each for each in intervals if each.side == 0), key=lambda each: not each.left_out):
        strides = list(run) if steady else []
        firsts, lasts = strides[::BLOCK_STRIDES], strides[BLOCK_STRIDES - 1 :: BLOCK_STRIDES]
        blocks += [(first.start, last.end) for first, last in zip(firsts, lasts, strict=False)]
    if not blocks:
        return []
    velocity = derivative(smooth(walk.hips, _SMOOTHING_SECONDS * RATE), RATE)
    own = np.column_stack([np.sum(velocity * axis, axis=1) for axis in (walk.forward, UP, np.cross(UP, walk.forward))])
    series = (interpolate(own, np.linspace(*block, BLOCK_STRIDES * _FRAMES_A_STRIDE)) for block in blocks)
    settings = {"rate": _FRAMES_A_STRIDE, "dimension": 5, "delay": 10, "separation": 50}
    return [float(lyapunov_exponent(block, span=(0, 50), **settings)) for block in series]
