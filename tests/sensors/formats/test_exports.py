"""Files as other programs write them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from sensors import InputError, load, load_dataset, load_tracks, save
from sensors.anatomy.laboratory import GaitEvent
from sensors.anatomy.layouts import LAYOUTS, Layout, as_spelled
from sensors.anatomy.proportions import leftward, middle, stature
from sensors.converting import convert

EXPORTS = Path(__file__).parents[2] / "fixtures" / "exports"
NEXUS = EXPORTS / "nexus-magnitudes/control.csv"


def height(sequence):
    return stature(sequence.positions, sequence.layout)


def assert_same(read, expected):
    assert read.joints == expected.joints
    np.testing.assert_allclose(read.times, expected.times, atol=1e-5)
    np.testing.assert_allclose(read.positions, expected.positions, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "frames", "units", "up", "timed"),
    [
        ("captury-csv/walk.csv", 6, "mm", "y", False),
        ("freemocap-body-prefix/body_3d_xyz.csv", 120, "mm", "z", False),
        ("motive-1-21/bones_1_21.csv", 120, "m", "y", True),
        ("motive-1-21/markers_1_21.csv", 6, "m", "y", True),
        ("motive-baseline-markers/walk.csv", 120, "m", "y", True),
        ("nexus-graph-export/graph.csv", 6, "mm", "z", False),
        ("nexus-magnitudes/walk.csv", 120, "mm", "z", True),
        ("other-formats/take.mvnx", 6, "m", "z", True),
        ("qualisys-tsv/animation_set.tsv", 120, "mm", "z", True),
        ("qualisys-tsv/no_column_header.tsv", 6, "mm", "z", True),
        ("smpl-22-joints/joints.npy", 20, "m", "y", False),
    ],
)
def test_the_walk_is_upright_and_life_size(name, frames, units, up, timed):
    (walk,) = load_tracks(EXPORTS / name)
    assert (len(walk), walk.source_units, walk.source_up, walk.timed) == (frames, units, up, timed)
    assert (height(walk), walk.rate) == pytest.approx((1.77, 30), abs=0.04)
    assert np.median(walk.joint("right_hip")[:, 1] - walk.joint("right_ankle")[:, 1]) > 0.65


@pytest.mark.parametrize(
    "name",
    [
        "flat-z-as-3d/walk_m.trc",
        "freemocap-body-prefix/body_3d_xyz.csv",
        "motive-1-21/bones_1_21.csv",
        "motive-baseline-markers/walk.csv",
        "qualisys-tsv/animation_set.tsv",
    ],
)
def test_the_walk_has_its_speed(name):
    walk = load(EXPORTS / name, rate=30)
    hips = middle(walk.positions, walk.layout, "hip")
    assert np.linalg.norm(hips[-1] - hips[0]) / walk.duration == pytest.approx(1.16, abs=0.01)


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("nexus-magnitudes/walk.csv", NEXUS),
        ("nexus-magnitudes/velocities.csv", NEXUS),
        ("motive-1-21/bones_1_21.csv", EXPORTS / "motive-1-21/bones_1_23.csv"),
    ],
)
def test_extra_columns_and_older_versions_change_nothing(name, plain):
    assert_same(load(EXPORTS / name), load(plain))


def test_nexus_rows_may_stop_early_but_not_the_file(tmp_path):
    lines = NEXUS.read_text().splitlines()
    lines[9] = lines[9].rsplit(",", 3)[0]
    (path := tmp_path / "a.csv").write_text("\n".join([*lines, "", "Model Outputs", "30"]))
    assert np.argwhere(~load(path).seen)[:, 0].tolist() == [4]
    path.write_text("\n".join(lines)[:-40])
    with pytest.raises(InputError, match="cut short"):
        load(path)


def test_a_plain_table_of_markers_reads_as_the_laboratorys(tmp_path):
    lines = NEXUS.read_text().splitlines()
    names = [name.removeprefix("P1:") for name in lines[2].split(",") if name]
    header = ",".join(["frame", "unused", *(f"{name}_{axis}" for name in names for axis in "XYZ")])
    (tmp_path / "a.csv").write_text("\n".join([header, *lines[5:]]))
    plain, export = load(tmp_path / "a.csv", rate=30), load(NEXUS)
    np.testing.assert_allclose(plain.positions, export.positions)
    np.testing.assert_allclose(plain.laboratory.markers, export.laboratory.markers)


def test_an_export_in_which_no_marker_was_seen(tmp_path):
    (tmp_path / "a.csv").write_text("\n".join([*NEXUS.read_text().splitlines()[:5], "1,0", "2,0"]))
    with pytest.raises(InputError, match="no joint has a position"):
        load(tmp_path / "a.csv")


def test_a_rigid_body_from_vicon_tracker_is_one_point(tmp_path):
    top = "Objects\n100\n,,Global Angle cup:cup,,,,,\nFrame,Sub Frame,RX,RY,RZ,TX,TY,TZ\n,,rad,rad,rad,mm,mm,mm\n"
    (tmp_path / "a.csv").write_text(top + "1,0,0,1,2,100,200,900\n2,0,0,1,2,110,210,905\n")
    cup = load(tmp_path / "a.csv")
    assert (cup.joints, cup.times.tolist()) == (("cup",), [0, 0.01])
    assert cup.positions[0, 0] == pytest.approx([0.1, 0.9, -0.2])


@pytest.mark.parametrize("suffix", ["csv", "trc", "c3d", "b4d"])
def test_unknown_markers_keep_their_subject_axes_and_spelling(tmp_path, suffix):
    person, crate = load_tracks(EXPORTS / "nexus-own-markers/take.csv")
    assert (person.joints, crate.joints) == (("CRESTr", "CRESTl", "MALLr", "MALLl", "VERTEX"), ("lid1", "lid2"))
    assert person.joint("VERTEX")[0, 1] == pytest.approx(1.7288)
    # Models of version 0.1.0 know the marker by this name.
    np.testing.assert_array_equal(person.joint("cres_tr"), person.joint("CRESTr"))
    assert_same(load(save(person, tmp_path / f"a.{suffix}")[0]), person)


def test_unlabelled_qualisys_markers_are_in_millimetres_on_z():
    markers = load(EXPORTS / "qualisys-tsv/unlabelled.tsv")
    assert markers.metric and markers.positions[0, 0] == pytest.approx([0.0691, 0.9639, -0.1205])


def test_markers_in_a_plane_beside_forces():
    markers = load(EXPORTS / "flat-markers-with-forces/side.txt")
    assert (markers.joints, markers.positions[0, 0].tolist()) == (("rasi", "rkne", "rank", "rhee"), [0.07, 0.964])


def test_a_flat_recording_is_2d_and_pixels_are_not_metres(model):
    side, pixels = load(EXPORTS / "flat-z-as-3d/walk_m.trc"), load(EXPORTS / "pixels-as-metres/walk_px.trc")
    assert (side.dimensions, side.metric, pixels.dimensions, pixels.metric) == (2, True, 2, False)
    assert (pixels.joint("head")[:, 1] > pixels.joint("left_knee")[:, 1]).all()
    with pytest.raises(InputError, match="2D"):
        model.predict([side])


def test_units_that_give_an_impossible_body_are_refused():
    with pytest.raises(InputError, match=r"1,770 m tall.*millimetres"):
        load(EXPORTS / "height-not-checked/mm.csv", units="m")


def test_lifted_poses_are_centred_and_not_metric_at_any_size():
    assert not load(EXPORTS / "lifted-not-metres/lifted.npy").metric
    assert load(EXPORTS / "mmpose-3d/walk.json").centred


def test_a_broken_detection_is_not_the_main_person():
    walker, broken = load_tracks(EXPORTS / "mmpose-3d/two.json")
    assert height(walker) == pytest.approx(1.77, abs=0.01) and "nobody is 4.4 m tall" in broken.notes[-1]


def test_bvh_position_channels_that_add_to_the_offsets():
    assert load(EXPORTS / "bvh-added-positions/stand.bvh").joint("head_top")[0, 1] == pytest.approx(1.734)


def test_a_clock_in_the_names_of_pictures():
    (walk,) = load_tracks(EXPORTS / "clock-in-picture-names/results.json")
    assert (len(walk), walk.timed) == (60, True) and walk.duration == pytest.approx(59 / 30, abs=0.005)


def test_tum_depth_has_5000_units_a_metre():
    np.testing.assert_allclose(load(EXPORTS / "tum-depth-scale/take").depth(0), 2)


@pytest.mark.parametrize(("name", "remedy"), [("angles.mot", r"\.trc"), ("ntu.skeleton.npy", r"own \.skeleton")])
def test_files_without_positions_get_a_remedy(name, remedy):
    with pytest.raises(InputError, match=remedy):
        load(EXPORTS / "other-formats" / name)


def test_mvnx_with_its_namespace_calibration_frames_and_a_prop(tmp_path):
    text = (EXPORTS / "other-formats/take.mvnx").read_text().replace("</position>", " 1 2 3</position>")
    text = text.replace("<mvnx ", '<mvnx xmlns="http://www.xsens.com/mvn/mvnx" ')
    text = text.replace(
        "<frames>", f'<frames><frame time="0" index="" type="tpose"><position>{"1 " * 15}</position></frame>'
    )
    (tmp_path / "a.mvnx").write_text(text)
    assert_same(load(tmp_path / "a.mvnx"), load(EXPORTS / "other-formats/take.mvnx"))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([float(cell) if cell.lstrip("-")[:1].isdigit() else cell or None for cell in row.split(",")])
    book.save(path)
    return path


def test_workbooks_are_recordings_and_manifests(tmp_path):
    lines = NEXUS.read_text().splitlines()[:25]
    assert_same(load(workbook(tmp_path / "a.xlsx", notes=["by Ann"], trial=lines)), load(NEXUS)[:20])
    workbook(tmp_path / "manifest.xlsx", files=["File,Label,Subject", "a.xlsx,walk,7"])
    assert load_dataset(tmp_path).rows == [{"path": "a.xlsx", "label": "walk", "subject": "7"}]
    with pytest.raises(InputError, match=r"several sheets of data \(one, two\)"):
        load(workbook(tmp_path / "b.xlsx", one=lines, two=lines))


def test_columns_of_other_things_never_cause_a_refusal(tmp_path):
    others = "gaze_x,gaze_y,bbox_x,plate_force_x,plate_force_x,comment"
    (tmp_path / "a.csv").write_text(f"time,head_x,head_y,head_z,{others}\n0,1,2,3,4,5,6,7,8,ok\n0.1,2,3,5,,,,,,\n")
    assert load(tmp_path / "a.csv", up="y").positions.tolist() == [[[1, 2, 3]], [[2, 3, 5]]]


def test_a_kinects_table_is_written_with_no_remark(tmp_path):
    walk = load(EXPORTS / "height-not-checked/mm.csv")
    named = walk.replace(layout=Layout((*walk.joints[:-1], "spine_shoulder")))
    assert save(named, tmp_path / "a.csv")[0].read_text().startswith("time,")


def test_a_single_point(tmp_path):
    (tmp_path / "a.csv").write_text("time,x (mm),y (mm),z (mm)\n0,100,200,300\n0.1,110,210,320\n")
    np.save(tmp_path / "a.npy", [[100, 200, 300], [110, 210, 320]])
    point = load(tmp_path / "a.csv")
    assert (point.joints, point.positions[1, 0].tolist()) == (("point",), [0.11, 0.21, 0.32])
    assert_same(load(tmp_path / "a.npy", layout="point", units="mm", rate=10), point)


def test_holistic_frames_in_a_folder_for_each_take(tmp_path):
    body = load(EXPORTS / "freemocap-body-prefix/body_3d_xyz.csv").positions[:12]
    body = (body - body[:, 23:25].mean(axis=1, keepdims=True)) / [32 / 9, -2, 2] + [0.5, 0.5, 0]
    hand = np.c_[np.linspace(0.2, 0.3, 21), np.linspace(0.6, 0.4, 21), np.linspace(0, -0.05, 21)]
    for take in ("hello/0", "hello/1", "thanks/0"):
        (tmp_path / take).mkdir(parents=True)
        for frame, pose in enumerate(body):
            parts = [np.c_[pose, np.full(33, 0.9)], np.full((468, 3), 0.4), 0 * hand, hand * (frame != 3)]
            np.save(tmp_path / take / str(frame), np.concatenate([part.ravel() for part in parts]))
    bodies, hands = load_dataset(tmp_path), load_dataset(tmp_path, kind="hands", picture="16:9")
    assert bodies.labels.tolist() == ["hello", "hello", "thanks"]
    assert (bodies[0].joints, bodies[0].metric) == (LAYOUTS["mediapipe"], False)
    np.testing.assert_allclose(bodies[0].positions, body[..., :2] * [16 / 9, -1])
    assert hands[0].seen.sum(axis=1).tolist() == [21, 21, 21, 0, *[21] * 8] and not hands[0].seen[:, :21].any()
    np.testing.assert_allclose(hands[0].positions[0, 21:], hand * [16 / 9, -1, -16 / 9])
    assert load(tmp_path / "hello/0", kind="face").scheme == "mediapipe-468"


def test_numbered_arrays_of_whole_clips_stay_a_data_set(tmp_path):
    (tmp_path / "walk").mkdir()
    for take in range(3):
        np.save(tmp_path / "walk" / str(take), load(EXPORTS / "smpl-22-joints/joints.npy").positions)
    assert [len(clip) for clip in load_dataset(tmp_path)] == [20, 20, 20]


@pytest.mark.parametrize(
    "name",
    [NEXUS, "motive-1-21/markers_1_21.csv", "captury-csv/walk.csv", "nexus-graph-export/graph.csv"],
)
def test_a_table_whose_columns_were_reversed_is_refused_for_that(tmp_path, name):
    separator = ";" if "captury" in str(name) else ","
    rows = (line.split(separator)[::-1] for line in (EXPORTS / name).read_text("utf-8-sig").splitlines())
    (path := tmp_path / "a.csv").write_text("\n".join(map(separator.join, rows)))
    with pytest.raises(InputError, match="order Z, Y, X"):
        load(path)


def test_a_pelvis_called_hip_does_not_stand_in_for_both_hips():
    positions = np.array([[[0.0, 1, 0], [0.1, 1, 0], [-0.1, 1, 0]]])
    np.testing.assert_allclose(leftward(positions, as_spelled(["Hip", "LHip", "RHip"]), "hip"), [[0.2, 0, 0]])


@pytest.mark.parametrize("suffix", [".csv", ".b4d", ".trc", ".c3d", ".bvh"])
def test_converting_names_what_a_laboratory_recorded_and_the_format_drops(tmp_path, suffix):
    walk = load(NEXUS)
    save(
        walk.replace(laboratory=replace(walk.laboratory, events=(GaitEvent("strike", "left", 1),))), tmp_path / "a.c3d"
    )
    notes = " ".join(convert(tmp_path / "a.c3d", output := tmp_path / f"b{suffix}").notes)
    kept = load(output).laboratory
    assert ("skin markers" in notes) == (kept is None) == (suffix == ".bvh")
    assert ("gait events" in notes) == (not (kept and kept.events)) == (suffix in (".trc", ".bvh"))


def test_a_qualisys_table_whose_columns_were_reversed_is_refused_for_that(tmp_path):
    lines = (EXPORTS / "qualisys-tsv/animation_set.tsv").read_text().splitlines()
    first = next(place for place, line in enumerate(lines) if line.startswith("Frame"))
    lines[first:] = ["\t".join(line.split("\t")[::-1]) for line in lines[first:]]
    (path := tmp_path / "a.tsv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="order Z, Y, X"):
        load(path)
