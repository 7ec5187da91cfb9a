"""RealSense cameras, and what their recordings share with them."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np

from sensors.arrays import Array
from sensors.camera import Camera
from sensors.devices.frame import CameraError, Frames
from sensors.devices.rgbd import Rig, Shot, Shots, beside, require_colour
from sensors.errors import InputError, MissingExtraError, require

# The first frames take longer, while the camera sets its exposure.
START_MILLISECONDS, TIMEOUT_MILLISECONDS = 5000, 2000
_RATE, _WIDTH = 30, 848
_CHANNELS = {"rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4}
_DEPTH_ENCODINGS = ("z16", "mono16", "16uc1")
_PICTURES = re.compile(r"(/device_\d+/sensor_\d+)/(Depth|Color)_\d+(?=/image/data)")


def connected() -> list[str]:
    rs = _sdk()
    return [device.get_info(rs.camera_info.name) for device in _devices(rs)]


def stream(index: int, colour: bool) -> Frames:
    rs = _sdk()
    try:
        devices = _devices(rs)
        if index >= len(devices):
            raise CameraError("is not connected; plug it into USB 3, and see `body4d devices`")
        sensors = list(devices[index].query_sensors())
        rig, chosen = _choose(rs, sensors, colour)
        queue = rs.frame_queue(4, keep_frames=True)
        with ExitStack() as stack:
            # One sensor gives both streams in some cameras.
            for place in dict(chosen):
                sensors[place].open([profile for owner, profile in chosen if owner == place])
                stack.callback(_quietly, sensors[place].close)
                sensors[place].start(queue)
                stack.callback(_quietly, sensors[place].stop)
            yield from rig.frames(_shots(queue))
    except RuntimeError as error:
        raise CameraError(f"cannot be used ({error}); check its cable, and close other programs that use it") from error


def lens_camera(model: str, numbers: Sequence[float], coefficients: Iterable[Any]) -> Camera:
    """A camera from the SDK's name of a lens model, its width, height, fx, fy, ppx and ppy, and its coefficients."""
    distortion = tuple(map(float, coefficients))
    # The SDK's three Brown-Conrady models differ only in how the small tangential terms enter.
    if any(distortion) and not re.search("brown|plumb", model, re.IGNORECASE):
        raise InputError(f"its {model} lens is not supported; use a camera of the D400 or L500 series")
    width, height, fx, fy, cx, cy = numbers
    return Camera(int(width), int(height), fx, fy, cx, cy, distortion)


def between(colour: Camera, to_depth: tuple[Array, Array], to_colour: tuple[Array, Array]) -> Camera:
    """The colour camera in place, from the rotation and translation that lead to each stream from a common one."""
    rotation = to_colour[0] @ to_depth[0].T
    return beside(colour, rotation, to_colour[1] - rotation @ to_depth[1])


def recorded_streams(topics: Iterable[str], with_colour: bool) -> tuple[str, str, str | None]:
    """The topics under which a recording keeps its depth sensor, that sensor's depth, and the colour if wanted."""
    found = {match[2]: match for topic in topics if (match := _PICTURES.match(topic))}
    if "Depth" not in found:
        raise InputError("holds no RealSense depth; record it with the RealSense SDK, with depth switched on")
    return found["Depth"][1], found["Depth"][0], found["Color"][0] if with_colour and "Color" in found else None


def image_of(message: Any) -> Array | None:
    """The raw depth or RGB bytes in a ROS image; None if it is cut short."""
    encoding = message.encoding.lower()
    if encoding not in (*_CHANNELS, *_DEPTH_ENCODINGS):
        raise InputError(f"its pictures are in {message.encoding}; record depth as Z16 and colour as RGB8")
    row = message.width * _CHANNELS.get(encoding, 2)
    if message.data.size != message.height * message.step or message.step < row:
        return None
    rows = message.data.reshape(message.height, message.step)[:, :row]
    if encoding in _CHANNELS:
        return _rgb(rows.reshape(message.height, message.width, -1), encoding)
    return rows.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16, copy=False)


def _sdk() -> Any:
    try:
        return require("pyrealsense2", "realsense")
    except MissingExtraError as error:
        if sys.platform == "darwin":
            error.reason = "pyrealsense2 has no build for macOS; record on another system, and open the file here"
        raise


def _devices(rs: Any) -> list[Any]:
    return list(rs.context().query_devices())


def _choose(rs: Any, sensors: list[Any], colour: bool) -> tuple[Rig, list[tuple[int, Any]]]:
    """The cameras, and the sensor and profile of each stream."""
    depth = _best(sensors, rs.stream.depth, ["z16"], _RATE)
    if depth is None:
        raise InputError("has no depth stream; choose a depth camera from `body4d devices`")
    chosen, viewer = [depth], None
    if colour and (found := _best(sensors, rs.stream.color, list(_CHANNELS), depth[1].fps())):
        chosen.append(found)
        motion = depth[1].get_extrinsics_to(found[1])
        viewer = beside(_camera(found[1]), np.reshape(motion.rotation, (3, 3)).T, motion.translation)
    scale = float(f"{sensors[depth[0]].get_option(rs.option.depth_units):.6g}")
    rig = Rig(_camera(depth[1]), scale, depth[1].fps(), viewer)
    return require_colour(rig) if colour else rig, chosen


def _best(sensors: list[Any], kind: Any, formats: list[str], rate: int) -> tuple[int, Any] | None:
    def distance(offer: tuple[int, Any]) -> tuple[int, ...]:
        mode = offer[1]
        return abs(mode.fps() - rate), abs(mode.width() - _WIDTH), -mode.height(), formats.index(mode.format().name)

    offers = [
        (place, profile.as_video_stream_profile())
        for place, sensor in enumerate(sensors)
        for profile in sensor.get_stream_profiles()
        if profile.stream_type() == kind and profile.format().name in formats
    ]
    return min(offers, key=distance, default=None)


def _camera(profile: Any) -> Camera:
    lens = profile.get_intrinsics()
    return lens_camera(lens.model.name, [lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy], lens.coeffs)


def _shots(queue: Any) -> Shots:
    arrived, frame = queue.try_wait_for_frame(START_MILLISECONDS)
    while arrived:
        # Copied, since the SDK needs its buffers back.
        encoding, picture = frame.profile.format().name, np.array(frame.get_data())
        decode = partial(_rgb, picture, encoding) if encoding in _CHANNELS else picture.view
        yield Shot(frame.timestamp / 1000, encoding not in _CHANNELS, decode)
        arrived, frame = queue.try_wait_for_frame(TIMEOUT_MILLISECONDS)
    raise CameraError("has stopped sending frames; check its USB cable")


def _rgb(picture: Array, encoding: str) -> Array:
    return np.ascontiguousarray(picture[..., :3] if encoding.startswith("rgb") else picture[..., 2::-1])


def _quietly(release: Callable[[], None]) -> None:
    """An unplugged camera cannot be stopped, and need not be."""
    with suppress(RuntimeError):
        release()
