"""Opening any camera or recording as a stream of frames."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from sensors._runtime.files import PathLike
from sensors.core.errors import InputError, error_context
from sensors.core.stream import Frame, Frames
from sensors.devices.cameras import parse_camera, reconnecting
from sensors.devices.pacing import newest
from sensors.devices.replay import numbered, replay
from sensors.formats import candidates
from sensors.formats.common.people import with_fitted_bodies
from sensors.formats.options import ReadOptions
from sensors.loading import load_tracks
from sensors.tracking.choice import no_such_track
from sensors.tracking.close_up import CloseUpFilter
from sensors.tracking.finder import PeopleFinder
from sensors.tracking.gathering import gather_tracks, is_complete, nobody_found, skipped_notes, with_skipped_note


def open_source(
    name: PathLike,
    kind: str | None = "skeleton",
    realtime: bool = False,
    fitted: bool = True,
    colour: bool = False,
    **options: Any,
) -> "Source":
    """Open a camera or a recording as a stream of frames.

    Args:
        name: a path, `webcam`, `azure` or `realsense`. A camera may have a number, as in `webcam:1`.
        kind: what the tracks are: `skeleton`, `depth`, `face` or `hands`. None takes what a recording holds.
        realtime: play a recording at its true speed, dropping frames as a camera would. Otherwise every frame comes, as
            fast as it is taken. A camera always runs in real time.
        fitted: whether the bodies in a webcam's or a video's pictures are reconstructed as they come, which holds each
            frame back by 1/15 s. Otherwise they are the tracker's own, centred on the hips.
        colour: with the kind `depth`, also switch on a camera's colour, which the depth then carries. A recording's
            depth always carries what colour it has.
        options: those of `ReadOptions`.

    Returns:
        An iterator of `Frame`s. Use it in a `with` statement, which releases the camera.
    """
    return Source(name, ReadOptions(kind=kind, **options), realtime, fitted, colour)


def is_camera(name: PathLike) -> bool:
    """Whether a source's name is that of a camera. To mean a file called `webcam`, write `./webcam`."""
    return parse_camera(name) is not None


