import csv

import ezc3d
import numpy as np
import pytest

from sensors import InputError, SkeletonSequence, load, load_tracks, save
from sensors.anatomy.markers import joint_centres
from sensors.anatomy.proportions import leftward, middle
from sensors.core.arrays import finite_median, lengths, unit
from sensors.simulation import simulate_action

# Someone standing in a room with z up, facing along x, in millimetres.
LEFT = {"ASI": (100, 120, 1000), "PSI": (-80, 40, 1000), "KNE": (50, 140, 500), "ANK": (50, 130, 100)}
LEFT |= {"HEE": (-20, 90, 40), "TOE": (170, 90, 40)}
MARKERS = {side + name: (x, y * sign, z) for side, sign in (("L", 1), ("R", -1)) for name, (x, y, z) in LEFT.items()}


def write_c3d(path, labels, points, first_frame=0):
    file = ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [100.0]
    file["parameters"]["POINT"]["UNITS"]["value"] = ["mm"]
    file["parameters"]["POINT"]["LABELS"]["value"] = list(labels)
    file["header"]["points"]["first_frame"] = first_frame
    file["data"]["points"] = np.array(points, float).T
    file.write(str(path))
    return path


def standing(frames):
    return np.tile(np.array(list(MARKERS.values()), float), (frames, 1, 1))


def test_clock_units_up_and_dropouts(tmp_path):
    points = standing(20)
    points[7, list(MARKERS).index("LASI")] = points[9, list(MARKERS).index("RHEE")] = np.nan
    read = load(write_c3d(tmp_path / "a.c3d", MARKERS, points, first_frame=250))
    assert read.times[[0, -1]] == pytest.approx([2.5, 2.69])
    assert read.joint("left_heel")[0] == pytest.approx([-0.02, 0.04, -0.09])
    assert read.joint("left_hip")[0] == pytest.approx([0.1 - 0.19 * 0.24, 1 - 0.3 * 0.24, -0.36 * 0.24])
    lost = {(frame, read.joints[joint]) for frame, joint in np.argwhere(~read.seen)}
    assert lost == {(7, "pelvis"), (7, "left_hip"), (7, "right_hip"), (9, "right_heel")}


def test_someone_lying_on_a_couch_is_not_stood_up(tmp_path):
    lying = standing(5)[..., [1, 2, 0]] + [0, 900, 700]
    read = load(write_c3d(tmp_path / "a.c3d", MARKERS, lying))
    assert abs(read.joint("pelvis")[0, 1] - read.joint("left_ankle")[0, 1]) < 0.1


def test_subjects_are_tracks_and_props_are_left_out(tmp_path):
    labels = [f"{name}:{marker}" for name in ("Ann", "Bo") for marker in MARKERS] + ["Ball:top"]
    points = np.hstack([standing(5), standing(5) + 1000 * np.eye(3)[0], standing(5)[:, :1]])
    tracks = load_tracks(write_c3d(tmp_path / "a.c3d", labels, points))
    assert sorted(track.joint("left_heel")[0, 0] for track in tracks) == pytest.approx([-0.02, 0.98])


def test_70000_frames_are_never_cut_short(tmp_path):
    points = np.arange(1.0, 70_001)[:, None, None] * np.ones((2, 3))
    read = load(write_c3d(tmp_path / "a.c3d", ["a", "b"], points, first_frame=250))
    assert (len(read), read.positions[-1, 0, 0]) == (70_000, pytest.approx(70))
    save(read, tmp_path / "b.c3d")
    np.testing.assert_allclose(load(tmp_path / "b.c3d").times, read.times)


def test_another_library_reads_our_c3d(tmp_path):
    clip = simulate_action("kick")
    file = ezc3d.c3d(str(save(clip, tmp_path / "a.c3d")[0]))
    assert tuple(file["parameters"]["POINT"]["LABELS"]["value"]) == clip.joints
    np.testing.assert_allclose(file["data"]["points"][2].T, clip.positions[..., 1] * 1000, atol=0.01)


def test_other_bytes_are_no_c3d(tmp_path):
    (tmp_path / "a.c3d").write_text("time,a_x,a_y\n")
    with pytest.raises(InputError, match="does not begin as a C3D"):
        load(tmp_path / "a.c3d")


def test_six_encodings_agree_with_ezc3d(data):
    folder = data / "format-samples/motion/c3d-same-trial-six-encodings"
    heights = ezc3d.c3d(str(folder / "pc_real.c3d"))["data"]["points"][2].T / 1000
    files = sorted(folder.glob("*.c3d"))
    assert len(files) == 6
    for file in files:
        np.testing.assert_allclose(load(file).positions[..., 1], heights, atol=3e-4)


def test_every_variant_opens_life_size(data):
    for file in (data / "format-samples/motion/c3d-variants").iterdir():
        assert 0.8 < np.nanpercentile(load(file).positions[..., 1], 99) < 2, file


def test_clinical_walks_are_upright_right_handed_and_on_their_clock(data):
    root = data / "clinical-gait"
    trials = {root / row["file"]: row for row in csv.DictReader((root / "trials.csv").read_text().splitlines())}
    for file in [*trials, *root.glob("*/*.trc")]:
        walk = load(file)
        hips, toes, back = (middle(walk.positions, walk.layout, *p.split()) for p in ("hip", "foot", "heel ankle"))
        forward = np.cross(unit(leftward(walk.positions, walk.layout, "hip")), [0, 1, 0])
        assert 0.4 < finite_median(hips[:, 1] - toes[:, 1]) < 1.05, file
        assert finite_median((forward * unit(toes - back)).sum(axis=1)) > 0.7, file
        if row := trials.get(file):
            rate = float(row["rate_hz"])
            expected = (int(row["frames"]), rate, int(row["first_frame_zero_based"]) / rate)
            assert (len(walk), walk.rate, walk.times[0]) == pytest.approx(expected)


