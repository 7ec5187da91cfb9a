"""Putting views side by side on one scale."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sensors.core.arrays import Array, finite_mean


class JoinedViews(Sequence[Array]):
    """Views side by side, centred and scaled, with the training mean for what was not seen. Made on demand."""

    def __init__(self, clips: Sequence[dict[str, Array]], view: str, levels: dict[str, tuple[Array, float]]) -> None:
        self.clips = clips
        self._names = view.split("+")
        self._means = np.concatenate([levels[name][0] for name in self._names])
        self._gains = np.concatenate([np.full(len(levels[name][0]), 1 / levels[name][1]) for name in self._names])

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, place: Any) -> Any:
        return self._joined(self.clips[place])

    def __iter__(self) -> Iterator[Array]:
        return map(self._joined, self.clips)

    def _joined(self, clip: dict[str, Array]) -> Array:
        joined = np.concatenate([clip[name] for name in self._names], axis=1, dtype=np.float64)
        joined -= self._means
        joined *= self._gains
        joined[np.isnan(joined)] = 0
        return joined


def level(clips: list[Array]) -> tuple[Array, float]:
    """The mean of each channel, and the root of the summed variances. Long clips count no more than short ones."""
    frames = np.concatenate([clip[_spread_frames(len(clip))] for clip in clips], dtype=np.float64)
    mean = finite_mean(frames, empty=0)
    return mean, max(float(np.sqrt(finite_mean((frames - mean) ** 2, empty=0).sum())), 1e-6)


@lru_cache(maxsize=1024)
def _spread_frames(count: int) -> Array:
    return np.linspace(0, count - 1, 16).astype(int)
