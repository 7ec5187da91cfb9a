"""The (frames, ...) arrays that describe one clip of a face."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from body4d.temporal.signals import derivative, smooth
from face4d.expression.clip import RATE, FaceClip
from face4d.expression.geometry.base import size, softened
from sensors.core.arrays import Array
from sensors.core.errors import InputError

VIEWS = ("deformation", "symmetric", "activity", "shape", "actions", "action_change", "head", "head_energy")
_ACTION_NOISE = 0.01
_MAGNIFIED_SMOOTHING_FRAMES = 2.5
_MOVED_NOISES, _MOVED_DEGREES = 3.0, 4.0


class ClipViews:
    """A method for each of `VIEWS`. The geometry adds its own.

    Args:
        typical: the neutral shape of people in general.
        action_names: the actions to give, with NaN for those that the clip lacks.
    """

    def __init__(self, clip: FaceClip, typical: Array, action_names: Sequence[str], magnify: bool) -> None:
        self.clip, self._geometry = clip, clip.geometry
        self._typical, self._action_names, self._magnify = typical, action_names, magnify

    def named(self, name: str) -> Array:
        if name in self._geometry.views:
            return self._magnified(self.clip.steady(self._geometry.views[name](self.clip.shapes, self.clip.neutral)))
        if name not in VIEWS:
            raise InputError(f"unknown view {name!r}; choose from {', '.join([*VIEWS, *self._geometry.views])}")
        return getattr(self, name)()

    def deformation(self) -> Array:
        return self._magnified(self.change)

    def symmetric(self) -> Array:
        return self._magnified(self._geometry.symmetric(self.change))

    def activity(self) -> Array:
        return np.log(self._geometry.activity(self.change) + self._geometry.noise)

    def shape(self) -> Array:
        """The face as it is, whoever's it is."""
        return self._geometry.symmetric(self._from(self._typical))

    def actions(self) -> Array:
        return np.sqrt(np.maximum(self._strengths(self.clip.actions), 0) + 0.1)

    def action_change(self) -> Array:
        """With left and right averaged."""
        change = self._strengths(self.clip.actions - self.clip.neutral_actions)
        stems = [name.removesuffix("Left").removesuffix("Right") for name in self._action_names] or [""]
        paired = [change[:, np.equal(stems, stem)].mean(axis=1) for stem in dict.fromkeys(stems)]
        return self._magnified(np.transpose(paired), _ACTION_NOISE)

    def head(self) -> Array:
        """How far the head has turned and moved, to whichever side, and its velocity."""
        angles, places = np.hsplit(np.where([1, 0, 1, 1, 0, 0], np.abs(self._head), self._head), 2)
        turning, moving = np.hsplit(derivative(self._head, RATE), 2)
        velocity = [softened(turning, 10) / 2, softened(moving, 2)]
        return np.hstack([softened(angles, 2), 2 * softened(places, 0.5), *velocity])

    def head_energy(self) -> Array:
        return np.sqrt(smooth(np.abs(derivative(self._head, RATE)), 4) * [1, 1, 1, 3, 3, 3] + 3)

    def stirring(self, head: bool) -> Array:
        """Two frames that lie 10 apart if the face, or else the `head`, clearly moved, and together if it did not."""
        moved = np.fmax.reduce(self._geometry.intensity(self.change)) / (_MOVED_NOISES * self._geometry.noise)
        turned = np.ptp(self._head[:, :3], axis=0).max() / _MOVED_DEGREES if head else 0
        return np.array([[0], [np.interp(np.fmax(moved, turned), (0.6, 1.6), (0, 10))]])

    @cached_property
    def change(self) -> Array:
        """The millimetres from the neutral face, at the coarse points."""
        return self._from(self.clip.neutral)

    @cached_property
    def _head(self) -> Array:
        return self.clip.steady(self.clip.head)

    def _from(self, shape: Array) -> Array:
        return self.clip.steady(self._geometry.coarse(self._geometry.deformation(self.clip.shapes, shape)))

    def _strengths(self, actions: Array) -> Array:
        names = self.clip.motion.action_names
        places = [names.index(name) if name in names else -1 for name in self._action_names] or [-1]
        return self.clip.steady(np.pad(actions, [(0, 0), (0, 1)], constant_values=np.nan)[:, places])

    def _magnified(self, change: Array, noise: float | None = None) -> Array:
        """Slow movement, scaled to a peak of one size, with its small parts raised beside its large ones."""
        if not self._magnify:
            return change
        slow = smooth(change, _MAGNIFIED_SMOOTHING_FRAMES)
        scaled = slow / (np.fmax.reduce(size(slow)) + (noise or self._geometry.noise))
        return softened(scaled[..., None], 0.5)[..., 0]
