"""Telling a body from one that MediaPipe invented in a close-up of a hand."""

from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from sensors.anatomy.joints import both_sides
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.arrays import Array, even_places, lengths
from sensors.core.errors import InputError
from sensors.core.stream import Frame, Frames
from sensors.tracking.landmarker import Landmarker

_SAMPLED_FRAMES = 7
# In a stream, a doubtful body is checked this many seconds apart, and the last few checks vote.
_CHECK_SECONDS, _VOTES = 0.5, 3
# The visibility of the better ankle. In 16 videos of whole people its median was 0.96 or more.
_SURE = 0.9
# In a hand's radii. A real head and both shoulders are never this near to the middle of a hand that is seen.
_REACH = 1.5


class CloseUpFilter:
    """Takes out of a stream's frames the bodies whose head and shoulders lie on a hand.

    The pose model is sure of the trunk that it invents, but not of the feet. So the hand model is asked only about a
    body whose hips are in the picture and whose ankles are in doubt.

    Attributes:
        removed: whether the last frame lost a body.
    """

    def __init__(self) -> None:
        self.removed = False
        self._checks: deque[tuple[float, bool]] = deque(maxlen=_VOTES)

    def filter(self, frame: Frame) -> Frame:
        doubtful = {number: one for number, one in frame.tracks.items() if _doubtful(one).any()}
        if not doubtful or frame.colour is None:
            self.removed = False
            return frame
        if self._checks and frame.time - self._checks[-1][0] > _VOTES * _CHECK_SECONDS:
            self._checks.clear()
        if not self._checks or frame.time - self._checks[-1][0] >= _CHECK_SECONDS:
            self._checks.append((frame.time, self.lies_on_hand(next(iter(doubtful.values())), frame.colour)))
        self.removed = 2 * sum(on_hand for _, on_hand in self._checks) > len(self._checks)
        kept = [number for number in frame.tracks if not (self.removed and number in doubtful)]
        return replace(frame, tracks={n: frame.tracks[n] for n in kept}, pixels={n: frame.pixels[n] for n in kept})

    def lies_on_hand(self, body: SkeletonSequence, colour: Array) -> bool:
        """Whether the head and shoulders of a body of one frame lie on a hand in its picture."""
        assert body.pixels is not None
        upper = body.pixels[0, body.layout.indices(["nose", *both_sides("shoulder")])]
        hands = self._landmarker.detect(colour, float(body.times[0])) if self._landmarker else []
        return any(_covers(hand.pixels, upper) for hand in hands)

    def close(self) -> None:
        if landmarker := vars(self).get("_landmarker"):
            landmarker.close()

    @cached_property
    def _landmarker(self) -> Landmarker | None:
        # Someone behind a desk must not need the hand model.
        with suppress(InputError):
            return Landmarker("hand", 2)
        return None


def refuse_invented_body(track: SkeletonSequence, pictures_from: Callable[[float], Frames | None]) -> None:
    """Raise if the head and shoulders of a video's body mostly lie on a hand."""
    if (doubtful := _doubtful(track)).mean() <= 0.5:
        return
    frames, on_hand = np.flatnonzero(doubtful), []
    with closing(CloseUpFilter()) as close_up:
        for frame in frames[even_places(len(frames), _SAMPLED_FRAMES)]:
            pictures = pictures_from(track.times[frame])
            assert pictures is not None
            with closing(pictures):
                colour = next((picture.colour for picture in pictures), None)
            on_hand.append(colour is not None and close_up.lies_on_hand(track[frame], colour))
    if np.mean(on_hand) > 0.5:
        raise InputError("shows a hand and no body; use --as hands, or --as skeleton if there is a body")


def _doubtful(track: SkeletonSequence) -> Array:
    """The frames in which the hips are in the picture and the ankles are in doubt."""
    if track.pixels is None or track.confidence is None:
        return np.zeros(len(track), bool)
    hips, ankles = (track.layout.indices(both_sides(part)) for part in ("hip", "ankle"))
    return np.isfinite(track.pixels[:, hips, 0]).any(axis=1) & (track.confidence[:, ankles].max(axis=1) < _SURE)


def _covers(hand: Array, points: Array) -> bool:
    middle = hand.mean(axis=0)
    return bool((lengths(points - middle) < _REACH * lengths(hand - middle).max()).all())
