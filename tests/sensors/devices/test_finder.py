import json
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from sensors import InputError, load, load_tracks
from sensors.anatomy.layouts import as_layout
from sensors.core.arrays import lengths, unit
from sensors.core.camera import Camera
from sensors.core.depth import DepthSequence
from sensors.devices import Frame
from sensors.devices.recording import mirrored
from sensors.tracking import landmarker
from sensors.tracking.finder import PeopleFinder

pytestmark = pytest.mark.usefixtures("bundles")


def knee_angles(sequence):
    hip, knee, ankle = (sequence.joint(f"right_{joint}") for joint in ("hip", "knee", "ankle"))
    return np.degrees(np.arccos((unit(knee - hip) * unit(ankle - knee)).sum(axis=1)))


@pytest.fixture(scope="module")
def upright(squat, write_video, tmp_path_factory, bundles):
    return load(write_video(tmp_path_factory.mktemp("video") / "upright.mp4", squat))


def test_a_real_squat_is_upright_on_the_floor_and_tracked_near_the_published_output(upright, data):
    expected = np.array(json.loads((data / "videos/tfjs-models/pose_squats_3d.full.json").read_text()))[5:13]
    assert lengths(upright.as_tracked().positions - expected * [1, -1, -1]).mean() < 0.07
    assert upright.times == pytest.approx(np.arange(8) / 5)
    assert upright.reconstructed and not upright.centred
    assert np.abs(upright.select(["left_heel", "right_heel"]).positions[..., 1]).max() < 0.1
    assert (upright.joint("left_shoulder") - upright.joint("right_shoulder"))[:, 0].min() > 0.15
    assert np.ptp(knee_angles(upright)) > 40


def test_the_same_pose_in_a_wide_and_in_a_rotated_video_has_the_same_angles(upright, squat, write_video, tmp_path):
    wide = [np.pad(picture, [(0, 0), (388, 388), (0, 0)], constant_values=160) for picture in squat]
    sideways = [np.rot90(picture) for picture in squat]
    for path in (
        write_video(tmp_path / "wide.mp4", wide),
        write_video(tmp_path / "phone.mov", sideways, codec="libx265", display={"degrees": -90}),
    ):
        assert np.abs(knee_angles(load(path)) - knee_angles(upright)).mean() < 6


