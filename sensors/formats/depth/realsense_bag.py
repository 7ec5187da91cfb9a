"""RealSense's older `.bag` recordings, through rosbags."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sensors.core.arrays import Array
from sensors.core.errors import InputError, require
from sensors.core.stream import Frames
from sensors.formats.common.people import read_people
from sensors.formats.depth.realsense_streams import between, image_of, lens_camera, recorded_streams
from sensors.formats.depth.rgbd import Rig, Shot, Shots, recorded_depth, require_colour
from sensors.formats.options import ReadOptions


def read(path: Path, options: ReadOptions) -> list[Any] | None:
    if options.kind not in (None, "depth"):
        return read_people(path, options, captures, with_depth=True)
    with _open(path) as bag:
        rig, topics = _rig(bag, with_colour=False)
        # The index has each frame's time of arrival, so nothing need be unpacked to open the file.
        arrivals = np.sort([entry.time for link in _links(bag, *topics) for entry in bag.indexes[link.id]])
        coloured = recorded_streams((link.topic for link in bag.connections), with_colour=True)[2]
    colour = partial(_open_colour, path.absolute()) if coloured else None
    depth_from = partial(_depth_from, path.absolute(), topics, arrivals)
    return [recorded_depth(rig, list(arrivals / 1e9), depth_from, colour, options)]


def captures(path: Path, options: ReadOptions, start: float = -math.inf) -> Frames | None:
    """Colour with its depth from about `start` seconds on; None where depth alone is wanted."""
    if options.kind in (None, "depth"):
        return None
    rig, shots_since = _open_colour(path)
    return rig.frames(shots_since(start - 0.5))


def _open_colour(path: Path) -> tuple[Rig, Callable[[float], Shots]]:
    with _open(path) as bag:
        rig, topics = _rig(bag, with_colour=True)
    return require_colour(rig), lambda start: _shots(path, topics, int(np.clip(start, 0, 1e9) * 1e9))


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    reader = require("rosbags.rosbag1", "realsense").Reader
    try:
        with reader(path) as bag:
            yield bag
    except (InputError, OSError):
        raise
    except Exception as error:  # rosbags and its decompressors raise errors of many kinds on damaged files.
        raise InputError(f"is not a whole RealSense recording ({error}); mend it with `rosbag reindex`") from error


def _links(bag: Any, *topics: str) -> list[Any]:
    return [link for link in bag.connections if link.topic in topics]


def _message(link: Any, data: bytes) -> Any:
    # Since SDK 2.49, an image whose frame_id is "1" ends with its depth units, which its definition leaves out.
    if link.msgtype == "sensor_msgs/msg/Image" and data[12:17] == b"\x01\x00\x00\x001":
        data = data[:-4]
    return _message_types(link.msgtype, link.msgdef.data).deserialize_ros1(data, link.msgtype)


@cache
def _message_types(name: str, definition: str) -> Any:
    types = require("rosbags.typesys", "realsense")
    store = types.get_typestore(types.Stores.EMPTY)
    store.register(types.get_types_from_msg(definition, name))
    return store


def _rig(bag: Any, with_colour: bool) -> tuple[Rig, list[str]]:
    """The cameras, and the topics of their pictures with depth first."""

    def first(*starts: str) -> Any:
        link = min((link for link in bag.connections if link.topic.startswith(starts)), key=lambda link: link.topic)
        return _message(link, next(bag.messages([link]))[2])

    def camera(stream: str) -> Any:
        lens = first(f"{stream}/info/camera_info")
        return lens_camera(lens.distortion_model, [lens.width, lens.height, *lens.K[[0, 4, 2, 5]]], lens.D)

    def placing(stream: str) -> tuple[Array, Array]:
        transform = first(f"{stream}/tf/")
        axis, shift = (np.array([part.x, part.y, part.z]) for part in (transform.rotation, transform.translation))
        cross = np.cross(np.eye(3), axis)
        return np.eye(3) + 2 * transform.rotation.w * cross + 2 * cross @ cross, shift

    sensor, depth, colour = recorded_streams((link.topic for link in bag.connections), with_colour)
    # The name has had an underscore since SDK 2.26.
    units = first(f"{sensor}/option/Depth_Units/value", f"{sensor}/option/Depth Units/value")
    scale = float(f"{units.data:.6g}")
    viewer = between(camera(colour), placing(depth), placing(colour)) if colour else None
    topics = [f"{stream}/image/data" for stream in (depth, colour) if stream]
    return Rig(camera(depth), scale, first(f"{depth}/info").fps or 30, viewer), topics


def _shots(path: Path, topics: list[str], nanoseconds: int) -> Shots:
    with _open(path) as bag:
        for link, arrival, data in bag.messages(_links(bag, *topics), start=nanoseconds):
            image = _message(link, data)
            taken = image.header.stamp.sec + image.header.stamp.nanosec / 1e9
            yield Shot(arrival / 1e9, link.topic == topics[0], partial(image_of, image), taken)


def _depth_from(path: Path, topics: list[str], arrivals: Array, frame: int) -> Iterator[Shot]:
    return islice(
        _shots(path, topics, int(arrivals[frame])), frame - int(np.searchsorted(arrivals, arrivals[frame])), None
    )
