"""Recordings are real or written as the camera's recorder does. The live camera is a stand-in for pyk4a 1.5."""

import json
import pickle
import sys
from fractions import Fraction
from itertools import islice
from types import SimpleNamespace

import av
import numpy as np
import pytest

from sensors import InputError, load
from sensors.converting import convert
from sensors.devices import CameraError, azure, open_source
from sensors.formats.depth import azure_mkv
from sensors.formats.depth.azure_calibration import calibrated_rig
from sensors.formats.depth.rgbd import Shot, _paired
from sensors.formats.options import ReadOptions

PEOPLE = ReadOptions(kind="skeleton")


def entry(focal, size, shift):
    numbers = [0.5, 0.5, focal, focal * size[0] / size[1], *[0] * 10]
    placing = {"Rotation": np.eye(3).ravel().tolist(), "Translation": [shift, 0, 0]}
    return {"Intrinsics": {"ModelParameters": numbers}, "Rt": placing, "SensorWidth": size[0], "SensorHeight": size[1]}


CALIBRATION = json.dumps(
    {"CalibrationInformation": {"Cameras": [entry(0.5, (1024, 1024), 0), entry(0.5, (4096, 3072), -0.032)]}}
)


def write_recording(path, captures, codec="rawvideo", offset="500000000", calibration=CALIBRATION):
    """Each capture is (milliseconds, whether it has depth, whether it has colour). Its number is in its pixels."""
    with av.open(str(path), "w", options={"allow_raw_vfw": "1", "write_crc32": "0"}) as container:
        container.metadata["K4A_START_OFFSET_NS"] = offset
        streams = {}
        for title, name, pixels, size in (
            ("COLOR", "mjpeg", "yuvj422p", (320, 180)),
            ("DEPTH", codec, "gray16be" if codec == "rawvideo" else "gray16le", (320, 288)),
        ):
            streams[title] = stream = container.add_stream(name, 10, width=size[0], height=size[1], pix_fmt=pixels)
            stream.metadata["title"], stream.codec_context.time_base = title, Fraction(1, 1000)
        container.add_attachment("calibration.json", "application/octet-stream", calibration.encode())
        for number, (milliseconds, *present) in enumerate(captures):
            depth = av.VideoFrame.from_ndarray(np.full((288, 320), 1000 + number, np.uint16), "gray16le")
            colour = av.VideoFrame.from_ndarray(np.full((180, 320, 3), [200, 0, 5 * number], np.uint8), "rgb24")
            for title, picture, wanted in zip(("DEPTH", "COLOR"), (depth, colour), present, strict=True):
                picture.pts, picture.time_base = milliseconds, Fraction(1, 1000)
                container.mux(streams[title].encode(picture) if wanted else [])
    if codec == "rawvideo":
        data = bytearray(path.read_bytes())
        header = data.index(np.array([40, 320], "<i4").tobytes())
        data[header + 8 : header + 12], data[header + 16 : header + 20] = (288).to_bytes(4, "little"), b"b16g"
        path.write_bytes(data)
    return path


@pytest.mark.parametrize("codec", ["rawvideo", "ffv1"])
def test_depth_is_read_in_any_order_and_seeking_passes_dropped_frames(tmp_path, codec):
    stamps = [100 * frame for frame in range(44) if frame not in (14, 15, 16)]
    path = write_recording(tmp_path / "take.mkv", [(stamp, True, True) for stamp in stamps], codec)
    sequence = pickle.loads(pickle.dumps(load(path)))
    np.testing.assert_allclose(sequence.times, np.array(stamps) / 1000 + 0.5)
    order = [0, 1, 1, 40, 20, 23, 2]
    assert [sequence.raw(frame)[9, 9] - 1000 for frame in order] == order
    with open_source(path, "depth") as source:
        source.seek(2)
        assert next(source).time == pytest.approx(2.2)
    paired = next(frame for frame in azure_mkv.captures(path, PEOPLE, 2.0) if frame.time >= 2)
    assert (paired.time, np.median(paired.depth.raw()[40:-40, 100:-100])) == (pytest.approx(2.2), 1014)


