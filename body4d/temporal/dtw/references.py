"""DTW against a fixed set of clips of one length."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from body4d.temporal.clips import as_count, squared_distances
from sensors._runtime.brief import is_brief
from sensors.core.arrays import Array


class DtwReferences:
    """(references, frames, channels) clips, with which others are compared again and again."""

    def __init__(self, clips: Array) -> None:
        self._clips = clips

    def squared_distances(self, clips: Sequence[Array] | Array, band: int | None = None, same: bool = False) -> Array:
        """(clips, references) summed squared costs. `same` says that the clips are the references."""
        if is_brief():
            return np.array([self._row_by_row(clip, band) for clip in clips])
        return self._packed.squared_distances(clips, band, same)

    @cached_property
    def _packed(self) -> Any:
        from body4d.temporal._kernels.dtw import PackedClips

        return PackedClips(self._clips)

    def _row_by_row(self, clip: Array, band: int | None) -> Array:
        """Steps along a row add that row's costs, so its totals are a running minimum between two running sums."""
        count, width, channels = self._clips.shape
        reach = width + len(clip) if band is None else as_count(band, "the band", 0)
        frames = self._clips.swapaxes(0, 1).reshape(-1, channels).astype(np.float64)
        totals = np.full((width + 1, count), np.inf)
        totals[0] = 0
        for row, costs in enumerate(squared_distances(clip.astype(np.float64), frames).reshape(-1, width, count)):
            first = max(0, row + min(0, width - len(clip)) - reach)
            last = min(width, row + max(0, width - len(clip)) + reach + 1)
            sums = costs[first:last].cumsum(axis=0)
            entries = np.minimum(totals[first:last], totals[first + 1 : last + 1]) + costs[first:last]
            totals[first], totals[first + 1 : last + 1] = np.inf, sums + np.minimum.accumulate(entries - sums)
        return totals[-1]
