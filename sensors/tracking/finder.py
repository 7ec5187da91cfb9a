"""From pictures to tracked people."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import starmap
from typing import Any, Self

import numpy as np

from sensors._runtime.threads import prefetched
from sensors.anatomy.layouts import as_layout
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, finite_median, lengths
from sensors.core.camera import Camera
from sensors.core.errors import InputError
from sensors.core.stream import Frame, Frames
from sensors.tracking.background import BackgroundTracker
from sensors.tracking.faces import face_sequence
from sensors.tracking.landmarker import Detection, Landmarker
from sensors.tracking.tracker import Tracker, distinct

DEFAULT_PEOPLE, MAX_PEOPLE = 4, 20
# Others are sought this often, and in every picture for so long after one was seen.
_SEARCH_SECONDS, _COMPANY_SECONDS = 0.25, 3.0

MODELS = {"skeleton": "pose", "hands": "hand", "face": "face"}
_BODY, _HANDS = as_layout("mediapipe"), as_layout("mediapipe-hands")
_HIPS = _BODY.indices(["left_hip", "right_hip"])
# The outer corners of the eyes in MediaPipe's face mesh, and an adult's usual distance between them.
_EYE_CORNERS, _EYE_CORNER_METRES = [33, 263], 0.09
CENTRED_NOTE = "estimated from one camera: centred on the hips, so travel is unknown, and not true to the person's size"
_PLACED_NOTE = "estimated from one camera: size and distance assume an average adult and lens"
_PATCHES = [
    [_BODY.indices([f"{side}_{start}", f"{side}_{end}"]) for side in ("left", "right")]
    for start, end in (
        ("shoulder", "hip"),
        ("shoulder", "elbow"),
        ("elbow", "wrist"),
        ("hip", "knee"),
        ("knee", "ankle"),
    )
]


class PeopleFinder:
    """Finds and follows bodies, hands or faces in the successive frames of one view.

        with PeopleFinder() as finder:
            frame = finder.find(Frame(time, colour=rgb))

    Args:
        kind: `skeleton`, `face`, or `hands` for the two hands of one person.
        people: how many to look for. One is a little quicker, but may settle on a bystander.
        bundle: a MediaPipe `.task` file in place of the official one.
    """

    def __init__(self, kind: str = "skeleton", people: int | None = None, bundle: str | None = None) -> None:
        if kind not in MODELS:
            raise InputError(f"pictures give no {kind}; choose from {', '.join(MODELS)}")
        if people is not None and not 1 <= people <= MAX_PEOPLE:
            raise InputError(f"cannot look for {people} people; give 1 to {MAX_PEOPLE}")
        self.kind = kind
        self._most = 2 if kind == "hands" else people or DEFAULT_PEOPLE
        # With room for another body, MediaPipe runs its detector on every picture, which doubles its time. So one
        # landmarker follows one body, and a second looks for others now and then.
        self._landmarker = Landmarker(MODELS[kind], 1 if kind == "skeleton" else self._most, bundle)
        self._searcher = Landmarker("pose", self._most, bundle) if kind == "skeleton" and self._most > 1 else None
        self._searched = self._company = -np.inf
        layout = _HANDS if kind == "hands" else _BODY
        self._template = SkeletonSequence(
            np.ones((1, len(layout.joints), 3)), layout, 1, units="m", up="y", handed="right"
        )
        self._tracker, self._background = Tracker(), BackgroundTracker()
        self._steadiers: dict[int, _Steadier] = {}
        self._lifters: dict[int, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._landmarker.close()
        if self._searcher:
            self._searcher.close()

    def find(self, frame: Frame) -> Frame:
        """The frame with its `tracks` and `pixels`. Where it has depth, they are measured in true metres."""
        return self._tracked(*self._detected(frame))

    def find_all(self, frames: Iterable[Frame]) -> Frames:
        """`find` on each frame of a recording. Decoding, the model and tracking overlap, a few frames apart."""
        with closing(prefetched(frames)) as decoded, closing(prefetched(map(self._detected, decoded))) as detected:
            yield from starmap(self._tracked, detected)

    def _detected(self, frame: Frame) -> tuple[Frame, list[Detection]]:
        return frame, [] if frame.colour is None else self._landmarker.detect(frame.colour, frame.time)

    def _with_others(self, followed: list[Detection], colour: Array, time: float) -> list[Detection]:
        """The body that is followed, and any others that a search finds."""
        is_due = time >= self._searched + _SEARCH_SECONDS or time <= self._company + _COMPANY_SECONDS
        if self._searcher is None or not is_due:
            return followed
        searched, self._searched = self._searcher.detect(colour, time), time
        bodies, scores = followed + searched, [np.inf] * len(followed) + [body.confidence.mean() for body in searched]
        bodies = [bodies[place] for place in distinct([body.pixels for body in bodies], scores)]
        if len(bodies) > len(followed):
            self._company = time
        return bodies[: self._most]

    def _tracked(self, frame: Frame, found: list[Detection]) -> Frame:
        if (colour := frame.colour) is None:
            return frame
        if self.kind == "hands":
            people = {0: _both_hands(found, frame)} if found else {}
        else:
            looks = None
            if self.kind == "skeleton":
                found = self._with_others(found, colour, frame.time)
                looks, found = [_look(colour, body.pixels) for body in found], [_within(colour, body) for body in found]
            places = self._tracker.update(frame.time, [one.pixels for one in found], looks)
            people = {number: found[places[number]] for number in self._tracker.ranked(places)}
        view: dict[str, Any] = {}
        if self.kind == "skeleton" and frame.depth is None:
            camera = Camera.nominal(*colour.shape[1::-1])
            turn = self._background.follow(colour, camera, (one.pixels for one in found))
            view = {"camera": camera, "viewpoints": np.r_[turn, np.zeros(3)][None]}
        tracks = {number: self._sequence(number, one, frame, view) for number, one in people.items()}
        tracks = {number: one for number, one in tracks.items() if one is not None}
        self._steadiers = {number: kept for number, kept in self._steadiers.items() if number in self._tracker}
        self._lifters = {number: kept for number, kept in self._lifters.items() if number in self._tracker}
        return replace(frame, tracks=tracks, pixels={number: people[number].pixels for number in tracks})

    def _sequence(self, number: int, one: Detection, frame: Frame, view: dict[str, Any]) -> Any:
        measured, body = frame.depth is not None, self.kind == "skeleton"
        if not body:
            points = one.shape if self.kind == "hands" else _placed(one, frame, _eye_scale(one.shape))
        elif measured:
            from sensors.tracking.depth_lifting import Lifter

            lifter = self._lifters[number] = self._lifters.get(number) or Lifter(_BODY)
            points = lifter.lift(_in_depth(one.pixels, frame), frame.depth, one.shape, one.confidence)
        else:
            steadier = self._steadiers.setdefault(number, _Steadier())
            points = steadier.steady(one.shape, frame.time)
            points = points - points[_HIPS].mean(axis=0)
            # The model invents what is out of the picture. The hips stay, as they mark the origin.
            unseen = np.isnan(one.pixels[:, 0])
            unseen[_HIPS] = False
            points[unseen] = np.nan
        if np.isnan(points).all():
            return None
        notes = () if measured else (CENTRED_NOTE if body else _PLACED_NOTE,)
        shared: dict[str, Any] = {"times": [frame.time], "track": number, "notes": notes}
        if self.kind == "face":
            return face_sequence(one, points, frame, **shared)
        # Replacing is ten times quicker than making a sequence, which works out conventions that are known here.
        shared |= {"positions": points[None], "confidence": one.confidence[None], "centred": body and not measured}
        return self._template.replace(**shared, **view, pixels=one.pixels[None] if view else None)


class _Steadier:
    """The one-euro filter of Casiez, Roussel and Vogel: the faster a point moves, the less it is smoothed."""

    _RESTING_HERTZ, _HERTZ_PER_SPEED, _SPEED_HERTZ = 0.1, 40.0, 1.0

    def __init__(self) -> None:
        self._time = -np.inf
        self._raw = self._value = self._speed = np.zeros(1)

    def steady(self, points: Array, time: float) -> Array:
        step = time - self._time
        if step > 0.5:
            self._value, self._speed = points, np.zeros(1)
        elif step > 0:
            self._speed = _towards(self._speed, (points - self._raw) / step, self._SPEED_HERTZ, step)
            hertz = self._RESTING_HERTZ + self._HERTZ_PER_SPEED * np.abs(self._speed)
            self._value = _towards(self._value, points, hertz, step)
        self._raw, self._time = points, time
        return self._value


def _towards(old: Array, new: Array, hertz: Array | float, step: float) -> Array:
    return old + (new - old) / (1 + 1 / (2 * np.pi * hertz * step))


def _within(colour: Array, body: Detection) -> Detection:
    """The body with no pixels for joints that lie well outside the picture."""
    size = np.array(colour.shape[1::-1])
    outside = (np.abs(body.pixels - size / 2) > size / 2 + 0.03 * size.max()).any(axis=1)
    return replace(body, pixels=np.where(outside[:, None], np.nan, body.pixels))


def _look(colour: Array, pixels: Array) -> Array:
    """The colours of trunk and limbs, which tell someone who was lost for a moment from someone else."""
    ends, along = pixels[np.array(_PATCHES)][:, :, :, None], np.linspace(0.15, 0.85, 12)[:, None]
    spots = ends[:, :, 0] * (1 - along) + ends[:, :, 1] * along
    spots[0] = 0.75 * spots[0] + 0.25 * spots[0, ::-1]
    spots = spots.reshape(len(_PATCHES), -1, 2).swapaxes(0, 1)
    inside = ((spots >= 0) & (spots < colour.shape[1::-1])).all(axis=2, keepdims=True)
    columns, rows = np.where(inside, spots, 0).astype(int).transpose(2, 0, 1)
    return finite_median(np.where(inside, colour[rows, columns] / 255, np.nan)).ravel()


def _both_hands(found: list[Detection], frame: Frame) -> Detection:
    """The left hand's joints, then the right's, placed in the camera's view so that swipes show."""
    count = len(found[0].pixels)
    pixels, points, confidence = np.full((2, count, 2), np.nan), np.full((2, count, 3), np.nan), np.zeros((2, count))
    hands = sorted(found, key=lambda hand: -hand.side_score)
    # Where both are called the same, the surer one keeps the name.
    for side, hand in zip((0, 1) if hands[0].side == "left" else (1, 0), hands, strict=False):
        pixels[side], points[side], confidence[side] = hand.pixels, _placed(hand, frame), hand.confidence
    return Detection(pixels.reshape(-1, 2), points.reshape(-1, 3), confidence.ravel())


def _eye_scale(face: Array) -> float:
    return _EYE_CORNER_METRES / float(lengths(np.subtract(*face[_EYE_CORNERS])))


def _placed(one: Detection, frame: Frame, metres_per_unit: float = 1.0) -> Array:
    """A hand or a face where depth puts it, or else at the distance at which it would look this large."""
    if frame.depth is not None:
        from sensors.tracking.depth_lifting import lift_surface

        return lift_surface(_in_depth(one.pixels, frame), frame.depth, one.shape)
    assert frame.colour is not None
    camera, centre = Camera.nominal(*frame.colour.shape[1::-1]), one.pixels.mean(axis=0)
    shape = (one.shape - one.shape.mean(axis=0)) * metres_per_unit
    distance = camera.fx * np.linalg.norm(shape[:, :2]) / np.linalg.norm(one.pixels - centre)
    return shape + camera.unproject(centre, distance)


def _in_depth(pixels: Array, frame: Frame) -> Array:
    assert frame.colour is not None
    return (pixels + 0.5) * np.divide(frame.depth.size, frame.colour.shape[:2])[::-1] - 0.5