def test_incomplete_captures_come_empty_and_a_cut_file_stops_cleanly(tmp_path):
    present = [(True, True), (True, False), (False, True), (True, True), (True, True)]
    path = write_recording(tmp_path / "take.mkv", [(100 * frame, *flags) for frame, flags in enumerate(present)])
    frames = list(azure_mkv.captures(path, PEOPLE))
    assert [frame.depth is not None and frame.colour is not None for frame in frames] == [
        True,
        False,
        False,
        True,
        True,
    ]
    np.testing.assert_allclose(frames[3].colour[90, 160], [200, 0, 15], atol=4)
    path.write_bytes(path.read_bytes()[:-50_000])
    assert [frame.raw()[0, 0] for frame in load(path)] == [1000, 1001, 1003]


@pytest.mark.parametrize("codec", ["rawvideo", "ffv1"])
def test_each_depth_frame_has_its_own_colour_or_none_also_once_converted(tmp_path, codec):
    captures = [(100 * frame, frame != 3, frame not in (1, 38)) for frame in range(42)]
    path = write_recording(tmp_path / "take.mkv", captures, codec)
    convert(path, tmp_path / "take.b4d")
    for sequence in (pickle.loads(pickle.dumps(load(path, rate=5))), load(tmp_path / "take.b4d")):
        for frame in (0, 2, 2, 39, 40, 3, 20):
            number = sequence.raw(frame)[0, 0] - 1000
            np.testing.assert_allclose(sequence.colour(frame)[160, 160], [200, 0, 5 * number], atol=3)
        assert sequence.colour(1) is None and sequence.colour(37) is None
        assert not sequence.colour(0)[0].any()


def test_a_damaged_colour_calibration_leaves_the_depth_usable(tmp_path):
    path = write_recording(tmp_path / "a.mkv", [(0, True, True)], calibration=CALIBRATION.replace("3072", "null"))
    assert "cannot be read" in convert(path, tmp_path / "a.b4d").notes[0]
    assert load(tmp_path / "a.b4d").raw()[0, 0] == 1000


def test_the_colour_camera_is_the_one_that_the_sdk_reports():
    """The SDK's figures for one device at 1080p, from pointCloudGen/calib.md in panispani/3DReconstruct."""
    colour = entry(0.5, (4096, 3072), 0)
    colour["Intrinsics"]["ModelParameters"][:4] = 0.4967627227, 0.5108628273, 0.4709070623, 0.6274453998
    text = json.dumps({"CalibrationInformation": {"Cameras": [entry(0.5, (1024, 1024), 0), colour]}})
    camera = calibrated_rig(text, (640, 576), (1920, 1080), 30).colour
    assert (camera.cx, camera.cy, camera.fx, camera.fy) == pytest.approx((953.2844, 555.1425, 904.1415, 903.5214))


