"""RealSense `.db3` recordings, read as the SQLite files that they are. The SDK's playback cannot pause safely."""

import io
import math
import re
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import PngImagePlugin

from sensors._runtime.files import sqlite_address
from sensors.core.arrays import Array
from sensors.core.errors import InputError, require
from sensors.core.stream import Frames
from sensors.formats.common.people import read_people
from sensors.formats.depth.realsense_streams import between, image_of, lens_camera, recorded_streams
from sensors.formats.depth.rgbd import Rig, Shot, recorded_depth, require_colour
from sensors.formats.options import ReadOptions

_OF_TOPIC = "FROM messages JOIN topics ON topics.id = topic_id WHERE name GLOB ? ORDER BY messages.id"


def read(path: Path, options: ReadOptions) -> list[Any] | None:
    if options.kind not in (None, "depth"):
        return read_people(path, options, captures, with_depth=True)
    rig, shots = _contents(path.absolute(), with_colour=False)
    with _database(path.absolute()) as database:
        colour = partial(_open_colour, path.absolute()) if _streams(database, with_colour=True)[2] else None
    return [recorded_depth(rig, [shot.time for shot in shots], partial(_from, shots), colour, options)]


def captures(path: Path, options: ReadOptions, start: float = -math.inf) -> Frames | None:
    """Colour with its depth from about `start` seconds on; None where depth alone is wanted."""
    if options.kind in (None, "depth"):
        return None
    rig, shots_since = _open_colour(path.absolute())
    return rig.frames(shots_since(start - 1 / rig.rate))


def _open_colour(path: Path) -> tuple[Rig, Callable[[float], Iterator[Shot]]]:
    rig, shots = _contents(path, with_colour=True)
    # The colour may be on a clock of its own, so only the depth's times tell where to start.
    latest = np.maximum.accumulate([shot.time if shot.is_depth else -np.inf for shot in shots])
    return require_colour(rig), lambda start: _from(shots, max(int(np.searchsorted(latest, start)) - 1, 0))


def _streams(database: sqlite3.Connection, with_colour: bool) -> tuple[str, str, str | None]:
    return recorded_streams((name for (name,) in database.execute("SELECT name FROM topics")), with_colour)


def _from(shots: list[Shot], frame: int) -> Iterator[Shot]:
    return (shots[place] for place in range(frame, len(shots)))


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(sqlite_address(path, "ro"), uri=True)) as database:
            yield database
    except InputError:
        raise
    except (sqlite3.Error, LookupError, ValueError, TypeError, struct.error) as error:
        raise InputError("is not a RealSense recording, or is damaged; record it again") from error


def _contents(path: Path, with_colour: bool) -> tuple[Rig, list[Shot]]:
    """The cameras, and every picture in order, in seconds from the first depth frame."""
    with _database(path) as database:

        def texts(topic: str) -> list[str]:
            return [
                data[8:].partition(b"\0")[0].decode()
                for (data,) in database.execute(f"SELECT data {_OF_TOPIC}", [topic])
            ]

        def facts(topic: str) -> dict[str, str]:
            return dict(re.findall(r"([^;=]+)=([^;]*)", texts(topic)[0]))

        def camera(stream: str) -> Any:
            lens = facts(f"{stream}/camera_info")
            numbers = (float(lens[name]) for name in ("width", "height", "fx", "fy", "ppx", "ppy"))
            return lens_camera(lens["model"], list(numbers), lens["coeffs"].split(","))

        def placing(stream: str) -> tuple[Array, Array]:
            turn, shift = (
                np.array(facts(f"{stream}/tf/*")[name].split(","), float) for name in ("rotation", "translation")
            )
            return turn.reshape(3, 3).T, shift

        sensor, depth, colour = _streams(database, with_colour)
        scale, rate = float(texts(f"{sensor}/option/Depth?Units/value")[0]), float(facts(f"{depth}/info")["fps"])
        viewer = between(camera(colour), placing(depth), placing(colour)) if colour else None
        rig = Rig(camera(depth), scale, rate or 30, viewer)
        pictures: list[tuple[int, str, float, bool]] = []
        for stream in filter(None, (depth, colour)):
            rows = database.execute(f"SELECT messages.id, type {_OF_TOPIC}", [f"{stream}/image/data*"]).fetchall()
            stamps = [
                float(re.findall(r"(?:^|;)timestamp=([^;]*)", text)[0]) for text in texts(f"{stream}/image/metadata")
            ]
            # A recording that was cut off may lack the stamp of its last picture.
            pictures += [(row, kind, stamp, stream == depth) for (row, kind), stamp in zip(rows, stamps, strict=False)]
        origin = pictures[0][2]
    return rig, [
        Shot((stamp - origin) / 1000, is_depth, partial(_picture, path, row, kind))
        for row, kind, stamp, is_depth in sorted(pictures)
    ]


def _picture(path: Path, row: int, kind: str) -> Array | None:
    with _database(path) as database:
        (data,) = database.execute("SELECT data FROM messages WHERE id = ?", [row]).fetchone()
    if not kind.endswith("CompressedImage"):
        return _uncompressed(data, kind)
    if (start := data.find(b"\x89PNG", 0, 200)) < 0:
        raise InputError("its pictures are packed in a way that body4d does not read; record Z16 and RGB8")
    try:
        picture = np.asarray(PngImagePlugin.PngImageFile(io.BytesIO(data[start:])))
    except (OSError, SyntaxError, ValueError):
        return None
    return picture if picture.ndim == 2 else np.ascontiguousarray(picture[..., :3])


def _uncompressed(data: bytes, kind: str) -> Array | None:
    types = _message_types()
    try:
        image = types.deserialize_cdr(data, kind)
    except Exception:  # rosbags raises errors of many kinds on damaged messages.
        return None
    return image_of(image)


@cache
def _message_types() -> Any:
    types = require("rosbags.typesys", "realsense")
    return types.get_typestore(types.Stores.ROS2_HUMBLE)