def test_two_people_are_two_tracks_with_the_larger_first(squat, write_video, tmp_path):
    small = np.pad(squat[0][np.arange(480) * 4 // 3][:, np.arange(270) * 4 // 3], [(160, 0), (0, 0), (0, 0)], "edge")
    tracks = load_tracks(write_video(tmp_path / "two.mp4", [np.hstack([small, picture]) for picture in squat]))
    assert len(tracks) == 2 and min(map(len, tracks)) >= 6
    assert np.ptp(knee_angles(tracks[0])) > 40 > np.ptp(knee_angles(tracks[1]))


def test_someone_who_comes_in_later_is_found_soon_and_alike_on_any_number_of_threads(squat, monkeypatch):
    monkeypatch.setenv("BODY4D_THREADS", "2")
    others = [np.zeros_like(squat[0])] * 2 + [squat[0]] * 4
    frames = [Frame(n / 10, colour=np.hstack([squat[0], other])) for n, other in enumerate(others)]
    with PeopleFinder() as finder:
        overlapped = list(finder.find_all(frames))
    with PeopleFinder() as finder:
        last = list(map(finder.find, frames))[-1]
    assert [len(frame.tracks) for frame in overlapped] == [1, 1, 1, 2, 2, 2]
    np.testing.assert_array_equal(list(last.pixels.values()), list(overlapped[-1].pixels.values()))


def test_the_network_without_its_mask_finds_the_same_body(squat, monkeypatch):
    def pixels():
        with closing(landmarker.Landmarker("pose", 1)) as one:
            return one.detect(squat[0], 0)[0].pixels

    pruned = pixels()
    monkeypatch.setattr(landmarker, "_without_segmentation", bytes)
    np.testing.assert_array_equal(pruned, pixels())


def test_a_lone_bodys_visibility_falls_at_once_when_its_legs_are_hidden(squat):
    hidden = squat[0].copy()
    hidden[int(0.6 * len(hidden)) :] = 0
    ankles = []
    for most in (1, 2):
        with closing(landmarker.Landmarker("pose", most)) as one:
            bodies = [one.detect(picture, 0)[0] for picture in (squat[0], hidden, hidden)]
        ankles.append([body.confidence[27:29].mean() for body in bodies])
    assert ankles[1][2] < ankles[1][0] - 0.4
    np.testing.assert_allclose(*ankles, atol=0.2)


def test_odd_times_and_padded_rows_work_and_what_is_out_of_view_is_missing(squat, capfd):
    with PeopleFinder(people=1) as finder:
        for time in (-1, -1, -0.9999, 0):
            frame = finder.find(Frame(time, colour=squat[0][:340, 20:]))
            assert frame.tracks[0].times.tolist() == [time]
        assert finder.find(Frame(1e17, colour=squat[0][:340, 20:])).tracks
    body = frame.tracks[0]
    assert np.isnan(body.joint("left_ankle")).all() and np.isfinite(body.joint("left_elbow")).all()
    assert capfd.readouterr().err == ""
    left, right = body.layout.indices(["left_wrist", "right_wrist"])
    assert mirrored(frame).pixels[0][left] == pytest.approx(frame.pixels[0][right] * [-1, 1] + [339, 0])


def test_with_depth_the_body_is_placed_in_true_metres(squat):
    depth = DepthSequence(np.full((320, 180), 2500), Camera(180, 320, 300, 300, 89.5, 159.5))
    with PeopleFinder() as finder:
        frame = finder.find(Frame(0, colour=squat[0], depth=depth))
    body = frame.tracks[0]
    assert not body.centred and body.metric
    assert np.nanmax(body.positions[..., 2]) == pytest.approx(-2.5, abs=0.1)
    shoulder = depth.camera.project(body.joint("left_shoulder")[0])[0] * 2
    assert shoulder == pytest.approx(frame.pixels[0][body.layout.indices(["left_shoulder"])[0]], abs=8)


def test_a_real_face_widens_its_mouth_as_it_smiles(pictures, write_video, tmp_path):
    name = "py-feat/single_face.mp4"
    face = load(write_video(tmp_path / "smile.mp4", pictures(name, 0, 2) + pictures(name, 2.2, 2)), kind="face")
    chin, brow, nose, cheek = face.landmarks[0, [152, 10, 1, 234]]
    assert face.scheme == "mediapipe-478" and "average adult" in face.notes[0]
    assert 0.14 < brow[1] - chin[1] < 0.22 and nose[2] > cheek[2] + 0.04
    mouth = lengths(face.landmarks[:, 61] - face.landmarks[:, 291])
    assert mouth[-1] > 1.1 * mouth[0]


def test_a_right_hand_is_the_right_one_and_its_mirror_image_the_left(pictures, bundles):
    if not (bundles / "hand.task").exists():
        pytest.skip("needs hand.task among the bundles")
    rising = pictures("py-feat/WolfgangLanger_Pexels.mp4", 2.3, 16)[::2]
    for step, side, other in ((1, "right", "left"), (-1, "left", "right")):
        with PeopleFinder("hands") as finder:
            frames = [finder.find(Frame(n / 12, colour=picture[:, ::step])) for n, picture in enumerate(rising)]
        hands = frames[-1].tracks[0]
        assert np.isnan(hands.joint(f"{other}_wrist")).all()
        assert 0.12 < np.nanmax(lengths(hands.positions[0] - hands.joint(f"{side}_wrist"))) < 0.22


def test_an_empty_room_and_a_missing_extra_each_give_one_line(write_video, tmp_path, monkeypatch):
    path = write_video(tmp_path / "empty.mp4", [np.zeros((64, 64, 3), np.uint8)] * 2)
    with pytest.raises(InputError, match=r"empty\.mp4: no body was found"):
        load(path)
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    with pytest.raises(InputError, match=r"pip install .*\[video\]"):
        load(path)


def test_joints_are_in_mediapipes_order_and_a_finder_left_open_ends_quietly():
    script = (
        "from sensors.devices.finder import PeopleFinder; finder = PeopleFinder()\n"
        "from mediapipe.tasks.python.vision.pose_landmarker import PoseLandmark\n"
        "print(*(mark.name for mark in PoseLandmark))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (list(as_layout("mediapipe").indices(run.stdout.split())), run.stderr) == (list(range(33)), "")
