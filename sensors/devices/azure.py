"""Azure Kinect, and Orbbec Femto through its K4A wrapper."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from sensors.core.camera import Camera
from sensors.core.errors import require
from sensors.core.stream import CameraError, Frames
from sensors.formats.depth.rgbd import Rig, beside

TIMEOUT_MILLISECONDS = 2000
_DEPTH_SIZE, _COLOUR_SIZE = (640, 576), (1280, 720)


def connected() -> list[str]:
    return ["Azure Kinect or Orbbec Femto"] * require("pyk4a", "azure").connected_device_count()


def stream(index: int, colour: bool, aligned: bool = True) -> Frames:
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
        rig = replace(_rig(device.calibration, k4a.CalibrationType, colour), aligned=aligned)
        cause = "has stopped sending frames; check its power and USB cables"
        has_clock = None
        while True:
            capture = device.get_capture(timeout=TIMEOUT_MILLISECONDS)
            depth, bgra = capture.depth, capture.color if colour else None
            microseconds = capture.color_timestamp_usec if depth is None else capture.depth_timestamp_usec
            # A Femto stamps every capture with zero on Windows, until its maker's metadata script has been run.
            if has_clock is None:
                has_clock = microseconds > 0
            seconds = microseconds / 1e6 if has_clock else time.perf_counter()
            if aligned or depth is not None:
                yield rig.frame(seconds, depth, None if bgra is None else bgra[..., 2::-1])
    except k4a.K4AException as error:
        raise CameraError(cause) from error
    finally:
        _release(device, k4a)


def _rig(calibration: Any, kinds: Any, colour: bool) -> Rig:
    """From the SDK's getters, since the calibration's text can end in garbage on a Femto."""

    def camera(kind: Any, size: tuple[int, int]) -> Camera:
        (fx, _, cx), (_, fy, cy), _ = calibration.get_camera_matrix(kind)
        return Camera(*size, fx, fy, cx, cy, tuple(calibration.get_distortion_coefficients(kind)))

    viewer = None
    if colour:
        rotation, metres = calibration.get_extrinsic_parameters(kinds.DEPTH, kinds.COLOR)
        viewer = beside(camera(kinds.COLOR, _COLOUR_SIZE), rotation, np.ravel(metres))
    return Rig(camera(kinds.DEPTH, _DEPTH_SIZE), 0.001, 30, viewer)


def _release(device: Any, k4a: Any) -> None:
    with suppress(k4a.K4AException):
        if device.is_running:
            device.stop()
    # pyk4a leaves the device open when starting or stopping fails, and tries again when it is collected.
    device.is_running = False
    with suppress(k4a.K4AException):
        if device.opened:
            device.close()
