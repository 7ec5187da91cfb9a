"""Azure Kinect, and Orbbec Femto through its K4A wrapper."""

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from sensors.camera import Camera
from sensors.devices.frame import CameraError, Frames
from sensors.devices.rgbd import Rig, beside
from sensors.errors import InputError, require

TIMEOUT_MILLISECONDS = 2000
# For each (width, height) of depth: the side of the binned sensor, and the corner of the crop from it.
_DEPTH_MODES = {
    (320, 288): (512, 96, 90),
    (640, 576): (1024, 192, 180),
    (512, 512): (512, 0, 0),
    (1024, 1024): (1024, 0, 0),
}
_DEPTH_SIZE, _COLOUR_SIZE = (640, 576), (1280, 720)


def connected() -> list[str]:
    return ["Azure Kinect or Orbbec Femto"] * require("pyk4a", "azure").connected_device_count()


def stream(index: int, colour: bool) -> Frames:
    k4a = require("pyk4a", "azure")
    config = k4a.Config(
        color_resolution=k4a.ColorResolution.RES_720P if colour else k4a.ColorResolution.OFF,
        color_format=k4a.ImageFormat.COLOR_BGRA32,
        depth_mode=k4a.DepthMode.NFOV_UNBINNED,
        camera_fps=k4a.FPS.FPS_30,
        synchronized_images_only=False,
    )
    device, cause = (
        k4a.PyK4A(config, device_id=index),
        "cannot be opened; plug in its power and USB 3, and close other programs that use it",
    )
    try:
        device.start()
        rig = calibrated_rig(device.calibration_raw, _DEPTH_SIZE, _COLOUR_SIZE if colour else None, 30)
        cause = "has stopped sending frames; check its power and USB cables"
        while True:
            capture = device.get_capture(timeout=TIMEOUT_MILLISECONDS)
            depth, bgra = capture.depth, capture.color if colour else None
            microseconds = capture.color_timestamp_usec if depth is None else capture.depth_timestamp_usec
            yield rig.frame(microseconds / 1e6, depth, None if bgra is None else np.ascontiguousarray(bgra[..., 2::-1]))
    except k4a.K4AException as error:
        raise CameraError(cause) from error
    finally:
        _release(device, k4a)


@lru_cache(maxsize=8)
def calibrated_rig(text: str, depth_size: tuple[int, int], colour_size: tuple[int, int] | None, rate: float) -> Rig:
    """The cameras of a factory calibration, in the modes that have these (width, height)."""
    if depth_size not in _DEPTH_MODES:
        raise InputError(f"no depth mode has {depth_size[0]} x {depth_size[1]} pixels; use the unscaled recording")
    try:
        depth, colour = json.loads(text.rstrip("\0"))["CalibrationInformation"]["Cameras"][:2]
        side, left, top = _DEPTH_MODES[depth_size]
        camera, viewer = _camera(depth, depth_size, (side, side), (left, top)), None
        if colour_size:
            # Every colour mode takes the sensor's whole width and the middle of its height.
            width, height = colour_size
            whole = width * colour["SensorHeight"] / colour["SensorWidth"]
            viewer = _camera(colour, colour_size, (width, whole), (0, (whole - height) / 2))
            viewer = beside(viewer, colour["Rt"]["Rotation"], colour["Rt"]["Translation"])
    except (LookupError, TypeError, ValueError, ZeroDivisionError, RecursionError) as error:
        raise InputError("its calibration is damaged; record it again") from error
    return Rig(camera, 0.001, rate, viewer)


def _camera(entry: Any, size: tuple[int, int], sensor: tuple[float, float], corner: tuple[float, float]) -> Camera:
    cx, cy, fx, fy, k1, k2, k3, k4, k5, k6, _, _, p2, p1 = entry["Intrinsics"]["ModelParameters"][:14]
    centre = cx * sensor[0] - corner[0] - 0.5, cy * sensor[1] - corner[1] - 0.5
    return Camera(*size, fx * sensor[0], fy * sensor[1], *centre, (k1, k2, p1, p2, k3, k4, k5, k6))


def _release(device: Any, k4a: Any) -> None:
    with suppress(k4a.K4AException):
        if device.is_running:
            device.stop()
    # pyk4a leaves the device open when starting or stopping fails, and tries again when it is collected.
    device.is_running = False
    with suppress(k4a.K4AException):
        if device.opened:
            device.close()
