"""The table of depth views, and the fitted object that gives them to a recogniser."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from body4d.depth import descriptors, frame_views
from body4d.depth.cloud import Cloud, measure
from body4d.depth.live_views import LiveDepthViews, require_depth
from body4d.depth.person import PersonSequence, isolate
from body4d.learning.views import Views
from body4d.temporal.signals import active_span, derivative, smooth
from sensors.core.arrays import Array, lengths
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError
from sensors.pairing import carrying, depth_of

FRAME_VIEWS: dict[str, Callable[[Cloud], Array]] = {
    "silhouettes": frame_views.silhouettes,
    "occupancy": frame_views.occupancy,
    "normals": frame_views.normals,
    "motion": frame_views.motion,
    "extremities": frame_views.extremities,
}
CLIP_VIEWS: dict[str, Callable[[Cloud], Array]] = {
    "dmm": descriptors.depth_motion_maps,
    "hon4d": descriptors.hon4d,
    "stop": descriptors.occupancy_patterns,
}
VIEWS = FRAME_VIEWS | CLIP_VIEWS

_MOST_FRAMES, _FASTEST_RATE = 400, 40
_JITTER_ENERGY = 1e-3
# In seconds, and in body heights. A shorter clip has little idle time, and trimming would double its cost.
_SHORTEST_TRIMMED, _LEAST_MOVEMENT = 5.0, 0.03
_STANDING_BUILD, _SHARE_OF_LEAST_BUILD = 0.75, 0.82


class DepthViews(Views):
    """Views of the main person in depth, with the room taken away.

    `excursion:VIEW` is how a view departs from its mean over the clip, and `flow:VIEW` is how it changes. Both are
    free of the movement's size and of the person's build.

    Attributes:
        least_build_: the build, as `measure` gives it, that someone must reach to be as much in view as in training.
        least_first_build_: the same for the start of a clip.
    """

    moving: ClassVar[Mapping[str, float]] = {"extremities": 0.02}
    kind = "depth"

    def fit(self, sequences: Sequence[Any]) -> Self:
        builds = [np.full(2, _STANDING_BUILD)]
        for depth in filter(None, map(depth_of, sequences)):
            with suppress(InputError):
                person = _person(depth)
                some = [measure(person.raw(frame), person) for frame in range(0, len(person), len(person) // 8 + 1)]
                builds.append(np.array([np.fmax.reduce(some)[4], some[0][4]]))
        self.least_build_, self.least_first_build_ = (_SHARE_OF_LEAST_BUILD * np.fmin.reduce(builds)).tolist()
        return self

    def cloud(self, sequence: Any) -> Cloud:
        """The person in the frames that show them, without long idle ends, ready for any view."""
        person, pictures, times, measures = self._detections(sequence)
        cloud, seconds = Cloud.of_clip(person, pictures, times, measures), times[-1] - times[0]
        if seconds < _SHORTEST_TRIMMED:
            return cloud
        ends = frame_views.extremities(cloud).reshape(len(times), -1, 3)
        span = active_span(smooth(ends, 1), len(times) / seconds, _LEAST_MOVEMENT)
        return Cloud.of_clip(person, pictures[span], times[span], measures[span])

    def _detections(self, sequence: Any) -> tuple[PersonSequence, list[Array], Array, Array]:
        person = _person(require_depth(sequence))
        pictures = [person.raw(frame) for frame in range(len(person))]
        measures = np.array([measure(picture, person) for picture in pictures])
        seen = np.flatnonzero(np.isfinite(measures[:, 0]))
        if measures[seen, 4].max() < self.least_build_:
            raise InputError(
                "shows an upper body only, or someone far lower than in any training clip; "
                "keep the whole person in view, or train on recordings framed like this one"
            )
        return person, [pictures[frame] for frame in seen], person.times[seen], measures[seen]

    def compute(self, sequence: Any, names: Iterable[str]) -> dict[str, Array]:
        cloud, plain, views = self.cloud(sequence), {}, {}
        for name in names:
            form, _, view = name.rpartition(":")
            if view not in VIEWS or form not in _FORMS:
                raise InputError(f"unknown view {name!r}; for depth, choose from {', '.join(VIEWS)}")
            if view not in plain:
                values = VIEWS[view](cloud)
                plain[view] = values.reshape(len(values), -1)
            views[name] = _FORMS[form](plain[view])
        return views

    def signature(self, names: Iterable[str]) -> tuple[Any, ...]:
        return ()

    def notes(self, sequence: Any) -> Sequence[str]:
        person, pictures, _, _ = self._detections(sequence)
        empty = len(person) - len(pictures)
        return [f"nobody was found in {empty / len(person):.0%} of the depth frames"] if empty else []

    def live(self) -> LiveDepthViews:
        return LiveDepthViews(self.least_first_build_)


def is_depth_view(name: str) -> bool:
    return name.rpartition(":")[2] in VIEWS


def condensed(sequence: Any) -> Any:
    """The recording with its depth, if it has any, cut down to the person. A skeleton drops depth that shows nobody."""
    if isinstance(sequence, DepthSequence):
        return _person(sequence)
    if (depth := depth_of(sequence)) is None:
        return sequence
    with suppress(InputError):
        return carrying(sequence, _person(depth))
    return carrying(sequence, None)


# A prediction and its notes ask for the same recording in turn.
@lru_cache(maxsize=1)
def _person(depth: DepthSequence) -> PersonSequence:
    stride = max(-(-len(depth) // _MOST_FRAMES), int(np.ceil((depth.rate or 1) / _FASTEST_RATE)))
    return isolate(depth[::stride] if stride > 1 else depth)


def _excursion(values: Array) -> Array:
    values = values - values.mean(axis=0)
    return values / np.sqrt(np.sum(values**2) / len(values) + _JITTER_ENERGY)


def _flow(values: Array) -> Array:
    changes = derivative(values, 1.0)
    speeds = lengths(changes)[:, None]
    changes = changes / np.sqrt(speeds + 0.3 * speeds.mean() + 1e-9)
    return changes / np.sqrt(np.sum(changes**2) / len(changes) + _JITTER_ENERGY)


_FORMS: dict[str, Callable[[Array], Array]] = {"": np.asarray, "excursion": _excursion, "flow": _flow}