class Source:
    """A stream of `Frame`s. Iterating again goes on from where the last loop stopped.

    Attributes:
        live: whether it is a camera.
        pictured: whether its tracks are taken from pictures as they come, and not from a recording of tracks.
        length: the number of pictures in a video that states it.
        connected: False while a camera is unplugged. Empty frames come twice a second until it is back.
        dropped: the frames that came while the consumer was busy.
        skipped: the captures that lacked the colour or depth that was needed.
        has_depth: whether its pictures come with depth.
        numbers: of the tracks that have been found in its pictures so far, whether or not one was chosen.
    """

    def __init__(
        self, name: PathLike, options: ReadOptions, realtime: bool = False, fitted: bool = True, colour: bool = False
    ) -> None:
        self.name = os.fspath(name)
        self.dropped = self.skipped = 0
        self.connected = True
        self.pictured = False
        self.length: int | None = None
        self.kind, self.track = options.kind, options.track
        self.numbers: set[int] = set()
        self._options, self._fitted, self._colour = options, fitted, colour
        self._recorded: list[Any] | None = None
        self._begun = self.has_depth = False
        self._resources = ExitStack()
        with error_context(name):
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
        self._begun = True
        with error_context(self.name):
            return next(self._frames)

    @property
    def notes(self) -> tuple[str, ...]:
        return skipped_notes(self.skipped)

    def tracks(self, frames: Iterable[Frame] | None = None) -> list[Any]:
        """A recording's whole tracks, the main one first. `frames` are its own, for a caller that watches them."""
        if self._recorded:
            return self._recorded
        if not (tracks := gather_tracks(self if frames is None else frames)):
            raise nobody_in(self)
        # With all the frames at hand, the fit is better than it was as they came.
        tracks = [track.as_tracked() if track.kind == "skeleton" else track for track in tracks]
        return with_fitted_bodies(with_skipped_note(tracks, self.skipped), None if self.live else Path(self.name))

    def take_whole(self) -> list[Any]:
        """A recording's `numbered` tracks in place of its frames. Empty for pictures, at true speed, or once begun."""
        if self.pictured or self.realtime or self._begun:
            return []
        self.close()
        return numbered(self.tracks())

    def seek(self, time: float) -> None:
        """Go on from the first frame at or after `time` seconds on the recording's own clock."""
        self._begun = True
        with error_context(self.name):
            if self.live:
                raise InputError("is a camera, which cannot seek")
            self.close()
            self._frames = self._open(time - 1e-9)

    def close(self) -> None:
        """Release the camera or the file."""
        self._resources.close()

    def _open(self, start: float) -> Frames:
        captures = self._captures(start)
        self.pictured = captures is not None
        if captures is None:
            self._recorded = self._recorded or load_tracks(self.name, **vars(self._options))
            captures = replay(self._recorded, start)
        if self.realtime:
            captures = newest(captures, self._count_drop, paced=not self.live)
        captures = self._resources.enter_context(closing(captures))
        return self._resources.enter_context(closing(self._with_tracks(captures))) if self.pictured else captures

    def _captures(self, start: float) -> Frames | None:
        """The pictures of a camera or a video; None for a recording that holds tracks already."""
        kind = self._options.kind
        if self._camera:
            driver, index = self._camera
            self.has_depth = driver.has_depth
            if kind == "depth" and not driver.has_depth:
                raise InputError("gives no depth; use azure or realsense, or take skeletons or faces")
            if ask_permission := getattr(driver.load(), "ask_permission", None):
                ask_permission(index)
            stream = partial(driver.load().stream, index, kind != "depth")
            if kind == "depth" and self._colour:
                stream = partial(driver.load().stream, index, True, aligned=False)
            return reconnecting(lambda: self._usable(stream(), driver.has_depth))
        path = Path(self.name)
        for entry in candidates(path) if path.is_file() and path.stat().st_size else ():
            module = entry.load() if kind in (None, *entry.kinds) else None
            if module and hasattr(module, "captures") and (captures := module.captures(path, self._options, start)):
                self.length = module.frame_count(path) if hasattr(module, "frame_count") else None
                self.has_depth = kind == "depth" or "depth" in entry.kinds
                return self._usable(captures, self.has_depth, start)
        return None

    def _usable(self, captures: Frames, with_depth: bool, start: float = -math.inf) -> Frames:
        with closing(captures):
            for frame in captures:
                if frame.time < start:
                    continue
                if is_complete(frame, self._options.kind, with_depth):
                    yield frame
                else:
                    self.skipped += 1

    def _count_drop(self) -> None:
        self.dropped += 1

    def _with_tracks(self, captures: Frames) -> Frames:
        options = self._options
        with ExitStack() as stack:
            noted = map(self._noting_connection, captures)
            if options.kind == "depth":
                found: Iterator[Frame] = map(_with_depth_track, noted)
            else:
                if self.live:
                    # An absent camera is reported before any model is fetched.
                    next(captures, None)
                finder = stack.enter_context(PeopleFinder(options.kind or "skeleton", options.people, options.bundle))
                # A real-time source must not read ahead.
                found = (
                    map(finder.find, noted) if self.realtime else stack.enter_context(closing(finder.find_all(noted)))
                )
                self.dropped = 0
                # As in `load`, to ask a video for skeletons is to say that it shows a body.
                if options.kind is None or (self.live and options.kind == "skeleton"):
                    found = map(stack.enter_context(closing(CloseUpFilter())).filter, found)
            found = map(self._chosen, found)
            if self._fitted and options.kind in (None, "skeleton") and not self.has_depth:
                from sensors.motion import LiveReconstruction

                found = LiveReconstruction().follow(found)
            yield from found

    def _noting_connection(self, frame: Frame) -> Frame:
        self.connected = frame.colour is not None or frame.depth is not None
        return frame

    def _chosen(self, frame: Frame) -> Frame:
        self.numbers.update(frame.tracks)
        if (wanted := self.track) is None:
            return frame
        tracks, pixels = ({wanted: each[wanted]} if wanted in each else {} for each in (frame.tracks, frame.pixels))
        return replace(frame, tracks=tracks, pixels=pixels)


def _with_depth_track(frame: Frame) -> Frame:
    return frame if frame.depth is None else replace(frame, tracks={0: frame.depth})


def nobody_in(source: Source) -> InputError:
    """The error for a source that gave no track."""
    if source.track is not None and source.numbers:
        return InputError(no_such_track(source.track, source.numbers).reason, source.name)
    return nobody_found(source.kind, source.skipped, source.pictured, source.name)
