"""Detectors of the moments at which a foot leaves the ground or meets it."""

from bisect import bisect
from operator import itemgetter

import numpy as np

from body4d.gait.events.swings import Swing, find_swings
from body4d.gait.walk import GRAVITY, RATE, Walk
from body4d.temporal.signals import derivative, runs, smooth
from sensors.core.arrays import Array, finite_median

Cues = dict[str, float]
_MOVING = 0.3
# A runner's foot gains speed long after it has left the ground, so the threshold stops at this share of sqrt(g leg).
_MOST_TO_LEAVE = 0.5
# Legs a second by which the heel must outclimb the toes. A foot that is dragged or lifted flat gives no such cue.
_LEAST_PITCHING = 0.3
# From there, a foot takes this share of its swing to come to rest.
_BRAKING = 0.1
_REACH = round(0.6 * RATE)
_REACH_SMOOTHING, _CLEAN_SMOOTHING = 0.03, 0.011
_LEAST_SMOOTHING, _MOST_SMOOTHING = 0.01, 0.06
# Smoothing makes a foot seem to move for longer, at each end by this share of its width.
_SPREAD = 0.4
# The noise that smoothing may leave, in legs a second and a second squared.
_SPEED_NOISE, _ACCELERATION_NOISE = 0.12, 4.0
_LONGEST_SHARP_INTERVAL = 0.021


def detect_events(walk: Walk) -> list[tuple[int, Cues, Cues]]:
    """For each swing: the side, and the fractional frames of the cues to its toe-off and to its strike."""
    swings = find_swings(walk)
    if not swings:
        return []
    feet = _Feet(walk)
    views = [_SwingView(feet, swing) for swing in swings]
    usual = finite_median(np.array([view.size for view in views]))
    # A swing that runs out of view shows neither its top speed nor its length.
    return [(view.side, *view.cues(*(np.maximum(view.size, usual) if view.cut else view.size))) for view in views]


class _Feet:
    """The velocities of the parts of the feet, smoothed no more than the recording's noise and rate demand."""

    def __init__(self, walk: Walk) -> None:
        # The widths of a Gaussian that bring white noise down to these levels in the first and second derivative.
        for_speed = (walk.jitter / (4 * np.sqrt(np.pi) * _SPEED_NOISE**2)) ** (1 / 3)
        for_acceleration = (3 * walk.jitter / (8 * np.sqrt(np.pi) * _ACCELERATION_NOISE**2)) ** (1 / 5)
        self.width = float(np.clip(max(for_speed, 0.6 * walk.interval), _LEAST_SMOOTHING, _MOST_SMOOTHING)) * RATE
        self.sharp = walk.interval < _LONGEST_SHARP_INTERVAL and for_acceleration * RATE <= 1.5 * self.width
        self.noisy = walk.sequence.reconstructed and self.width > _CLEAN_SMOOTHING * RATE
        self.walk, self.in_view = walk, runs(walk.tracked).tolist()
        self.most_to_leave = _MOST_TO_LEAVE * np.sqrt(GRAVITY * walk.leg) if walk.sequence.metric else np.inf
        self.reach = smooth(walk.feet[:, :, 0] - walk.hips[:, None], _REACH_SMOOTHING * RATE)
        self.velocity = smooth(derivative(walk.feet, RATE), self.width)


