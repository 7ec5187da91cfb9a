"""Reconstruction as frames come."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, lengths, unit
from sensors.core.rotations import turn_between
from sensors.core.stream import Frame, Stream, as_frames
from sensors.models.animation import rotation_vectors
from sensors.motion.body import AVERAGE_HEIGHT, LINK_OPPOSITES, SOLES, TO_BONES, TO_LINKS, standing_height
from sensors.motion.fit.attachments import anchors, attach, layout_order
from sensors.motion.fit.calibration import SOLE_HEIGHT, UP
from sensors.motion.fit.evidence import Evidence, evidence_of, hip_places, units_per_metre
from sensors.motion.fit.solver import with_fixed_lengths
from sensors.motion.fit.uncertainty import joint_sd
from sensors.motion.notes import ESTIMATED_SIZE, outlasting
from sensors.motion.prior.lifting import Lifted, predicted, reordered, swapped_order
from sensors.motion.prior.network import MIDDLE, OFFSETS
from sensors.motion.prior.observations import Observations, Observer, in_view
from sensors.motion.size import check_height

DELAY = float(OFFSETS[MIDDLE + 1])
# Seconds over which the bones and the vertical, the floor, and the distance from the camera are averaged.
_LASTING, _FLOOR_SECONDS, _DISTANCE_SECONDS = 20.0, 3.0, 0.4
_FORGOTTEN = 30.0


class LiveReconstruction(Stream[Frame]):
    """The causal form of `reconstruct`, for webcams. It gives each `Frame` back with its skeletons fitted.

    A frame is held until the next 1/15 s has been seen. The prior then gives its pose, on bones and a floor that are
    running averages. Faces, hands and skeletons that are reconstructed already pass through as they are.

    Args:
        height: in metres, for everyone in view. Without it, a source that has no true size gives an adult of 1.70 m.

    Returns:
        From `push`, the frames that are ready, in order; from `finish`, the rest.
    """

    def __init__(self, height: float | None = None) -> None:
        check_height(height)
        self._height = height
        self._waiting: deque[tuple[Frame, list[int]]] = deque()
        self._people: dict[int, _Person] = {}

    def push(self, frame: Any, /) -> list[Frame]:
        ready = []
        for one in as_frames(frame):
            raw = [number for number, track in one.tracks.items() if _is_raw(track)]
            self._waiting.append((one, raw))
            for number in raw:
                self._people[number] = self._people.get(number) or _Person(one.tracks[number], self._height)
                self._people[number].add(one.tracks[number])
            # Clocks are rounded, so a frame that is a little early will do.
            while self._waiting and self._waiting[0][0].time <= one.time - DELAY + 0.01:
                ready.append(self._fitted(*self._waiting.popleft()))
            self._people = {number: kept for number, kept in self._people.items() if kept.last > one.time - _FORGOTTEN}
        return ready

    def finish(self) -> list[Frame]:
        ready = [self._fitted(*waiting) for waiting in self._waiting]
        self._waiting, self._people = deque(), {}
        return ready

    def _fitted(self, frame: Frame, raw: list[int]) -> Frame:
        fitted = {number: self._people[number].fit(frame.tracks[number]) for number in raw}
        return replace(frame, tracks={**frame.tracks, **fitted})


def _is_raw(track: Any) -> bool:
    return track.kind == "skeleton" and not track.reconstructed and bool(in_view(track).all())


class _Person:
    """The last second of one track, and the running averages of what should not change."""

    def __init__(self, first: SkeletonSequence, height: float | None) -> None:
        self._observe, self._height, self._layout = Observer(first), height, first.layout
        self._pending: deque[Observations] = deque()
        self._recent: Observations | None = None
        self._averages: dict[str, tuple[Any, float]] = {}
        self._previous: tuple[float, Array, Array, Array] | None = None
        self.last = -np.inf

    def add(self, track: SkeletonSequence) -> None:
        self._pending.append(observed := self._observe(track))
        body, self.last = observed.of_body(self._layout), float(observed.times[0])
        if self._recent is not None:
            since = self._pending[0].times[0] + OFFSETS[0] - 0.2
            body = self._recent[np.searchsorted(self._recent.times, since) :].followed_by(body)
        self._recent = body

    def fit(self, track: SkeletonSequence) -> SkeletonSequence:
        assert self._recent is not None
        observed, frame = self._pending.popleft(), len(self._recent) - len(self._pending) - 1
        found = predicted(self._recent, np.array([frame]))
        order, pictured = swapped_order(found.swapped > 0), observed.turns is not None
        lifted = Lifted(reordered(self._recent[frame : frame + 1], order), found, order)
        time = float(observed.times[0])
        step = 1 / 30 if self._previous is None else max(time - self._previous[0], 1e-3)
        scale = 1.0 if pictured else self._average("scale", units_per_metre(lifted), step, _LASTING)
        evidence = evidence_of(lifted, 1.0, scale)
        links = self._average("links", lengths(TO_LINKS @ evidence.pose[0]), step, _LASTING)
        pose = with_fixed_lengths(evidence.pose, (links + links[LINK_OPPOSITES]) / 2)
        centred = track.centred and not pictured
        body = pose + self._hips(evidence, pose, time, step, pictured)

        up = unit(self._average("up", evidence.up[0], step, _LASTING))
        resting = evidence.contact[0] ** 4 + 1e-6
        lowest = np.average(body[0, SOLES] @ up, weights=resting) - SOLE_HEIGHT
        floor = self._average("floor", lowest, step * resting.max(), _FLOOR_SECONDS)
        turn, shift = turn_between(up, UP), -UP * floor
        if centred:
            shift = (pose - body)[0, 0] @ turn.T
        measured = self._observe.true_size
        own = self._average("height", standing_height(TO_BONES @ pose[0]), step, _LASTING)
        size = scale if measured and not self._height else (self._height or AVERAGE_HEIGHT) / own

        points = attach(self._layout, body, reordered(observed, layout_order(self._layout, order)), scale)
        sd = joint_sd(evidence, lifted.observed.confidence) @ anchors(self._layout).T
        fields = {"positions": (points @ turn.T + shift) * size, "uncertainty": sd * size, "viewpoints": None}
        if self._observe.filmed:
            seen_from = rotation_vectors(turn @ observed.rotations()[0])
            fields |= {"tracked": track.positions, "viewpoints": np.r_[seen_from, shift * size][None]}
        notes = (*outlasting(track.notes), *([] if self._height or measured else [ESTIMATED_SIZE]))
        return track.replace(**fields, metric=True, centred=centred, notes=notes)

    def _hips(self, evidence: Evidence, pose: Array, time: float, step: float, pictured: bool) -> Array:
        """Distance from a camera is noisy, so a complementary filter takes its quick changes from the resting feet."""
        hips, soles, velocity = hip_places(evidence, pose)[0], pose[0, SOLES], np.zeros(3)
        if pictured and self._previous is not None:
            _, before, soles_before, velocity = self._previous
            resting = evidence.contact[0] ** 4
            walked = (resting @ (soles_before - soles) + 0.1 * velocity * step) / (resting.sum() + 0.1)
            sight = evidence.axes[0, :, 2]
            hips = hips + sight * ((before + walked - hips) @ sight) * np.exp(-step / _DISTANCE_SECONDS)
            velocity = (hips - before) / step
        self._previous = time, hips, soles, velocity
        return hips

    def _average(self, name: str, value: Any, weight: float, memory: float) -> Any:
        """A mean of all values so far, which becomes an exponential one once their weights add up to `memory`."""
        mean, total = self._averages.get(name, (value, 0.0))
        total = max(min(total + weight, memory), weight)
        self._averages[name] = mean + (value - mean) * weight / total, total
        return self._averages[name][0]
