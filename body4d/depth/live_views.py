"""Views of depth that never look ahead, for the online detector."""

from functools import partial
from typing import Any

import numpy as np

from body4d.depth import frame_views
from body4d.depth.cloud import Cloud, measure
from body4d.depth.finder import DepthFinder
from body4d.depth.person import PersonSequence, follow
from body4d.learning.online.sampling import LONGEST_GAP
from body4d.learning.online.views import LiveViews, change
from body4d.temporal.signals import root_velocity
from sensors.core.arrays import Array, lengths
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError
from sensors.pairing import depth_of

# A snapshot holds the extremities, the occupancy and the place: its bearings, and the logarithm of its distance.
_ENDS, _CELLS, _PLACE = slice(78), slice(78, -3), slice(-3, None)
_WIDTHS = (78, 168, 3)
_JITTER, _PERSON_SPREAD = (np.repeat(each, _WIDTHS) for each in ([0.008, 0.006, 0.004], [0.025, 0.014, 0]))
_LEAP = 0.12
_softened = partial(root_velocity, jitter=0.08)
_FRAMES_AT_ONCE, _POOLED_WIDTH = 200, 160
_HELD = {"skeleton": "a skeleton alone", "face": "face landmarks", "surface": "meshes or clouds"}


def require_depth(sequence: Any) -> DepthSequence:
    if (depth := depth_of(sequence)) is None:
        held = _HELD.get(getattr(sequence, "kind", ""), f"a {type(sequence).__name__}")
        raise InputError(f"the model takes depth, and this is {held}; give depth, or train on recordings of this kind")
    return depth


class LiveDepthViews(LiveViews):
    """Each frame is sized and centred by itself. Only telling the person from the room draws on earlier frames.

    Args:
        least_build: as in `DepthViews`. Someone is followed from when they first show that much of themselves.
    """

    kind = "depth"

    def __init__(self, least_build: float) -> None:
        self._least_build, self._whole = least_build, False
        self._finder: DepthFinder | None = None
        self._stream: tuple[Any, ...] = ()
        self._time, self._places = -np.inf, np.empty((0, 3))

    def snapshots(self, sequence: Any) -> Array:
        depth = require_depth(sequence)
        stream = (depth.source, depth.size, depth.camera, depth.scale)
        if not (self._finder and stream == self._stream and 0 < depth.times[0] - self._time <= LONGEST_GAP):
            self._finder, self._stream, self._whole = DepthFinder(depth), stream, False
        self._time, parts = depth.times[-1], []
        block = max(round(self._finder.camera.width / _POOLED_WIDTH), 1)
        for start in range(0, len(depth), _FRAMES_AT_ONCE):
            part = depth[start : start + _FRAMES_AT_ONCE]
            person = part if isinstance(part, PersonSequence) else follow(part, self._finder, block)[0]
            parts.append(self._describe(person))
        # A skeleton's frames may be other than those of the depth that it carries.
        latest = np.maximum(np.searchsorted(depth.times, sequence.times + 1e-3) - 1, 0)
        snapshots, self._places = (np.concatenate(each)[latest] for each in zip(*parts, strict=True))
        return snapshots

    def jitter(self, samples: Array) -> Array:
        return _JITTER

    def features(self, samples: Array) -> dict[str, Array]:
        changes = change(samples)
        return {
            "extremities": samples[:, _ENDS],
            "reaching": _softened(changes[:, _ENDS].reshape(len(samples), -1, 3)).reshape(len(samples), -1),
            "occupancy": samples[:, _CELLS],
            "filling": _softened(changes[:, _CELLS.start :]),
        }

    def vary(self, samples: Array, rng: np.random.Generator) -> Array:
        return samples + rng.standard_normal(len(_PERSON_SPREAD)) * _PERSON_SPREAD

    def leaps(self, snapshots: Array, seconds: Array) -> Array:
        return lengths(np.diff(snapshots[:, _PLACE], axis=0)) > _LEAP + seconds

    def places(self, sequence: Any) -> Array:
        """Those of the frames that `snapshots` was last given."""
        depth = require_depth(sequence)
        if not (depth.metric and depth.camera):
            raise InputError("does not say where in the room people are; leave out the zone, or give the intrinsics")
        return depth.camera.to_scene(self._places)

    def _describe(self, person: PersonSequence) -> tuple[Array, Array]:
        pictures = [person.raw(frame) for frame in range(len(person))]
        measures = np.array([measure(picture, person) for picture in pictures])
        whole = self._whole | np.logical_or.accumulate(measures[:, 4] >= self._least_build)
        self._whole, seen = bool(whole[-1]), np.flatnonzero(whole & np.isfinite(measures[:, 0]))
        snapshots = np.full((len(person), sum(_WIDTHS)), np.nan)
        if len(seen):
            cloud = Cloud.of_frames(person, [pictures[frame] for frame in seen], person.times[seen], measures[seen])
            x, y, z = measures[seen, :3].T
            views = [view(cloud).reshape(len(seen), -1) for view in (frame_views.extremities, frame_views.occupancy)]
            snapshots[seen] = np.column_stack([*views, -x / z, -y / z, np.log(-z)])
        return snapshots, measures[:, :3]