class _SwingView:
    """One foot's speed over the ground in the tracked frames around a swing."""

    def __init__(self, feet: _Feet, swing: Swing) -> None:
        appears, leaves = feet.in_view[bisect(feet.in_view, swing.first, key=itemgetter(0)) - 1]
        before, after = min(swing.first - appears, _REACH), min(leaves - swing.after, _REACH)
        self.feet, self.side, self.start = feet, swing.side, swing.first - before
        self.core = slice(before, before + swing.after - swing.first)
        self.cut = min(before, after) <= 3 * feet.width
        velocity = feet.velocity[self.start : swing.after + after]
        forward = feet.walk.forward[(swing.first + swing.after) // 2]
        ahead = (velocity.reshape(-1, 3) @ forward).reshape(velocity.shape[:3])
        # The other foot shows how the ground moves: not at all, with a belt, or past pinned hips.
        ground = np.sort(ahead[self.core, 1 - swing.side, -1])[(swing.after - swing.first) // 3]
        self.ahead, self.rising = ahead[:, swing.side] - ground, velocity[:, swing.side, :, 1]
        self.reach = feet.reach[self.start : swing.after + after, swing.side] @ forward
        self.size = self.ahead[self.core].sum(axis=1).max() / ahead.shape[2], swing.after - swing.first

    def cues(self, top: float, frames: float) -> tuple[Cues, Cues]:
        """The cues to the toe-off and the strike, given the swing's top speed and its length."""
        excess = self.ahead.min(axis=1) - _MOVING * top
        moving = [run for run in runs(excess > 0).tolist() if run[0] < self.core.stop and run[1] > self.core.start]
        if not moving:
            return {}, {}
        first, after = moving[0][0], moving[-1][1]
        leaving = np.maximum(excess, self.ahead.min(axis=1) - self.feet.most_to_leave)
        first = int(np.flatnonzero(np.append(0, leaving[:first]) <= 0)[-1])
        off = self._leaving(leaving, first) if first > 0 else {}
        strike = self._landing(excess, after, _BRAKING * frames) if after < len(excess) else {}
        off, strike = ({name: self.start + frame for name, frame in each.items()} for each in (off, strike))
        return off, strike

    def _leaving(self, excess: Array, first: int) -> Cues:
        moves = _zero(excess, first - 1) + _SPREAD * self.feet.width
        if "foot" not in self.feet.walk.parts:
            return {"rolling": moves}
        cues = {"speeding": moves}
        if self.feet.sharp:
            cues["thrust"] = _peak(np.gradient(self.ahead[:, -1]), first, -0.1, 0.08)
            pitching = self.rising[:, 0] - self.rising[:, -1]
            fastest = _peak(pitching, first, -0.1, 0.08)
            if pitching[round(fastest)] > _LEAST_PITCHING * self.feet.walk.leg:
                cues |= {"pitching": fastest, "flick": _peak(-np.gradient(pitching), first, -0.07, 0.1)}
        return cues

    def _landing(self, excess: Array, after: int, braking: float) -> Cues:
        cues = {"slowing": _zero(excess, after - 1) + braking - _SPREAD * self.feet.width}
        if self.feet.sharp and after + braking + 2 * self.feet.width < len(excess):
            window = after + round(braking), -0.06, 0.06
            cues["descent"] = _peak(-self.rising[:, 0] - self.rising[:, -1], *window)
            cues["impact"] = min(_peak(part, *window) for part in np.gradient(self.rising, axis=0).T)
            cues["arrest"] = _peak(np.gradient(self.rising.max(axis=1)), *window)
        if self.feet.noisy and after + braking + 2 * self.feet.width < len(excess):
            # Seen from the hips, the foot is free of a tracker's error in where the whole body is (Zeni et al., 2008).
            cues["reach"] = _peak(self.reach, after + round(braking), -0.2, 0.12)
        return cues


def _zero(values: Array, before: int) -> float:
    return float(before + values[before] / (values[before] - values[before + 1]))


def _peak(values: Array, near: int, earliest: float, latest: float) -> float:
    """The fractional frame of the highest value between two times, in seconds from a frame."""
    first, last = max(near + round(earliest * RATE), 0), min(near + round(latest * RATE), len(values) - 1)
    top = first + int(values[first : last + 1].argmax())
    if top in (first, last):
        return top
    before, at, after = values[top - 1 : top + 2]
    return float(top + 0.5 * (before - after) / (before - 2 * at + after))
