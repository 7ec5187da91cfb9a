"""A short run of the fuzzer, and what longer ones have found."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from body4d import Gallery
from sensors import DepthSequence, InputError, SurfaceSequence, load, save
from sensors.formats.b4d.blocks import START, block, blocks
from tools import fuzz
from tools.fuzz.containers import write_containers

HUGE = 10**400
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F {}\nWIDTH 1\nHEIGHT 1\nDATA ascii\n0 0 1\n"
UNCLOSED_NPY = b"\x93NUMPY\x01\x00\x0b\x00{'shape': ("


def zipped(**members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.npy", content)
    return data.getvalue()


@pytest.fixture(scope="module")
def containers(tmp_path_factory):
    return next(write_containers(tmp_path_factory.mktemp("containers")))[0].parent


def test_damaged_files_give_a_result_or_a_clear_error():
    counts, findings = fuzz.fuzz([], rounds=15, seed=0)
    assert findings == {}
    assert counts["read"] > 100 and counts["refused"] > 100


def test_the_fuzzer_reports_any_other_error(tmp_path, monkeypatch):
    (path := tmp_path / "a.txt").write_text("valid")
    monkeypatch.setattr(fuzz, "use", lambda path: {b"valid": 0}[path.read_bytes()])
    counts, findings = fuzz.fuzz([path], rounds=5, seed=0)
    assert counts["failed"] and next(iter(findings)).startswith("KeyError")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.npy", UNCLOSED_NPY, "damaged"),
        ("a.npz", zipped(positions=UNCLOSED_NPY), "damaged"),
        ("a.npz", zipped(poses=b"text", betas=b"text"), "AMASS"),
        ("a.pcd", PCD.format("0,").encode(), "damaged"),
        ("a.ply", b"ply\nformat binary_little_endian 1.0\nelement x 3\nend_header\n", "damaged"),
        ("a.json", json.dumps({"skeletons": [[[HUGE] * 3] * 20]}).encode(), "too large"),
        ("a.ljson", json.dumps({"landmarks": {"points": [[HUGE] * 3]}}).encode(), "too large"),
        ("depth_0001_s1_Smile.txt", b"nan 74 900", "x, y and depth"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_found_inputs_are_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / name)


def test_a_matlab_array_of_no_known_type_which_crashes_scipy(tmp_path):
    savemat(path := tmp_path / "a.mat", {"d": np.ones((16, 16), np.uint16)})
    path.write_bytes(path.read_bytes().replace(b"\4\0\0\0\0\2\0\0", b"\xff\x7f\0\0\0\2\0\0"))
    with pytest.raises(InputError, match="damaged"):
        load(path)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("azure.mkv", b"FFV1", b"XXXX", "no known coding"),
        ("fitted.glb", b'{"name":"a"', b'7,{"n":"a" ', "damaged"),
        ("fitted.glb", b'"children":[1]', b'"children":[0]', "damaged"),
        ("Clean_0001_001_20050913115022_Range.png", b"IHDR\0\0", b"IHDR\xff\0", "damaged"),
    ],
)
def test_found_changes_are_refused(containers, name, old, new, cause, tmp_path):
    (tmp_path / name).write_bytes((containers / name).read_bytes().replace(old, new))
    with pytest.raises(InputError, match=cause):
        fuzz.use(tmp_path / name)


def test_a_c3d_whose_frames_start_past_its_end(gestures, tmp_path):
    save(gestures[0], path := tmp_path / "a.c3d")
    path.write_bytes(path.read_bytes()[:16] + b"\xff\x7f" + path.read_bytes()[18:])
    with pytest.raises(InputError, match="cut short"):
        load(path)


@pytest.mark.parametrize("size", [[{}, 4], ["3", "4"], [-3, -4]])
def test_a_recording_whose_pictures_have_no_size(tmp_path, size):
    save(DepthSequence(np.ones((3, 4))), path := tmp_path / "a.b4d")
    header, (_, first, second, end) = next(blocks(data := path.read_bytes()))
    header["stream"]["size"] = size
    path.write_bytes(data[: START.size] + block(header, [data[first:second], data[second:end]]))
    with pytest.raises(InputError, match="did not write"):
        load(path)


def test_a_gallery_with_a_damaged_template_names_the_person_and_can_forget_them(tmp_path):
    gallery = Gallery(path := Path(shutil.copyfile(fuzz.FIXTURES / "v1/gait.gallery", tmp_path / "people")))
    (template,), (sound,) = gallery.templates("sim01"), gallery.templates("sim02")
    path.write_bytes(path.read_bytes().replace(template["strides"].tobytes()[-16:], bytes(16)))
    with pytest.raises(InputError, match=r"damaged.*sim01"):
        gallery.search(sound)
    gallery.forget("sim01")
    assert gallery.search(sound).subject == "sim02"


@pytest.mark.parametrize("text", [b"sim01", b"TABLE"])
def test_a_gallery_whose_text_is_damaged(tmp_path, text):
    (path := tmp_path / "people").write_bytes(
        (fuzz.FIXTURES / "v1/gait.gallery").read_bytes().replace(text, b"\xff" * 5)
    )
    with pytest.raises(InputError, match="damaged"):
        Gallery(path).people()


@pytest.mark.parametrize("change", [{"landmarks": [10**6]}, {"regions": [[1.5]]}, {"neutral": np.full((8, 3), np.nan)}])
def test_a_face_model_whose_arrays_do_not_fit(containers, tmp_path, change):
    with np.load(containers / "face-model.npz") as arrays:
        np.savez(path := tmp_path / "face-model.npz", **dict(arrays) | change)
    with pytest.raises(InputError, match="again"):
        fuzz.use(path)


def test_an_infinite_landmark_is_missing():
    face = SurfaceSequence(landmarks=[[[0, 1, np.inf], [1, 2, 3]]])
    np.testing.assert_array_equal(face.landmarks, [[[np.nan] * 3, [1, 2, 3]]])


def test_the_largest_float_is_a_missing_point_in_a_scan(tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 200 0 0\nv 0 200 0\nv 0 0 200\nv 1e308 0 0\n")
    assert load(tmp_path / "a.obj").surface().points.tolist() == [[0, 0, 0], *(np.eye(3) / 5).tolist()]


def test_a_depth_scale_that_would_overflow():
    with pytest.raises(InputError):
        DepthSequence(np.ones((2, 2)), units=1e308)


def test_times_that_would_overflow_a_rate():
    assert DepthSequence(np.ones((3, 2, 2)), times=[0, 1e-320, 0.1]).rate == 10
    with pytest.raises(InputError, match="frame 2 has no time"):
        DepthSequence(np.ones((2, 2, 2)), times=[0, 1e308])
