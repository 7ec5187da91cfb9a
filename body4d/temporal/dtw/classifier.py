"""Classifying clips by dynamic time warping."""

from functools import cached_property

import numpy as np

from body4d.temporal.clips import as_count, resize
from body4d.temporal.dtw.references import DtwReferences
from body4d.temporal.representation import PrototypeClassifier
from sensors.core.arrays import Array

_LARGEST_HALF = float(np.finfo(np.float16).max)


class DtwClassifier(PrototypeClassifier):
    """Classifies by dynamic time warping distances to prototypes.

    Args:
        frames: how many frames each clip is resampled to.
        components: how many principal axes the frames are projected on.
        band: how many frames the path may stray from the diagonal, beyond the difference in lengths. By default, any.
        max_prototypes: the most training clips that a clip is compared with.

    References:
        Sakoe and Chiba (1978), IEEE Transactions on Acoustics, Speech, and Signal Processing.
    """

    _stored_as = np.float16

    def __init__(self, frames: int = 32, components: int = 32, band: int | None = None, max_prototypes: int = 1024):
        self.frames = frames
        self.components = components
        self.band = band
        self.max_prototypes = max_prototypes

    def _describe(self, clips: list[Array]) -> Array:
        frames = as_count(self.frames, "frames")
        return np.stack([resize(clip, frames) for clip in clips]).clip(-_LARGEST_HALF, _LARGEST_HALF)

    @cached_property
    def _references(self) -> DtwReferences:
        return DtwReferences(self.prototypes_)

    def _compare(self, descriptions: Array | None) -> Array:
        queries = self.prototypes_ if descriptions is None else descriptions
        return np.sqrt(self._references.squared_distances(queries, self.band, same=descriptions is None))
