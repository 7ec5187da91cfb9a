"""Several cameras in one scene, and how well they explain their tracks of a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from sensors.core.arrays import Array, even_places, finite_mean, finite_median, lengths, radius, unit
from sensors.core.camera import Camera
from sensors.motion.multiview.synchronisation import RATE
from sensors.motion.multiview.triangulation import intersect_rays, reprojection_errors
from sensors.motion.multiview.views import pixels_at, sampled

_MOST_FRAMES = 60
# The weight of a joint that the tracker is half sure to have seen.
_VISIBLE = 0.25
_SHIFTS, _WARPED_SECONDS, _LARGEST_MISS = np.linspace(-0.2, 0.2, 13), 30, 0.05


@dataclass(frozen=True)
class Rig:
    """Cameras in one scene, and for each the seconds that its clock reads when the first one's reads zero."""

    cameras: tuple[Camera, ...]
    offsets: tuple[float, ...]

    def observed(self, tracks: Sequence[Any], times: Array) -> tuple[Array, Array]:
        """The (cameras, frames, joints, 2) pixels at times on the first clock, and their weights."""
        seen = [pixels_at(track, times + offset) for track, offset in zip(tracks, self.offsets, strict=True)]
        return np.stack([pixels for pixels, _ in seen]), np.stack([confidence for _, confidence in seen]) ** 2

    def points(self, tracks: Sequence[Any], times: Array) -> Array:
        """The (frames, joints, 3) triangulated joints."""
        return intersect_rays(self.cameras, *self.observed(tracks, times))

    def error(self, tracks: Sequence[Any], shuffled: bool = False) -> float:
        """The median reprojection error, as a share of the body's radius in the picture.

        With `shuffled`, the other cameras' frames are in random order, which shows what chance would give.
        """
        pixels, weights = self.observed(tracks, shared_times(tracks, self.offsets))
        if shuffled:
            order = np.random.default_rng(0).permutation(pixels.shape[1])
            pixels[1:], weights[1:] = pixels[1:, order], weights[1:, order]
        misses, visible = self._misses(pixels, weights)
        # A point behind a camera has no pixel, and is as wrong as can be.
        return float(np.median(np.nan_to_num(lengths(misses)[visible], nan=1))) if visible.any() else 1.0

    def gain_from_warping(self, tracks: Sequence[Any]) -> float:
        """The share of two views' disagreement that goes if each half second may have a time offset of its own.

        Two takes of one task run ahead of each other here and behind there. Two views of one take do not.
        """
        first, last = shared_times(tracks, self.offsets, 2)[[0, -1]]
        times, costs = np.arange(first, min(last, first + _WARPED_SECONDS), 1 / RATE), []
        for shift in _SHIFTS:
            shifted = Rig(self.cameras, (self.offsets[0], self.offsets[1] + shift))
            misses, visible = self._misses(*shifted.observed(tracks, times))
            misses = np.where(visible[..., None], misses, np.nan)[0]
            # What a joint misses by throughout is the tracker's bias.
            costs.append(finite_mean(np.minimum(lengths(misses - finite_median(misses)), _LARGEST_MISS), axis=1))
        unshifted = costs[len(_SHIFTS) // 2]
        if not (known := np.isfinite(unshifted)).any():
            return 0.0
        local = uniform_filter1d(np.where(np.isnan(costs), unshifted, costs)[:, known], RATE // 2, axis=1)
        return float(1 - local.min(axis=0).mean() / (local[len(_SHIFTS) // 2].mean() + 1e-9))

    def _misses(self, pixels: Array, weights: Array) -> tuple[Array, Array]:
        """The reprojection errors in radii of the body, and where a camera and another both saw the joint."""
        misses = reprojection_errors(self.cameras, pixels, intersect_rays(self.cameras, pixels, weights))
        sizes = np.stack([radius(view) for view in pixels])[..., None, None] + 1
        return misses / sizes, (weights > _VISIBLE) & ((weights > _VISIBLE).sum(axis=0) >= 2)

    def parallax(self, tracks: Sequence[Any]) -> float:
        """The widest angle between two cameras' lines of sight to the person, from 0 to 90 degrees."""
        pixels = self.observed(tracks, shared_times(tracks, self.offsets))[0]
        rays = [unit(one.unproject(seen, 1.0) - one.position) for one, seen in zip(self.cameras, pixels, strict=True)]
        cosines = [finite_median(np.abs((a * b).sum(axis=-1)).ravel()) for a in rays for b in rays]
        return float(np.degrees(np.arccos(min(1, np.nanmin(cosines)))))

    def of(self, *places: int) -> "Rig":
        """Some of the cameras, on the clock of the first that is named."""
        offsets = (self.offsets[place] - self.offsets[places[0]] for place in places)
        return Rig(tuple(self.cameras[place] for place in places), tuple(offsets))


def shared_times(tracks: Sequence[Any], offsets: Sequence[float], most: int = _MOST_FRAMES) -> Array:
    """Times on the first clock, evenly spread, at which the first camera and another see the person."""
    times = tracks[0].times
    seen = [np.isfinite(sampled(one.times, one.times, times + at)) for one, at in zip(tracks, offsets, strict=True)]
    times = times[np.any(seen[1:], axis=0)]
    return times[even_places(len(times), most)]