def test_the_real_recording(data):
    path = data / "format-samples/sensors/azure-kinect/recording.mkv"
    sequence = load(path)
    camera = sequence.camera
    assert sequence.times[0] == pytest.approx(0.463945 + 0.336277)
    np.testing.assert_allclose([camera.fx, camera.fy, camera.cx, camera.cy], [504.6, 504.7, 332.8, 348.8], atol=0.06)
    with av.open(str(path)) as container:
        np.testing.assert_array_equal(sequence.raw(), next(container.decode(video=1)).to_ndarray())
    (frame,) = azure_mkv.captures(path, PEOPLE)
    # The mug covers this part of the colour picture, and the wall the part above it.
    under = np.nanmedian(frame.depth.depth()[np.array([340, 410]) * 594 // 720, 300:400], axis=1)
    assert under[0] > 2 * under[1]


@pytest.fixture
def kinect(monkeypatch):
    class K4AException(Exception):
        pass

    class PyK4A:
        calibration = SimpleNamespace(
            get_camera_matrix=lambda kind: np.array(
                [[[512, 0, 319.5], [0, 512, 331.5], [0, 0, 1]], [[640, 0, 639.5], [0, 640, 359.5], [0, 0, 1]]][kind]
            ),
            get_distortion_coefficients=lambda kind: np.zeros(8),
            get_extrinsic_parameters=lambda source, target: (np.eye(3), np.array([[0.032 * (source - target), 0, 0]])),
        )

        def __init__(self, config, device_id):
            self.number, self.opened, self.is_running, self.config = device_id, False, False, config
            module.device = self

        def start(self):
            self.opened = self.number == 0
            if not self.opened:
                raise K4AException
            self.is_running = True

        def get_capture(self, timeout):
            assert timeout > 0
            if not module.captures:
                raise K4AException
            return module.captures.pop(0)

        def stop(self):
            self.opened = self.is_running = False

    def capture(microseconds, depth, colour):
        return SimpleNamespace(
            depth=np.full((576, 640), 2000, np.uint16) if depth else None,
            color=np.full((720, 1280, 4), [1, 2, 3, 255], np.uint8) if colour else None,
            depth_timestamp_usec=microseconds * depth,
            color_timestamp_usec=microseconds * colour,
        )

    module = SimpleNamespace(
        K4AException=K4AException,
        PyK4A=PyK4A,
        Config=SimpleNamespace,
        CalibrationType=SimpleNamespace(DEPTH=0, COLOR=1),
        ColorResolution=SimpleNamespace(OFF=0, RES_720P=1),
        ImageFormat=SimpleNamespace(COLOR_BGRA32=3),
        DepthMode=SimpleNamespace(NFOV_UNBINNED=2),
        FPS=SimpleNamespace(FPS_30=2),
        connected_device_count=lambda: 1,
        capture=capture,
        captures=[capture(100_000, True, True), capture(133_333, False, True)],
    )
    monkeypatch.setitem(sys.modules, "pyk4a", module)
    return module


def test_the_live_camera_aligns_depth_and_is_released_when_unplugged(kinect):
    frames = azure.stream(0, colour=True)
    whole, partial = next(frames), next(frames)
    assert (whole.time, whole.colour[0, 0].tolist(), partial.time, partial.depth) == (0.1, [3, 2, 1], 0.133333, None)
    assert whole.depth.size == (576, 1024)
    np.testing.assert_allclose(whole.depth.points()[287, 511], [0.03, 0.002, -2], atol=1e-3)
    with pytest.raises(CameraError, match="stopped sending"):
        next(frames)
    assert not kinect.device.opened
    with pytest.raises(CameraError, match="cannot be opened"):
        next(azure.stream(len(azure.connected()), colour=False))


@pytest.mark.parametrize("asked", [[], ["--colour"]])
def test_a_camera_s_colour_is_switched_on_and_recorded_only_when_asked(kinect, cli, tmp_path, asked):
    kinect.captures = [kinect.capture(100_000 + 33_333 * frame, True, True) for frame in range(2)]
    take = tmp_path / "a.b4d"
    result = cli("record", "azure", "-o", take, "--as", "depth", "--countdown", 0, "--seconds", 1e-7, *asked)
    assert result.exit_code == 0 and kinect.device.config.color_resolution == bool(asked)
    assert load(take).size == (576, 640)
    assert load(take).colour()[300, 300].tolist() == [3, 2, 1] if asked else load(take).colours is None


def test_a_femto_with_no_timestamps_runs_on_the_computers_clock(kinect):
    kinect.captures = [kinect.capture(0, True, False) for _ in range(3)]
    times = [frame.time for frame in islice(azure.stream(0, colour=False), 3)]
    assert (np.diff(times) > 0).all()


def test_a_femto_recording_with_unix_time_and_stray_bytes_after_its_calibration(tmp_path):
    captures = [(0, True, True), (100, True, True)]
    path = write_recording(tmp_path / "a.mkv", captures, offset="1730796756988167000", calibration=CALIBRATION + "\0x}")
    np.testing.assert_allclose(load(path).times, [0, 0.1])


def test_a_missing_library_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyk4a", None)
    with pytest.raises(InputError, match=r"pip install.*azure"):
        azure.connected()


def test_pictures_that_are_late_or_on_another_clock_are_paired():

    def pairs(*shots):
        found = _paired([Shot(time, kind == "d", list) for kind, time in shots], 0.5)
        return [(depth.time, colour.time) for depth, colour in found if depth and colour]

    assert pairs(("d", 1), ("d", 2), ("d", 3), ("c", 1.2), ("c", 3.2)) == [(1, 1.2), (3, 3.2)]
    assert pairs(("d", 1), ("d", 2), ("c", 900), ("d", 3), ("c", 901)) == [(2, 900), (3, 901)]
