"""Legs that follow planned footprints: each foot is planted from its strike to its toe-off."""

from dataclasses import dataclass

import numpy as np

from sensors.core.arrays import Array, lengths, unit
from sensors.simulation.body import rotation, smoothstep

# Points of a flat foot from the tip of its toes, in foot lengths: to the left, up and ahead.
FOOT = {"heel": (0, 0.12, -1.0), "ankle": (0, 0.26, -0.75), "foot": (0, 0.1, -0.25)}
_SOLE = np.array([[0, 0, -1.0], [0, 0, 0]])
_UP = np.array([0, 1.0, 0])


@dataclass(frozen=True)
class Roll:
    """How a foot moves: degrees toes up as it lands, rests and leaves; foot lengths of lift and outward swing."""

    landing: float = 20
    resting: float = 0
    leaving: float = -55
    lift: float = 0.02
    outward: float = 0


@dataclass(frozen=True)
class Footprint:
    """The tip of the toes on the floor, the foot's heading in degrees, and the seconds for which it stays."""

    place: Array
    heading: float
    strike: float
    off: float


def foot_paths(times: Array, prints: list[Footprint], roll: Roll, size: float, stride_time: float) -> dict[str, Array]:
    """(frames, 3) paths of the `FOOT` points of one foot. The footprints must span the times."""

    def planted(step: Footprint, at: Array) -> Array:
        """The ankle's position, the pitch and the heading while the foot rolls over its heel and then its toes."""
        settling = np.clip((at - step.strike) / (0.1 * stride_time), 0, 1)
        rising = np.clip(1 - (step.off - at) / (0.3 * stride_time), 0, 1)
        pitch = (
            roll.resting
            + (roll.landing - roll.resting) * (1 - settling) ** 2
            + (roll.leaving - roll.resting) * rising**3
        )
        pivot = _SOLE[(pitch < 0).astype(int)]
        ankle = pivot + np.einsum("fij,fj->fi", rotation(0, -pitch), FOOT["ankle"] - pivot)
        turned = size * ankle @ rotation(1, np.array([step.heading]))[0].T
        return np.column_stack([step.place + turned, pitch, np.full(len(at), step.heading)])

    state = np.zeros((len(times), 5))
    for step, following in zip(prints, [*prints[1:], None], strict=True):
        down = (times >= step.strike) & (times <= step.off)
        state[down] = planted(step, times[down])
        if following and (up := (times > step.off) & (times < following.strike)).any():
            seconds, stride = following.strike - step.off, np.append(following.place - step.place, [0, 0])
            before, start = planted(step, step.off - np.array([1e-4, 0]))
            end, after = planted(following, following.strike + np.array([0, 1e-4]))
            # The toes flick off the floor, and the foot is still falling and gliding a little when it lands.
            leaving = (start - before) * seconds / 1e-4 * [1, 1, 1, 0.4, 0] + 0.1 * stride
            landing = (after - end) * seconds / 1e-4 * [0, 0, 0, 0.5, 0] + 0.1 * stride - [0, 0.5 * size, 0, 0, 0]
            share = ((times[up] - step.off) / seconds)[:, None]
            state[up] = _hermite(share, start, leaving, end, landing)
            bulge = roll.lift * _UP + roll.outward * np.cross(_UP, unit(stride[:3]))
            state[up, :3] += size * bulge * np.sin(np.pi * share) ** 2
    turn = rotation(1, state[:, 4]) @ rotation(0, -state[:, 3])
    ankle = state[:, :3]
    lowest = (ankle[:, None] + size * (_SOLE - FOOT["ankle"]) @ turn.swapaxes(1, 2))[..., 1].min(axis=1)
    ankle = ankle - np.minimum(lowest, 0)[:, None] * _UP
    return {name: ankle + size * turn @ np.subtract(point, FOOT["ankle"]) for name, point in FOOT.items()}


def _hermite(share: Array, start: Array, leaving: Array, end: Array, landing: Array) -> Array:
    blend = smoothstep(share)
    return start + blend * (end - start) + share * (1 - share) * ((1 - share) * leaving - share * landing)


def knee_between(hip: Array, ankle: Array, ahead: Array, thigh: float, shank: float) -> Array:
    """Where the knee must be, bent towards `ahead`."""
    axis, reach = unit(ankle - hip), lengths(ankle - hip)[:, None]
    along = (thigh**2 - shank**2 + reach**2) / (2 * reach)
    bend = unit(ahead - axis * np.sum(ahead * axis, axis=1, keepdims=True))
    return hip + along * axis + np.sqrt(np.maximum(thigh**2 - along**2, 0)) * bend
