"""What depth cameras and their recordings share: pairing depth with colour, and reading both on demand."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sensors.core.arrays import Array
from sensors.core.camera import HALF_TURN, Camera
from sensors.core.colour import ColourPicture
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError
from sensors.core.sequence import LazyFrames
from sensors.core.stream import Frame, Frames
from sensors.formats.options import ReadOptions

# One stream's pictures may arrive this many frames after the other's.
_LONGEST_LAG = 8
_CLOCKS_APART_SECONDS = 5.0
# Further ahead than this, seeking is quicker than reading on.
_READ_ON_FRAMES = 30


@dataclass(frozen=True)
class Shot:
    """One picture of one stream. `decode` gives its RGB bytes or raw depth, or None if it is damaged.

    Attributes:
        taken: the time by which it is paired, where that is not `time`.
        encoded: gives the picture as JPEG, where it is stored so.
    """

    time: float
    is_depth: bool
    decode: Callable[[], Array | None]
    taken: float | None = None
    encoded: Callable[[], bytes] | None = None

    def after(self, other: "Shot") -> float:
        return (self.taken or self.time) - (other.taken or other.time)


Shots = Generator[Shot, None, None]


@dataclass(frozen=True)
class Rig:
    """A depth camera with the metres in its unit and its frames a second, and the colour camera beside it.

    Attributes:
        aligned: whether depth is moved into the colour camera's view. Otherwise it carries the colour in its own.
    """

    depth: Camera
    scale: float
    rate: float
    colour: Camera | None = None
    aligned: bool = True

    def frame(self, time: float, depth: Array | None, colour: Array | None = None) -> Frame:
        """A capture of raw depth and RGB bytes, either of which may be missing."""
        sequence = None if depth is None else DepthSequence(depth, self.depth, times=[time], units=self.scale)
        if sequence is None or colour is None or self.colour is None:
            return Frame(time, colour=colour, depth=sequence)
        if not self.aligned:
            return Frame(time, depth=sequence.replace(colours=[ColourPicture(colour, self.colour)]))
        from sensors.formats.depth.reprojection import reprojected

        return Frame(time, colour=np.ascontiguousarray(colour), depth=reprojected(sequence, self.colour))

    def frames(self, shots: Iterable[Shot]) -> Frames:
        """Captures of the shots. One that lacks its depth, or colour to align it with, gives an empty frame."""
        latest = -np.inf
        for depth, colour in self.pairs(shots) if self.colour else ((shot, None) for shot in shots):
            if depth is not None:
                latest = max(latest, depth.time)
            if depth is not None and (colour or not (self.colour and self.aligned)):
                yield self.frame(latest, depth.decode(), colour.decode() if colour else None)
            elif self.aligned:
                yield Frame(max(latest, 0.0))

    def pairs(self, shots: Iterable[Shot]) -> Iterator[tuple[Shot | None, Shot | None]]:
        """Each depth shot with the colour shot within about half a frame of it."""
        return _paired(shots, 0.55 / self.rate)


def beside(camera: Camera, rotation: ArrayLike, translation: ArrayLike) -> Camera:
    """`camera` where the makers' extrinsics put it. They take the depth camera's points to its own, with y down."""
    turn = np.reshape(rotation, (3, 3)) * np.outer(HALF_TURN, HALF_TURN)
    return camera.placed(-turn.T @ (np.asarray(translation) * HALF_TURN), turn.T)


def require_colour(rig: Rig) -> Rig:
    if rig.colour is None:
        raise InputError("has no colour stream to find people in; use --as depth, or record colour too")
    return rig


# Opens a recording's colour: its rig, and what gives the shots of both streams from about some time on.
ColourOpener = Callable[[], tuple[Rig, Callable[[float], Iterator[Shot]]]]


def recorded_depth(
    rig: Rig,
    times: list[float],
    shots_from: Callable[[int], Iterator[Shot]],
    open_colour: ColourOpener | None,
    options: ReadOptions,
) -> DepthSequence:
    """The depth of a file that is quickest to read in order. `shots_from(n)` starts at its nth depth picture."""
    if not times:
        raise InputError("holds no depth frames; record it again with depth switched on")
    clock = np.arange(len(times)) / options.rate if options.rate else np.maximum.accumulate(times)
    frames = LazyFrames.read_by(_InOrder(shots_from), len(times))
    colours = LazyFrames.read_by(_PairedColour(open_colour, np.array(times)), len(times)) if open_colour else None
    return DepthSequence(frames, rig.depth, times=clock, units=options.units or rig.scale, colours=colours)


class _PairedColour:
    """Reads the colour that was taken with a depth frame. Until then, not even its calibration is looked at."""

    def __init__(self, open_colour: ColourOpener, times: Array) -> None:
        self._open_colour, self._times, self._lock = open_colour, times, threading.Lock()
        self._opened: tuple[Rig, Callable[[float], Iterator[Shot]]] | None = None
        self._pairs: Iterator[tuple[Shot, Shot | None]] = iter(())
        self._pair: tuple[Shot, Shot | None] | None = None
        self._place = np.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._open_colour, self._times)

    def __call__(self, frame: int) -> ColourPicture | None:
        with self._lock:
            rig, shots_since = self._opened = self._opened or self._open_colour()
            time, place, self._place = self._times[frame], self._place, np.inf
            if not 0 <= frame - place <= _READ_ON_FRAMES:
                self._pairs = _depth_with_colour(rig, shots_since(time - _LONGEST_LAG / rig.rate))
                self._pair = next(self._pairs, None)
            while self._pair and self._pair[0].time < time:
                self._pair = next(self._pairs, None)
            self._place = frame
            if not self._pair or self._pair[0].time != time or (shot := self._pair[1]) is None:
                return None
            data = (shot.encoded or shot.decode)()
            return None if data is None else ColourPicture(data, rig.colour)


def _depth_with_colour(rig: Rig, shots: Iterable[Shot]) -> Iterator[tuple[Shot, Shot | None]]:
    """Each depth shot with its partner, or else with a colour shot that was left over less than a frame before."""
    spare = None
    for depth, colour in rig.pairs(shots):
        if depth:
            yield depth, colour or (spare if spare and abs(depth.after(spare)) < 0.9 / rig.rate else None)
        spare = None if depth else colour


class _InOrder:
    """Reads on from the last frame, and starts again only to go back or far ahead."""

    def __init__(self, shots_from: Callable[[int], Iterator[Shot]]) -> None:
        self._shots_from, self._lock = shots_from, threading.Lock()
        self._shots: Iterator[Shot] = iter(())
        self._place: int | None = None
        self._picture: Array | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._shots_from,)

    def __call__(self, frame: int) -> Array:
        with self._lock:
            place, self._place = self._place, None
            if place is None or not 0 <= frame - place <= _READ_ON_FRAMES:
                self._shots, place = self._shots_from(frame), frame - 1
            for step in range(place + 1, frame + 1):
                shot = next(self._shots, None)
                self._picture = shot.decode() if shot and step == frame else None
            if self._picture is None:
                raise InputError(f"depth frame {frame + 1} is damaged or gone; use the frames around it")
            self._place, self._picture.flags.writeable = frame, False
            return self._picture


def _paired(shots: Iterable[Shot], tolerance: float) -> Iterator[tuple[Shot | None, Shot | None]]:
    depths: deque[Shot] = deque()
    colours: deque[Shot] = deque()
    one_clock = False
    for shot in shots:
        (depths if shot.is_depth else colours).append(shot)
        while depths and colours:
            lead = depths[0].after(colours[0])
            # Streams on clocks of their own can only be paired as they arrive.
            one_clock = one_clock or abs(depths[-1].after(colours[-1])) < _CLOCKS_APART_SECONDS
            if not one_clock:
                pair = depths.pop(), colours.pop()
                yield from _unpaired(*depths, *colours)
                yield pair
                depths.clear()
                colours.clear()
            elif abs(lead) <= tolerance:
                yield depths.popleft(), colours.popleft()
            else:
                yield (None, colours.popleft()) if lead > 0 else (depths.popleft(), None)
        if len(depths) + len(colours) > _LONGEST_LAG:
            yield (depths.popleft(), None) if depths else (None, colours.popleft())
    yield from _unpaired(*depths, *colours)


def _unpaired(*shots: Shot) -> list[tuple[Shot | None, Shot | None]]:
    return [(shot, None) if shot.is_depth else (None, shot) for shot in shots]
