"""Foot strikes and toe-offs, from motion alone."""

from dataclasses import dataclass

import numpy as np

from body4d.gait.walk import RATE, Walk
from body4d.temporal.signals import derivative, runs
from sensors.joints import SIDES
from sensors.skeleton import SkeletonSequence


@dataclass(frozen=True)
class Event:
    """A foot meets the ground (`strike`) or leaves it (`off`), at seconds on the recording's own clock."""

    kind: str
    side: str
    time: float


def find_events(sequence: SkeletonSequence) -> list[Event]:
    """The strikes and toe-offs of both feet in order of time; none if nobody walks."""
    return events_of(Walk(sequence))


def events_of(walk: Walk) -> list[Event]:
    passing = np.sum(derivative(walk.gap, RATE) * walk.forward, axis=1) * walk.tracked / walk.leg
    events = []
    for side, gain in zip(SIDES, (passing, -passing), strict=True):
        for first, after in runs(gain > 0):
            if gain[first:after].sum() / RATE > 0.25:
                swing = first + np.flatnonzero(gain[first:after] > 0.25 * gain[first:after].max())
                for kind, frame in (("off", swing[0]), ("strike", swing[-1])):
                    if 0 < frame < len(gain) - 1:
                        events.append(Event(kind, side, float(walk.times[frame])))
    return sorted(events, key=lambda event: event.time)
