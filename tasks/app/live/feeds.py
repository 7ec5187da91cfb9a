"""Where live frames come from, and what the page is given to draw of them."""

import base64
import io
import math
import struct
import time
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from sensors import Frame, InputError, open_source
from sensors.core.arrays import Array
from sensors.devices.source import nobody_in
from sensors.motion import LiveReconstruction
from sensors.tracking.close_up import CloseUpFilter
from sensors.tracking.finder import PeopleFinder

# Before a browser's RGBA bytes: seconds, width and height.
HEADER = struct.Struct("<dHH")
MAX_MESSAGE_BYTES = 8 * 2**20
_PICTURE_SIDE = 640
_STAGE = np.array([640, 480])
# Longer than the gap that ends a person's run, so that no event spans the seam of a replay.
_PAUSE_AT_END = 1.0
_ONLY_A_HAND = "Only a hand is in view. Step back, or choose the hands if you are teaching a gesture."


class BrowserFeed:
    """Finds bodies or hands in the pictures that the page sends."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._finder, self._reconstruction = PeopleFinder(kind), LiveReconstruction()
        self._close_up = CloseUpFilter()
        self._origin: float | None = None
        self._time = 0.0
        self.pose_seconds = 0.0

    def take(self, message: bytes) -> Frame:
        stamp, width, height = HEADER.unpack_from(message.ljust(HEADER.size))
        if len(message) != HEADER.size + 4 * width * height or not (width and height and math.isfinite(stamp)):
            raise InputError("the picture is not whole; reload the page")
        self._origin = stamp if self._origin is None else self._origin
        self._time = max(self._time, stamp - self._origin)
        colour = np.asarray(Image.frombytes("RGB", (width, height), memoryview(message)[HEADER.size :], "raw", "RGBX"))
        start = time.perf_counter()
        frame = self._finder.find(Frame(self._time, colour=colour))
        self.pose_seconds = time.perf_counter() - start
        return self._close_up.filter(frame) if self._kind == "skeleton" else frame

    def fitted(self, frame: Frame) -> list[Frame]:
        """The frames that are ready for the activity, with their bodies fitted. They lag a moment behind."""
        return self._reconstruction.push(frame)

    def view(self, frame: Frame) -> dict[str, Any]:
        view = _over_picture(frame, self._kind) | {"pose_ms": round(1000 * self.pose_seconds, 2)}
        return view | {"hint": _ONLY_A_HAND} if self._close_up.removed and not frame.tracks else view

    def close(self) -> None:
        self._finder.close()
        self._close_up.close()


class SourceFeed:
    """One of our own sources. A recording plays at its true speed, over and over."""

    def __init__(self, name: str, kind: str) -> None:
        self._source, self._kind = open_source(name, kind, realtime=True), kind
        self._shift, self._time = 0.0, 0.0
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)

    def take(self, _: bytes) -> Frame:
        if (frame := next(self._source, None)) is None:
            self._source.seek(-math.inf)
            if (frame := next(self._source, None)) is None:
                raise nobody_in(self._source)
            self._shift = self._time + _PAUSE_AT_END - frame.time
        self._time = frame.time + self._shift
        return retimed(frame, self._time)

    def fitted(self, frame: Frame) -> list[Frame]:
        """A source has done that itself."""
        return [frame]

    def view(self, frame: Frame) -> dict[str, Any]:
        if frame.colour is not None:
            return _over_picture(frame, self._kind) | {"picture": _jpeg(frame.colour)}
        view = _drawing(frame, self._from_the_front(frame), _STAGE, self._kind)
        unplugged = self._source.live and not self._source.connected
        return view | {"hint": "The camera is unplugged. Plug it in again."} if unplugged else view

    def close(self) -> None:
        self._source.close()

    def _from_the_front(self, frame: Frame) -> dict[int, Array]:
        """In a view that widens to hold all that was seen, so that someone who squats does not grow."""
        places = {number: one.positions[0, :, :2] for number, one in frame.tracks.items()}
        every = np.vstack([np.full((1, 2), np.nan), *places.values()])
        self._low, self._high = np.fmin(self._low, np.fmin.reduce(every)), np.fmax(self._high, np.fmax.reduce(every))
        scale = 0.76 / max(*((self._high - self._low) / _STAGE), 1e-9)
        return {n: (at - (self._low + self._high) / 2) * (scale, -scale) + _STAGE / 2 for n, at in places.items()}


def retimed(frame: Frame, time: float) -> Frame:
    return replace(frame, time=time, tracks={number: one.replace(times=[time]) for number, one in frame.tracks.items()})


def _over_picture(frame: Frame, kind: str) -> dict[str, Any]:
    assert frame.colour is not None
    return _drawing(frame, frame.pixels, frame.colour.shape[1::-1], kind)


def _drawing(frame: Frame, places: Any, size: Any, kind: str) -> dict[str, Any]:
    main = next(iter(frame.tracks.values()), None)
    return {
        "size": size,
        "people": [np.round(at, 1) for at in places.values()],
        "tracks": list(places),
        "layout": main and {"joints": main.joints, "bones": main.layout.bones},
        "hint": _hint(main, kind),
    }


def _hint(main: Any, kind: str) -> str | None:
    if main is None and kind == "hands":
        return "No hand is in view. Hold one up to the camera."
    if main is None:
        return "Nobody is in view. Step in front of the camera."
    ankles = [joint for joint in ("left_ankle", "right_ankle") if joint in main.layout]
    if ankles and not main.seen[0, main.layout.indices(ankles)].any():
        return "Your feet are out of the picture. Step back if the legs matter."
    return None


def _jpeg(colour: Array) -> str:
    picture, file = Image.fromarray(colour), io.BytesIO()
    picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE), Image.Resampling.BILINEAR)
    picture.save(file, "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
