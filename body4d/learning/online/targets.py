"""The windows of a training stream, and the scores that they should get."""

from dataclasses import dataclass

import numpy as np

from body4d.learning.online.lessons import SHORTEST, UNKNOWN
from sensors.arrays import Array

# Windows for each action: nearly right, its beginning alone, roughly right, and anywhere in the stream.
_MIX = np.array([0.18, 0.14, 0.11, 0.57])


@dataclass(frozen=True)
class Examples:
    """Windows, and for each its (2, classes) targets: being a whole action, and being one that is under way.

    Attributes:
        spans: the nearest action of each, as a row of (start, end, class, fold).
        exact: for windows that are exactly an action, its number in the stream; otherwise -1.
    """

    starts: Array
    ends: Array
    targets: Array
    spans: Array
    exact: Array


def draw_examples(
    spans: Array, length: int, scales: Array, held: Array, count: int, rng: np.random.Generator
) -> Examples:
    """About `count` windows from a stream of `length` samples, whose actions are `spans` in order of time."""
    taught = np.flatnonzero(spans[:, 2] != UNKNOWN)
    near, begun, rough, anywhere = (_MIX * count).astype(int)
    chosen = spans[np.concatenate([taught, *(np.resize(rng.permutation(taught), n) for n in (near, begun, rough))])]
    shares = np.concatenate(
        [
            np.tile([0, 1], (len(taught), 1)),
            rng.normal([0, 1], 0.1, (near, 2)),
            np.column_stack([rng.normal(0, 0.1, begun), rng.uniform(0.25, 0.9, begun)]),
            rng.normal([0, 1], 0.35, (rough, 2)),
        ]
    )
    loose = rng.uniform(0, length, (anywhere, 1)) - rng.choice(scales, (anywhere, 1)) * [1, 0]
    windows = np.rint(np.concatenate([chosen[:, :1] + shares * (chosen[:, 1:2] - chosen[:, :1]), loose])).astype(int)
    starts = np.clip(windows[:, 0], 0, length - SHORTEST)
    ends = np.clip(windows[:, 1], starts + SHORTEST, length)
    exact = np.concatenate([taught, np.full(len(starts) - len(taught), -1)])

    nearest = spans[np.maximum(np.searchsorted(spans[:, 0], (starts + ends) / 2) - 1, 0)]
    first, last, codes = nearest[:, :3].T
    shared = np.maximum(np.minimum(ends, last) - np.maximum(starts, first), 0)
    whole = _ramp(shared / (ends - starts + last - first - shared), 0.4, 0.9)
    progress = (ends - first) / (last - first)
    so_far = shared / np.maximum(ends - np.minimum(starts, first), 1)
    under_way = _ramp(so_far, 0.5, 0.85) * _ramp(progress, 0.15, 0.35) * _ramp(progress, 1, 0.8)

    targets = np.zeros((len(starts), 2, len(held)), dtype=np.float32)
    targets[np.arange(len(starts)), 0, codes] = np.where(held[codes], _ramp(shared / (ends - starts), 0.6, 1), whole)
    targets[np.arange(len(starts)), 1, codes] = np.where(held[codes], 0, under_way)
    known = (codes != UNKNOWN) | (shared == 0)
    return Examples(starts[known], ends[known], targets[known], nearest[known], exact[known])


def _ramp(values: Array, zero_at: float, one_at: float) -> Array:
    return np.clip((values - zero_at) / (one_at - zero_at), 0, 1)
