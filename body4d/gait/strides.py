"""Strides, and which of them show steady walking."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from body4d.gait.events.steps import Step
from body4d.gait.walk import RATE, Walk
from sensors.core.arrays import Array, finite_median

_TURN_DEGREES = 20
_LEAST_STAND, _SIDE_BY_SIDE, _HALF_A_STEP, _HALF_A_SWING = 0.08, 0.3, 0.6, 0.33
# A leg swings as a pendulum: seconds of the quickest stride for a leg of one metre, and the leg assumed with no scale.
_QUICKEST_WALK, _QUICKEST_RUN, _SHORT_LEG = 0.65, 0.4, 0.6
# A share of a stride's duration.
_REGULAR = 0.15
_LEAST_REST = 0.5
_USUAL_DURATIONS = (0.6, 1.6)


@dataclass(frozen=True)
class StrideInterval:
    """The fractional frames of a stride: a foot's strike, the other foot's step, and its own next step."""

    side: int
    start: float
    other: Step | None
    off: float
    end: float
    left_out: str | None = None

    @property
    def whole(self) -> bool:
        """Whether this is one unbroken cycle, steady or not."""
        return self.left_out in (None, "turning", "starting", "stopping")


def find_stride_intervals(walk: Walk, steps: list[Step]) -> list[StrideInterval]:
    """Every stride between two strikes of a foot, in order, each with the reason to leave it out if there is one."""
    strides = sorted(_intervals(walk, steps), key=lambda stride: stride.start)
    durations = [stride.end - stride.start for stride in strides if not stride.left_out]
    usual = median(durations or [0])
    shortest, longest = np.multiply(_USUAL_DURATIONS, usual)
    # Legs that the tracker confuses also double the cadence, but not for stride after stride.
    regular = sum(abs(frames - usual) < _REGULAR * usual for frames in durations) >= max(3, 0.8 * len(strides))
    pendulum = RATE * np.sqrt(walk.leg if walk.sequence.metric else _SHORT_LEG)
    quickest = pendulum * (_QUICKEST_RUN if regular else _QUICKEST_WALK)

    def fault(frames: float) -> str | None:
        return "too quick" if frames < quickest else None if shortest <= frames <= longest else "irregular"

    return [replace(stride, left_out=stride.left_out or fault(stride.end - stride.start)) for stride in strides]


def _intervals(walk: Walk, steps: list[Step]) -> Iterator[StrideInterval]:
    starts, stops = _rests(walk, steps)
    latest: dict[int, int] = {}
    for last, step in enumerate(steps):
        first, latest[step.side] = latest.get(step.side), last
        if first is None or not steps[first].strike < step.off < step.strike:
            continue
        start, other = steps[first].strike, steps[last - 1] if last - first == 2 else None
        frames = slice(round(start), round(step.strike) + 1)
        faults = {
            "tracking lost": not walk.tracked[frames].all(),
            "pause": starts[first + 1 : last + 1].any(),
            "turning": (walk.forward[frames] @ walk.forward[frames.start]).min() < np.cos(np.radians(_TURN_DEGREES)),
            "irregular": other is None or not start < other.strike < step.strike or np.isnan(other.off),
            "legs confused": _legs_exchanged(walk, steps[first : last + 2]),
            "starting": starts[first],
            "stopping": stops[last],
        }
        yield StrideInterval(step.side, start, other, step.off, step.strike, next(filter(faults.get, faults), None))


def _legs_exchanged(walk: Walk, steps: list[Step]) -> bool:
    """Whether the tracker exchanged the legs as they crossed, which cuts a swing in two.

    One foot then seems to halt beside the other just as that one leaves. People who do step to stand on both first.
    """

    def apart(frame: float) -> float:
        return np.nan if np.isnan(frame) else abs(walk.gap[round(frame)] @ walk.forward[round(frame)])

    def side_by_side(before: Step, after: Step) -> bool:
        # Smoothing keeps fitted legs from meeting, and a jogger's feet land close together at every step.
        if walk.sequence.reconstructed or after.off < before.strike - _LEAST_STAND * RATE / 2:
            # The rest of a swing follows at once. Someone whose one step is short takes a whole swing after it.
            soon = after.strike - before.strike < _HALF_A_SWING * RATE
            return soon and apart(before.strike) < _HALF_A_STEP * apart(after.strike)
        return apart(before.strike) < _SIDE_BY_SIDE * walk.leg

    return any(b.off - a.strike < _LEAST_STAND * RATE and side_by_side(a, b) for a, b in pairwise(steps))


def _rests(walk: Walk, steps: list[Step]) -> tuple[Array, Array]:
    """Whether the person was seen standing before each step, and after it."""
    offs, strikes = np.array([step[1:] for step in steps]).reshape(-1, 2).T
    waits = offs[1:] - strikes[:-1]
    rest = np.fmax(_LEAST_REST * RATE, 2 * finite_median(waits) if len(waits) else 0)

    def in_view(start: float) -> bool:
        return bool(0 <= start < len(walk.times) - rest and walk.tracked[int(start) : int(start + rest)].all())

    seen_before, seen_after = (np.array(list(map(in_view, frames)), dtype=bool) for frames in (offs - rest, strikes))
    return seen_before & ~np.append(False, waits < rest), seen_after & ~np.append(waits < rest, False)
