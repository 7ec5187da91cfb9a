"""Azure Kinect's Matroska recordings, read without its SDK."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain, dropwhile, islice, repeat
from pathlib import Path
from typing import Any

import av
import numpy as np

from sensors.core.arrays import Array
from sensors.core.depth import DepthSequence
from sensors.core.errors import InputError
from sensors.core.stream import Frames
from sensors.formats.common.people import read_people
from sensors.formats.depth.azure_calibration import calibrated_rig
from sensors.formats.depth.rgbd import Rig, Shot, Shots, recorded_depth, require_colour
from sensors.formats.options import ReadOptions

# Nanoseconds: three years, which is longer than any camera has been switched on.
_OFFSET_DIGITS = 17


def read(path: Path, options: ReadOptions) -> list[Any] | None:
    if (container := _open(path)) is None:
        return None
    with container:
        if (rig := _rig(container, with_colour=False)) is None:
            return None
        if options.kind not in (None, "depth"):
            return read_people(path, options, captures, with_depth=True)
        colour = partial(_open_colour, path.absolute()) if "COLOR" in _titled(container) else None
        packets = _packets(container, ("DEPTH",), -math.inf)
        head = list(islice(packets, 2))
        times = [time for time, _, _ in chain(head, packets)]
        sequence = recorded_depth(rig, times, partial(_depth_from, path.absolute(), np.array(times)), colour, options)
        # A still is decoded at once, which costs less than opening the file again.
        if len(times) == 1 and (still := _decoded(head[0][2], True)) is not None:
            sequence = sequence.replace(frames=DepthSequence(still).frames)
    return [sequence]


def captures(path: Path, options: ReadOptions, start: float = -math.inf) -> Frames | None:
    """Colour with its depth from about `start` seconds on; None where depth alone is wanted, or for a plain video."""
    if options.kind in (None, "depth") or (container := _open(path)) is None:
        return None
    with container:
        rig = _rig(container, with_colour=True)
    return require_colour(rig).frames(_shots(path, ("DEPTH", "COLOR"), start)) if rig else None


def _open_colour(path: Path) -> tuple[Rig, Callable[[float], Shots]]:
    with _open(path) or nullcontext() as container:
        if container is None or "COLOR" not in _titled(container) or not (rig := _rig(container, with_colour=True)):
            raise InputError("has changed since it was opened; open it again")
        if not _titled(container)["COLOR"].codec_context.codec.intra_only:
            raise InputError("its colour was compressed again as video; use the file as the camera's recorder wrote it")
    return rig, partial(_shots, path, ("DEPTH", "COLOR"), pairing_only=True)


def _open(path: Path) -> Any:
    """None for a file that is no Matroska, which the reader of videos may know or else refuses."""
    # The header says all that is needed, so no pictures are decoded to probe the streams.
    probing = {"probesize": "32", "analyzeduration": "0"}
    with suppress(av.FFmpegError):
        return av.open(str(path.absolute()), format="matroska", container_options=probing, metadata_errors="replace")


def _titled(container: Any) -> dict[str, Any]:
    return {stream.metadata.get("title"): stream for stream in container.streams.video}


def _rig(container: Any, with_colour: bool) -> Rig | None:
    streams = _titled(container)
    if "DEPTH" not in streams:
        return None
    attached = [stream for stream in container.streams if stream.metadata.get("filename") == "calibration.json"]
    if not attached:
        raise InputError("has lost its calibration; use the file as the camera's recorder wrote it")
    depth, colour = streams["DEPTH"], streams.get("COLOR") if with_colour else None
    if depth.codec_context is None or (colour and colour.codec_context is None):
        raise InputError("its pictures are in no known coding; use the file as the camera's recorder wrote it")
    if depth.name not in ("rawvideo", "ffv1") or (depth.format and not depth.format.name.startswith("gray16")):
        raise InputError("its depth is no longer exact in 16 bits; use the file as the camera's recorder wrote it")
    sizes = (depth.width, depth.height), colour and (colour.width, colour.height)
    return calibrated_rig(attached[0].data.decode(errors="replace"), *sizes, float(depth.average_rate or 30))


def _shots(path: Path, titles: tuple[str, ...], start: float = -math.inf, pairing_only: bool = False) -> Shots:
    if (container := _open(path)) is None:
        return
    with container:
        for time, is_depth, packet in _packets(container, titles, start):
            if is_depth and packet.stream.name == "ffv1" and not pairing_only:
                # Each of its frames is needed to decode the next, so none can be left for later.
                yield Shot(time, is_depth, repeat(_decoded(packet, is_depth)).__next__)
            else:
                jpeg = partial(bytes, packet) if packet.stream.name == "mjpeg" else None
                yield Shot(time, is_depth, partial(_decoded, packet, is_depth), encoded=jpeg)


def _packets(container: Any, titles: tuple[str, ...], start: float) -> Iterator[tuple[float, bool, Any]]:
    """Each packet of some streams, with its time as the SDK reports it and whether it is of the first."""
    streams = [_titled(container)[title] for title in titles]
    for stream in container.streams.video:
        stream.discard = av.stream.Discard.default if stream in streams else av.stream.Discard.all
    for stream in streams:
        # Decoding several frames at once would hand each picture back some packets late.
        stream.thread_type = "SLICE"
    stated = container.metadata.get("K4A_START_OFFSET_NS", "")
    # An Orbbec Femto can state the time since 1970, and then the recording's clock starts at zero.
    offset = int(stated) / 1e9 if stated.isdecimal() and len(stated) <= _OFFSET_DIGITS else 0.0
    with suppress(av.FFmpegError):
        if start > offset + 1:
            container.seek(int(min(start - offset - 0.1, 1e9) / streams[0].time_base), stream=streams[0])
        for packet in container.demux(streams):
            if packet.size and packet.pts is not None:
                yield float(packet.pts * packet.time_base) + offset, packet.stream.index == streams[0].index, packet


def _decoded(packet: Any, is_depth: bool) -> Array | None:
    stream = packet.stream
    if is_depth and stream.name == "rawvideo" and packet.size == 2 * stream.width * stream.height:
        order = ">" if stream.format.is_big_endian else "<"
        return np.frombuffer(packet, f"{order}u2").astype(np.uint16).reshape(stream.height, stream.width)
    try:
        return packet.decode()[0].to_ndarray(format="gray16le" if is_depth else "rgb24")
    except (av.FFmpegError, IndexError):
        return None


def _depth_from(path: Path, times: Array, frame: int) -> Iterator[Shot]:
    if (np.diff(times) < 0).any():
        return islice(_shots(path, ("DEPTH",)), frame, None)
    shots = dropwhile(lambda shot: shot.time < times[frame], _shots(path, ("DEPTH",), times[frame]))
    return islice(shots, frame - int(np.searchsorted(times, times[frame])), None)
