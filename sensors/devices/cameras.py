"""The kinds of camera, and a stream from one that outlives its being unplugged.

A driver is a module with two functions, which raise `MissingExtraError` when its library is missing:

- `connected()` gives the names of the attached cameras, by number.
- `stream(index, colour)` is a generator of `Frame`s on the camera's own clock, with no tracks. With `colour`, a
  depth camera gives colour and depth of the same view; without, its own depth alone. It raises `CameraError` when
  the camera cannot be opened or goes silent for a second or two, and releases the camera when closed.

The stream is read on a thread of its own. A driver may also have `ask_permission(index)`, which runs on the caller's.
"""

import re
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from sensors.devices.frame import CameraError, Frame, Frames
from sensors.errors import InputError

RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Driver:
    """A kind of camera: its name for people, its module, and whether it measures depth."""

    title: str
    module: str
    has_depth: bool

    def load(self) -> Any:
        return import_module(self.module)


DRIVERS = {
    "webcam": Driver("Webcam", "sensors.devices.webcam", False),
    "azure": Driver("Azure Kinect or Orbbec Femto", "sensors.devices.azure", True),
    "realsense": Driver("RealSense", "sensors.devices.realsense", True),
}


def parse_camera(name: object) -> tuple[Driver, int] | None:
    """The driver and number in a name such as `webcam:1`; None for a path."""
    match = isinstance(name, str) and re.fullmatch(rf"({'|'.join(DRIVERS)})(?::(.*))?", name.strip().lower())
    if not match:
        return None
    if match[2] is not None and not re.fullmatch(r"[0-9]{1,3}", match[2]):
        raise InputError(f"a camera is named by its number, as in {match[1]}:0; `body4d devices` lists them")
    return DRIVERS[match[1]], int(match[2] or 0)


def reconnecting(connect: Callable[[], Frames]) -> Frames:
    """The frames of a camera on one clock that starts at 0. While it is unplugged, empty frames mark the time."""
    latest, arrived = 0.0, None
    while True:
        offset = None
        try:
            with closing(connect()) as frames:
                for frame in frames:
                    now = time.perf_counter()
                    # A camera's clock starts again when it is reopened, and some wrap around.
                    if offset is None or frame.time + offset < latest - 1e-6:
                        offset = latest + (0.0 if arrived is None else now - arrived) - frame.time
                    latest, arrived = max(latest, frame.time + offset), now
                    yield replace(frame, time=latest, depth=frame.depth and frame.depth.replace(times=[latest]))
            return
        except CameraError:
            if arrived is None:
                raise
        time.sleep(RETRY_SECONDS)
        now = time.perf_counter()
        latest, arrived = latest + now - arrived, now
        yield Frame(latest)
