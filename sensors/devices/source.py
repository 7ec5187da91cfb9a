"""Opening any camera or recording as a stream of frames."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from sensors.devices.cameras import parse_camera, reconnecting
from sensors.devices.frame import Frame, Frames
from sensors.devices.pacing import newest
from sensors.devices.replay import replay
from sensors.errors import InputError, blaming
from sensors.files import PathLike
from sensors.formats import candidates
from sensors.formats.options import ReadOptions
from sensors.loading import load_tracks


def open_source(name: PathLike, kind: str | None = "skeleton", realtime: bool = False, **options: Any) -> "Source":
    """A camera or a recording, as in `with open_source("webcam") as source: for frame in source: ...`.

    Args:
        name: a path, `webcam`, `azure` or `realsense`. A camera may have a number, as in `webcam:1`.
        kind: what the tracks are: `skeleton`, `depth`, `face` or `hands`. None takes what a recording holds.
        realtime: play a recording at its true speed, dropping frames as a camera would. Otherwise every frame
            comes, as fast as it is taken. A camera always runs in real time.
        options: those of `ReadOptions`.
    """
    return Source(name, kind, realtime, options)


def is_camera(name: PathLike) -> bool:
    """Whether a source's name is that of a camera. To mean a file called `webcam`, write `./webcam`."""
    return parse_camera(name) is not None


class Source:
    """A stream of `Frame`s. Iterating again goes on from where the last loop stopped.

    Attributes:
        live: whether it is a camera.
        connected: False while a camera is unplugged. Empty frames come twice a second until it is back.
        dropped: the frames that came while the consumer was busy.
        skipped: the captures that lacked the colour or depth that was needed.
    """

    def __init__(self, name: PathLike, kind: str | None, realtime: bool, options: dict[str, Any]) -> None:
        self.name = os.fspath(name)
        self.dropped = self.skipped = 0
        self.connected = True
        self._options = {**options, "kind": kind} if "kind" in vars(ReadOptions()) else options
        self._kind = kind
        self._recorded: list[Any] | None = None
        self._resources = ExitStack()
        with blaming(name):
            self._camera = parse_camera(name)
            self.live = self._camera is not None
            self.realtime = realtime or self.live
            self._frames = self._open(-math.inf)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Frame]:
        return self

    def __next__(self) -> Frame:
        with blaming(self.name):
            return next(self._frames)

    def seek(self, time: float) -> None:
        """Go on from the first frame at or after `time` seconds on the recording's own clock."""
        with blaming(self.name):
            if self.live:
                raise InputError("is a camera, which cannot seek")
            self.close()
            self._frames = self._open(time - 1e-9)

    def close(self) -> None:
        """Release the camera or the file."""
        self._resources.close()

    def _open(self, start: float) -> Frames:
        captures = self._captures(start)
        if captures is None:
            self._recorded = self._recorded or load_tracks(self.name, **self._options)
            return self._timed(replay(self._recorded, start))
        if self._kind == "depth":
            return self._tracked(self._timed(captures), lambda frame: replace(frame, tracks=_depth_track(frame)))
        from sensors.devices.finder import PeopleFinder

        finder = self._resources.enter_context(PeopleFinder.of(ReadOptions(**self._options), self._kind))
        return self._tracked(self._timed(captures), finder.find)

    def _captures(self, start: float) -> Frames | None:
        """The pictures of a camera or a video; None for a recording that holds tracks already."""
        if self._camera:
            driver, index = self._camera
            if self._kind == "depth" and not driver.has_depth:
                raise InputError("gives no depth; use azure or realsense, or take skeletons or faces")
            return reconnecting(lambda: self._usable(driver.load().stream(index, self._kind != "depth")))
        path = Path(self.name)
        for entry in candidates(path) if path.is_file() and path.stat().st_size else ():
            opener = getattr(import_module(entry.module), "captures", None)
            if opener and (captures := opener(path, ReadOptions(**self._options), start)):
                return self._usable(captures, start)
        return None

    def _usable(self, captures: Frames, start: float = -math.inf) -> Frames:
        with_depth = self._kind == "depth" or bool(self._camera and self._camera[0].has_depth)
        with closing(captures):
            for frame in captures:
                with_depth |= frame.depth is not None
                if frame.time < start:
                    continue
                if (with_depth and frame.depth is None) or (self._kind != "depth" and frame.colour is None):
                    self.skipped += 1
                else:
                    yield frame

    def _timed(self, frames: Frames) -> Frames:
        frames = newest(frames, self._count_drop, paced=not self.live) if self.realtime else frames
        return self._resources.enter_context(closing(frames))

    def _count_drop(self) -> None:
        self.dropped += 1

    def _tracked(self, captures: Frames, find: Any) -> Frames:
        for frame in captures:
            self.connected = frame.colour is not None or frame.depth is not None
            yield find(frame)


def _depth_track(frame: Frame) -> dict[int, Any]:
    return {} if frame.depth is None else {0: frame.depth}
