"""The camera here is the SDK's own software device."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest

from sensors import InputError, load
from sensors.devices import CameraError, cameras, realsense
from sensors.formats.depth import realsense_bag, realsense_db3
from sensors.formats.options import ReadOptions

rs = pytest.importorskip("pyrealsense2")
PEOPLE = ReadOptions(kind="skeleton")
TURN = np.array([[np.cos(0.05), 0, np.sin(0.05)], [0, 1, 0], [-np.sin(0.05), 0, np.cos(0.05)]])


class SoftwareCamera:
    def __init__(self):
        self.device, self.sensors, self.profiles = rs.software_device(), [], []
        for place, (kind, layout) in enumerate([(rs.stream.depth, rs.format.z16), (rs.stream.color, rs.format.bgr8)]):
            lens, stream = rs.intrinsics(), rs.video_stream()
            lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 64, 48, 60, 60, 32, 24
            stream.type, stream.uid, stream.fmt, stream.bpp, stream.intrinsics = kind, place, layout, 2 + place, lens
            stream.width, stream.height, stream.fps, stream.index = 64, 48, 30, 0
            self.sensors.append(self.device.add_sensor(kind.name))
            self.profiles.append(self.sensors[-1].add_video_stream(stream, True))
        self.sensors[0].add_read_only_option(rs.option.depth_units, 0.00025)
        self.motion = rs.extrinsics()
        self.motion.rotation, self.motion.translation = TURN.T.ravel().tolist(), [0.015, 0, 0]
        self.profiles[0].register_extrinsics_to(self.profiles[1], self.motion)

    def send(self, number, streams=(0, 1)):
        pictures = np.full((48, 64), 4000 + number, np.uint16), np.full((48, 64, 3), [number, 7, 200], np.uint8)
        for place in streams:
            frame = rs.software_video_frame()
            frame.pixels, frame.bpp, frame.stride = pictures[place], 2 + place, 64 * (2 + place)
            frame.timestamp, frame.frame_number, frame.depth_units = 5000 + 40 * number, number + 1, 0.00025
            frame.domain, frame.profile = (
                rs.timestamp_domain.hardware_clock,
                self.profiles[place].as_video_stream_profile(),
            )
            self.sensors[place].on_video_frame(frame)


def check_capture(frame, camera, number):
    assert frame.colour[0, 0].tolist() == [200, 7, number]
    theirs = rs.rs2_transform_point_to_point(camera.motion, [0.1, 0.2, 1.0])
    np.testing.assert_allclose(
        frame.depth.camera.from_scene(np.array([0.1, -0.2, -1])) * [1, -1, -1], theirs, atol=1e-5
    )
    assert np.median(frame.depth.cloud()[:, 2]) == pytest.approx(-(4000 + number) * 0.00025, abs=1e-3)


@pytest.mark.parametrize("aligned", [True, False])
def test_the_live_driver(monkeypatch, aligned):
    camera, shots = SoftwareCamera(), realsense._shots

    def once_started(queue):
        sender = threading.Thread(target=lambda: [camera.send(number) for number in range(2)])
        sender.start()
        sender.join()
        return shots(queue)

    monkeypatch.setattr(realsense, "_devices", lambda _: [camera.device])
    monkeypatch.setattr(realsense, "_shots", once_started)
    monkeypatch.setattr(realsense, "TIMEOUT_MILLISECONDS", 50)
    frames = realsense.stream(0, colour=True, aligned=aligned)
    for number in range(2):
        frame = next(frames)
        if aligned:
            check_capture(frame, camera, number)
        else:
            assert (frame.depth.raw() == 4000 + number).all() and frame.depth.colour()[24, 32, 2] == number
    assert frame.time == pytest.approx(5.04)
    with pytest.raises(CameraError, match="stopped sending"):
        next(frames)
    assert not any(sensor.get_active_streams() for sensor in camera.sensors)
    with pytest.raises(CameraError, match="not connected"):
        next(realsense.stream(1, colour=False))


@pytest.mark.parametrize("compressed", [True, False])
def test_a_recording_made_by_the_sdk(tmp_path, compressed):
    camera, path = SoftwareCamera(), tmp_path / "take #1.db3"
    recorder = rs.recorder(str(path), camera.device, compressed)
    for sensor, profile in zip(camera.sensors, camera.profiles, strict=True):
        sensor.open(profile)
        sensor.start(rs.frame_queue())
    for number in (0, 1, 2, 5):
        camera.send(number, (0,) if number == 1 else (0, 1))
    for sensor in camera.sensors:
        sensor.stop()
        sensor.close()
    del recorder
    sequence = load(path)
    np.testing.assert_allclose(sequence.times, [0, 0.04, 0.08, 0.2])
    assert [sequence.raw(frame)[3, 3] for frame in (3, 0, 1)] == [4005, 4000, 4001]
    frames = list(realsense_db3.captures(path, PEOPLE))
    assert [frame.colour is None for frame in frames] == [False, True, False, False]
    check_capture(frames[3], camera, 5)
    assert [sequence.colour(frame)[24, 32].tolist() for frame in (3, 0, 2)] == [[200, 7, 5], [200, 7, 0], [200, 7, 2]]
    assert sequence.colour(1) is None


def test_the_real_bag_agrees_with_the_sdk(data):
    path = data / "format-samples/sensors/realsense/single_depth_color_640x480.bag"
    sequence = load(path)
    assert (len(sequence), sequence.scale, sequence.camera.fx) == (2, 0.001, pytest.approx(390.431, abs=1e-3))
    assert 0.5 < np.nanmedian(sequence.depth(1)) < 3
    assert sequence.colour(0).shape == (480, 640, 3) and sequence.colour(1) is None
    # Where the SDK's playback of this file puts (0.1, 0.2, 1) in the colour camera. It aborts when it is closed.
    theirs = [0.1251615, 0.2017956, 0.9992266]
    with realsense_bag._open(path) as bag:
        viewer = realsense_bag._rig(bag, with_colour=True)[0].colour
    np.testing.assert_allclose(viewer.from_scene(np.array([0.1, -0.2, -1])) * [1, -1, -1], theirs, atol=1e-5)


def test_a_bag_of_a_recent_sdk(data):
    path = data / "file-cases/realsense-new-bag/new.bag"
    np.testing.assert_allclose([np.median(frame.depth()) for frame in load(path)], [2, 2.001, 2.002, 2.003], atol=1e-6)
    assert [frame.colour[0, 0, 0] for frame in realsense_bag.captures(path, PEOPLE)] == [0, 1, 2, 3]
    assert [load(path).colour_picture(frame).rgb()[0, 0, 0] for frame in (3, 0, 1)] == [3, 0, 1]


def test_a_camera_without_usb_permission_is_listed_with_the_remedy_beside_the_others(monkeypatch):
    class Devices:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            if index == 0:
                raise RuntimeError("failed to set power state")
            return SimpleNamespace(get_info=lambda _: "D435")

    monkeypatch.setattr(realsense, "_devices", lambda _: Devices())
    monkeypatch.setattr(realsense, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(cameras, "DRIVERS", {"realsense": cameras.DRIVERS["realsense"]})
    monkeypatch.setattr(cameras, "require", lambda *_: None)
    refused, usable = cameras.survey()
    assert "udev" in refused.missing and usable.source == "realsense:1" and "udev" not in str(usable.missing)


@pytest.mark.parametrize("name", ["take.bag", "take.db3"])
def test_other_files_are_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"nothing of the kind" * 99)
    with pytest.raises(InputError, match="RealSense recording"):
        load(tmp_path / name)
