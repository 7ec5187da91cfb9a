"""Colour video in any container and codec that FFmpeg reads, turned the way a player shows it."""

import math
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from sensors.core.arrays import Array
from sensors.core.errors import InputError
from sensors.core.stream import Frame, Frames
from sensors.formats.common.people import read_people
from sensors.formats.options import ReadOptions
from sensors.formats.video.hdr import ToneMapper
from sensors.tracking.close_up import refuse_invented_body

# The landmark models see a 256-pixel crop, so larger pictures cost time and add nothing.
LONGEST_SIDE = 1920
MAX_PIXELS = 2**26
# Playlists and scripts, which FFmpeg would follow to other files, are not among these.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg"


def read(path: Path, options: ReadOptions) -> list[Any] | None:
    if not captures(path, options):
        return None
    tracks = read_people(path, options, captures, with_depth=False)
    if options.kind is None:
        refuse_invented_body(tracks[0], partial(captures, path, options))
    return tracks


def captures(path: Path, options: ReadOptions, start: float = -math.inf) -> Frames | None:
    """The pictures of a video from `start` seconds on; a damaged one has no colour. None for a depth camera's file."""
    with _open(path) as container:
        if any(stream.metadata.get("title") == "DEPTH" for stream in container.streams.video):
            return None
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None:
            raise InputError("holds no video that can be decoded; export it as H.264 or HEVC")
        if stream.width * stream.height > MAX_PIXELS:
            raise InputError(f"its pictures are over the limit of {MAX_PIXELS:,} pixels; scale it down")
    return _pictures(path, options.rate, start)


def frame_count(path: Path) -> int | None:
    """How many pictures the video says it has."""
    with _open(path) as container:
        return container.streams.best("video").frames or None


def _pictures(path: Path, rate: float | None, start: float) -> Frames:
    with _open(path) as container, closing(ToneMapper()) as scaler:
        stream = container.streams.best("video")
        stream.thread_type = "AUTO"
        # Broadcast streams start their clock anywhere, and players count from the first picture.
        broadcast = container.format.name in ("mpeg", "mpegts")
        origin = float((stream.start_time or 0) * stream.time_base) if broadcast else 0.0
        if 0 < start < math.inf and not rate and not broadcast and (point := _seek_point(path, start)):
            container.seek(point, stream=stream)
        step, count, time = 1 / float(stream.guessed_rate or 30), 0, -math.inf
        for picture in _decoded(container, stream):
            if picture is None:
                yield Frame(time)
                continue
            stamp = picture.best_effort_timestamp
            if rate or stamp is None:
                time = count / rate if rate else time + step if count else 0.0
            else:
                time = max(time, float(stamp * stream.time_base) - origin)
            count += 1
            if time >= start:
                yield Frame(time, colour=_as_shown(picture, float(stream.sample_aspect_ratio or 1), scaler))


def _seek_point(path: Path, start: float) -> int:
    """A timestamp from which decoding reaches `start`. Indexes go by decoding order, so a seek can overshoot."""
    with _open(path) as container, suppress(av.FFmpegError):
        stream, lead = container.streams.best("video"), 0.0
        while lead < start:
            stamp = int(min((start - lead) / stream.time_base, 2**62))
            container.seek(stamp, stream=stream)
            first = next(filter(None, _decoded(container, stream)), None)
            if first is not None and first.time is not None and first.time <= start:
                return stamp
            lead = 2 * lead + 1
    return 0


def _open(path: Path) -> Any:
    try:
        limits = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        return av.open(str(path.absolute()), container_options=limits, metadata_errors="replace")
    except av.FFmpegError as error:
        if isinstance(error, PermissionError | FileNotFoundError):
            raise
        raise InputError("is no video, or was cut short before its index was written; copy it again") from error


def _decoded(container: Any, stream: Any) -> Iterator[Any]:
    try:
        for packet in container.demux(stream):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                yield None
    except av.FFmpegError:
        yield None


def _as_shown(picture: Any, pixel_aspect: float, scaler: Any) -> Array:
    width, height = picture.width * pixel_aspect, picture.height
    shrink = min(1, LONGEST_SIDE / max(width, height))
    size = {"width": max(1, round(width * shrink)), "height": max(1, round(height * shrink))}
    colour = scaler.rgb(picture, **size)
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return colour
    # The stored pixel (x, y) is shown at (a x + c y, b x + d y): a quarter turn, a flip, or both.
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        colour, a, d = colour.swapaxes(0, 1), c, b
    return np.ascontiguousarray(colour[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])
