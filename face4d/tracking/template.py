"""A template that becomes one person's face as frames come in."""

import numpy as np

from body4d.surface.registration.range_image import Matches, RangeImage
from body4d.surface.registration.rigid import inverse, motion, moved
from face4d.detection.confidence import FitStatistics, fit_statistics
from face4d.geometry.face import face_mask
from face4d.morphable.gauss_newton import likeliest_step, normal_equations
from sensors.core.arrays import Array

_COARSE_SCALES, _FINE_SCALE, _FINE_SPREAD = (0.014, 0.007), 0.004, 0.003
# A point's mean follows about this many of its latest measurements.
_MEMORY = 60.0
# While the confidence stays this high, the finder is asked only in every so many frames.
_PLAIN, _ASK_EVERY = 0.99, 4
# Someone else misses the template by at least these metres, and by this many times what is usual.
_LEAST_SWAP, _SWAP_RATIO = 0.00045, 2.6


class Template:
    """The mask's points for one person: the fitted model, and beyond it the mean of what was measured at each."""

    def __init__(self, weights: Array) -> None:
        self._mask = face_mask()
        self.weights, self._usual_misfit = weights, np.inf
        self._set(self._mask.shaped(weights))
        self._statistics: FitStatistics | None = None
        self._looks = 0
        self._measured, self._counts = self.points.copy(), np.zeros(len(self.points))

    def _set(self, points: Array) -> None:
        mask = self._mask
        self.points, self.normals = points, mask.normals(points)
        self._height_map, upper = mask.local_heights(points, self.normals), mask.rigid > 0
        levels = (mask.face & mask.thinned(3), upper)
        self._coarse, self._fine = ((points[at], self.normals[at], mask.stillness[at]) for at in levels)

    def register(self, image: RangeImage, pose: Array) -> Array:
        """The pose, by the whole face at coarse scales and then by the upper face."""
        pose = image.register(*self._coarse, pose, _COARSE_SCALES, 6)[0]
        return image.register(*self._fine, pose, (_FINE_SCALE,), 6)[0]

    def match(self, image: RangeImage, pose: Array) -> Matches:
        return image.match(self.points, self.normals, pose, 0.005, _FINE_SPREAD)

    def confidence(self, image: RangeImage, pose: Array, found: Matches) -> float:
        self._looks += 1
        recent = self._statistics if self._looks % _ASK_EVERY else None
        self._statistics = fit_statistics(self._mask, image, pose, self._height_map, found, recent)
        if recent and self._statistics.confidence < _PLAIN:
            self._statistics = fit_statistics(self._mask, image, pose, self._height_map, found)
        return self._statistics.confidence

    def is_same_person(self, found: Matches, returning: bool = False) -> bool:
        """Whether the matches miss by little more than they lately have. It tells of a swap, and identifies nobody.

        Someone `returning` after an absence may well be another, so they do not get the benefit of a small miss.
        """
        return not self._misfit(found) > max(0 if returning else _LEAST_SWAP, _SWAP_RATIO * self._usual_misfit)

    def _misfit(self, found: Matches) -> float:
        """The median metres between the upper face and the matches, where it is known, with noise smoothed away."""
        weights = self._mask.rigid * found.weights**2 * found.facing * np.minimum(self._counts, 1)
        offsets = self._mask.smoothed(found.offsets, weights, 4)[0]
        return float(np.median(np.abs(known))) if len(known := offsets[weights > 0.08]) > 30 else np.nan

    def observe(self, found: Matches) -> None:
        if np.isfinite(misfit := self._misfit(found)):
            usual = self._usual_misfit
            self._usual_misfit = misfit if np.isinf(usual) else usual + 0.25 * (misfit - usual)
        weights = found.weights**2 * found.facing
        self._counts = np.minimum(self._counts + weights, _MEMORY)
        seen = self.points + found.offsets[:, None] * self.normals
        self._measured += (weights / (self._counts + 1e-9))[:, None] * (seen - self._measured)

    def refit(self) -> Array:
        """Fit the model to all that was measured. Returns the motion from the new face frame to the old one.

        A face first seen in profile gets a skewed frame, which this mends as the other side comes into view.
        """
        mask, known = self._mask, self._counts / (self._counts + 1)
        model = mask.shaped(self.weights)
        normals = mask.normals(model)
        offsets = np.einsum("nc,nc->n", self._measured - model, normals)
        trust = mask.trust * known / (1 + (offsets / 0.005) ** 2) ** 2
        step = likeliest_step(*normal_equations(model, normals, mask.variations, offsets, trust), self.weights)
        change, self.weights = motion(step), self.weights + step[6:]
        self._measured, model = moved(self._measured, inverse(change)), mask.shaped(self.weights)
        rest = np.einsum("nc,nc->n", self._measured - model, normals).clip(-0.008, 0.008)
        rest, support = mask.smoothed(rest, self._counts, 1.8)
        self._set(model + (rest * support / (support + 1))[:, None] * normals)
        return change