def test_one_trial_as_c3d_and_as_trc_is_the_same(data):
    c3d, trc = load(data / "clinical-gait/btk/Gait.c3d"), load(data / "format-samples/motion/trc/Gait.trc")
    assert c3d.joints == trc.joints
    np.testing.assert_allclose(c3d.times, trc.times)
    assert np.nanpercentile(lengths(c3d.positions - trc.positions), 90) < 0.005


def test_centres_from_skin_markers_are_near_the_laboratorys_own(data):
    file = ezc3d.c3d(str(data / "clinical-gait/gaitalytics/test_small.c3d"))
    paths = dict(
        zip(file["parameters"]["POINT"]["LABELS"]["value"], file["data"]["points"][:3].transpose(1, 2, 0), strict=True)
    )
    skin = ["LASI", "RASI", "SACR", "LKNE", "RKNE", "LANK", "RANK", "LSHO", "RSHO"]
    joints = joint_centres(skin, np.stack([paths[label] for label in skin], axis=1))
    for joint, label in {
        "left_hip": "LFEP",
        "right_knee": "RFEO",
        "left_ankle": "LTIO",
        "left_shoulder": "LCLO",
    }.items():
        assert finite_median(lengths(joints[joint] - paths[label])) < 20


def test_walks_saved_as_bare_tables_still_stand_on_z(data):
    for file in (data / "clinical-gait/c3d-org").glob("*.c3d"):
        walk = load(file)
        in_room = walk.positions[..., [0, 2, 1]] * [1000, -1000, 1000]
        assert SkeletonSequence(in_room, walk.joints, walk.rate).source_up == "z", file


def test_events_stay_on_their_samples_in_a_c3d_export(data, tmp_path):
    save(load(data / "file-cases/c3d-events-dropped/walk.c3d"), tmp_path / "out.c3d")
    written = ezc3d.c3d(str(tmp_path / "out.c3d"))
    events = written["parameters"]["EVENT"]
    assert (events["CONTEXTS"]["value"], events["LABELS"]["value"]) == (["Left"], ["Foot Strike"])
    assert events["TIMES"]["value"].ravel() @ [60, 1] == pytest.approx(9.0)
    assert (
        written["header"]["points"]["first_frame"]
        == ezc3d.c3d(str(data / "file-cases/c3d-events-dropped/walk.c3d"))["header"]["points"]["first_frame"]
    )


@pytest.mark.parametrize("suffix", ["trc", "c3d"])
def test_an_export_keeps_the_markers_beside_the_joints(data, tmp_path, suffix):
    walk = load(data / "plug-in-gait/FMC/dynamic/MH0222_BP06.c3d")
    save(walk, tmp_path / f"out.{suffix}")
    again = load(tmp_path / f"out.{suffix}")
    assert again.joints == walk.joints and again.laboratory.labels == walk.laboratory.labels
    assert np.allclose(again.laboratory.markers, walk.laboratory.markers, atol=1e-5, equal_nan=True)
    if suffix == "c3d":
        assert again.laboratory.events == walk.laboratory.events
        assert again.laboratory.measurements == pytest.approx(walk.laboratory.measurements)


def test_plates_give_the_contacts_of_the_published_table(data):
    events = load(data / "clinical-gait/aged/ExampleFile.c3d").laboratory.plate_events
    assert [event.time for event in events] == pytest.approx([0.6812, 1.1658, 1.2304, 1.6217], abs=0.002)
    assert [event.kind for event in events] == ["strike", "strike", "off", "off"] and events[0].side == "left"


@pytest.mark.parametrize("case", ["motive-baseline-markers/walk.csv", "qualisys-tsv/animation_set.tsv"])
def test_the_marker_sets_of_motive_and_qualisys_give_the_legs(data, case):
    walk = load(data / "file-cases" / case)
    assert {"left_hip", "right_knee", "left_ankle", "right_heel", "left_foot", "left_shoulder"} <= set(walk.joints)


def test_rizzoli_s_acromion_gives_the_shoulder():
    points = np.array([[[0.2, 1.4, 0], [-0.2, 1.4, 0], [0, 1.5, -0.1]]])
    assert joint_centres(["L_CAJ", "R_CAJ", "C7"], points)["left_shoulder"][0, 0] == pytest.approx(0.2)


def test_ezc3d_reads_the_channels_of_an_uneven_clock_and_of_uncertainty(tmp_path):
    clip = simulate_action("bow")[np.r_[:5, 7:12]]
    (path,) = save(clip.replace(uncertainty=np.full(clip.seen.shape, 0.25)), tmp_path / "a.c3d")
    file = ezc3d.c3d(str(path))
    channels = dict(zip(file["parameters"]["ANALOG"]["LABELS"]["value"], file["data"]["analogs"][0], strict=True))
    assert channels["RECORDED"].tolist() == [1] * 5 + [0] * 2 + [1] * 5 and channels["head_sd"][0] == 0.25
