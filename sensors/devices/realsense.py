"""RealSense cameras."""

import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sensors.core.camera import Camera
from sensors.core.errors import InputError, MissingExtraError, require
from sensors.core.stream import CameraError, Frames
from sensors.formats.depth.realsense_streams import COLOUR_CHANNELS, lens_camera, to_rgb
from sensors.formats.depth.rgbd import Rig, Shot, Shots, beside, require_colour

# The first frames take longer, while the camera sets its exposure.
START_MILLISECONDS, TIMEOUT_MILLISECONDS = 5000, 2000
_RATE, _WIDTH = 30, 848


def connected() -> list[str | CameraError]:
    rs = _sdk()
    try:
        devices = _devices(rs)
    except RuntimeError as error:
        raise _unusable(error) from error
    found: list[str | CameraError] = []
    # The SDK opens a camera when it is taken from the list, so each can fail by itself.
    for index in range(len(devices)):
        try:
            found.append(devices[index].get_info(rs.camera_info.name))
        except RuntimeError as error:
            found.append(_unusable(error))
    return found


def stream(index: int, colour: bool, aligned: bool = True) -> Frames:
    rs = _sdk()
    try:
        devices = _devices(rs)
        if index >= len(devices):
            raise CameraError("is not connected; plug it into USB 3, and see `body4d devices`")
        sensors = list(devices[index].query_sensors())
        rig, chosen = _choose(rs, sensors, colour)
        rig = require_colour(rig) if colour and aligned else replace(rig, aligned=aligned)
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
        raise _unusable(error) from error


def _unusable(error: RuntimeError) -> CameraError:
    remedy = "check its cable, and close other programs that use it"
    if sys.platform == "linux":
        remedy += ". For USB permission, copy librealsense's 99-realsense-libusb.rules to /etc/udev/rules.d and replug"
    return CameraError(f"cannot be used ({' '.join(str(error).split())}); {remedy}")


def _sdk() -> Any:
    try:
        return require("pyrealsense2", "realsense")
    except MissingExtraError as error:
        if sys.platform == "darwin":
            error.reason = "pyrealsense2 has no build for macOS; record on another system, and open the file here"
        raise


def _devices(rs: Any) -> Any:
    return rs.context().query_devices()


def _choose(rs: Any, sensors: list[Any], colour: bool) -> tuple[Rig, list[tuple[int, Any]]]:
    """The cameras, and the sensor and profile of each stream."""
    depth = _best(sensors, rs.stream.depth, ["z16"], _RATE)
    if depth is None:
        raise InputError("has no depth stream; choose a depth camera from `body4d devices`")
    chosen, viewer = [depth], None
    if colour and (found := _best(sensors, rs.stream.color, list(COLOUR_CHANNELS), depth[1].fps())):
        chosen.append(found)
        motion = depth[1].get_extrinsics_to(found[1])
        viewer = beside(_camera(found[1]), np.reshape(motion.rotation, (3, 3)).T, motion.translation)
    scale = float(f"{sensors[depth[0]].get_option(rs.option.depth_units):.6g}")
    return Rig(_camera(depth[1]), scale, depth[1].fps(), viewer), chosen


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
        decode = partial(to_rgb, picture, encoding) if encoding in COLOUR_CHANNELS else picture.view
        yield Shot(frame.timestamp / 1000, encoding not in COLOUR_CHANNELS, decode)
        arrived, frame = queue.try_wait_for_frame(TIMEOUT_MILLISECONDS)
    raise CameraError("has stopped sending frames; check its USB cable")


def _quietly(release: Callable[[], None]) -> None:
    """An unplugged camera cannot be stopped, and need not be."""
    with suppress(RuntimeError):
        release()
