import json

import numpy as np
import pytest

from sensors import LAYOUTS, InputError, load, load_dataset, load_tracks, save
from sensors.simulation import simulate_action

CLIP = simulate_action("kick")[:40]
OTHER = simulate_action("bow")


def table(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(",".join(map(str, row)) for row in ([header] if header else []) + list(rows)))
    return path


def assert_is_clip(read):
    assert read.joints == CLIP.joints
    np.testing.assert_allclose(read.positions, CLIP.positions, atol=1e-6)
    np.testing.assert_allclose(read.times - read.times[0], CLIP.times, atol=1e-3)


@pytest.mark.parametrize(
    "form", ["{j}.{a}", "{a}_{j}", "{j} {a} (m)", "{j}{a}", "{j}_position_{a}", "{j}_pos{a}", "Ann:{j}-{a}"]
)
def test_columns_in_any_spelling(tmp_path, form):
    header = ["Timestamp", *(form.format(j=joint, a=axis).upper() for joint in CLIP.joints for axis in "xyz")]
    assert_is_clip(load(table(tmp_path / "a.csv", header, np.c_[CLIP.times, CLIP.positions.reshape(40, -1)])))


@pytest.mark.parametrize(
    "stamp",
    [lambda t: round(t * 1e3), lambda t: round(t * 1e7), "12:59:{:06.3f}".format, "2024-05-01 09:30:{:06.3f}".format],
)
def test_times_in_other_units_and_times_of_day(tmp_path, stamp):
    header = ["time", *(f"{joint}_{axis}" for joint in CLIP.joints for axis in "xyz")]
    assert_is_clip(load(table(tmp_path / "a.csv", header, ([stamp(f.times[0]), *f.positions.ravel()] for f in CLIP))))


def test_long_form_with_two_bodies_and_states_in_words(tmp_path):
    bodies = {72057594037928001: OTHER[[0] * 40], 72057594037928002: CLIP}
    rows = [
        [frame, time, name, joint, *clip.positions[frame, place], "Inferred" if joint == "head" else "Tracked"]
        for frame, time in enumerate(CLIP.times)
        for name, clip in bodies.items()
        for place, joint in enumerate(clip.joints)
    ]
    header = ["Frame", "Time", "TrackingId", "JointType", "Position.X", "Position.Y", "Position.Z", "TrackingState"]
    person, chair = load_tracks(table(tmp_path / "a.csv", header, rows))
    assert_is_clip(person)
    assert sorted(set(person.confidence[0])) == [0.5, 1]
    assert np.ptp(chair.positions, axis=0).max() == 0
    with pytest.raises(InputError, match="`track` column"):
        load(table(tmp_path / "a.csv", [name.replace("TrackingId", "who") for name in header], rows))


def test_orientations_are_no_joints(tmp_path):
    header = ["time", *(f"head_{f}" for f in ("x", "y", "z", "orientation_w", "orientation_x", "color_x", "color_y"))]
    assert load(table(tmp_path / "a.csv", header, [range(8)])).joints == ("head",)


def test_a_headerless_table_is_described_once(tmp_path):
    rows = np.c_[np.arange(40), CLIP.positions.reshape(40, -1)]
    for name in ("ann_kick_1.txt", "day 2/bo_kick_2.csv"):
        path = table(tmp_path / name, None, rows)
    with pytest.raises(InputError, match=r"61 columns and no header.*body4d\.json"):
        load(path)
    with pytest.raises(InputError, match=r"61 columns, but .* 60"):
        load(path, layout=CLIP.joints)
    facts = {"layout": CLIP.joints, "columns": "frame,x,y,z", "rate": 30, "pattern": "{subject}_{label}_*"}
    (tmp_path / "body4d.json").write_text(json.dumps(facts))
    dataset = load_dataset(tmp_path)
    assert (dataset.subjects.tolist(), dataset.labels.tolist()) == (["ann", "bo"], ["kick", "kick"])
    for clip in dataset:
        assert_is_clip(clip)
    assert load(path, rate=60).rate == pytest.approx(60)
    (tmp_path / "body4d.json").write_text('{"fps": 30}')
    with pytest.raises(InputError, match=r"body4d\.json: cannot set fps"):
        load(path)


def test_patterns_reach_into_folders_and_name_what_does_not_fit(tmp_path):
    save(CLIP, tmp_path / "S01" / "high_kick-3.csv")
    row = load_dataset(tmp_path, pattern="S{subject}/{label}-{take}").rows[0]
    assert (row["subject"], row["label"], row["take"]) == ("01", "high_kick", "3")
    with pytest.raises(InputError, match=r"high_kick-3\.csv: its name does not fit"):
        load_dataset(tmp_path, pattern="{label} {subject}")
    assert load_dataset(tmp_path, pattern="*-{take}").labels.tolist() == ["S01"]


@pytest.mark.parametrize(("width", "height"), [(1920, 1080), (1080, 1920)])
def test_picture_landmarks_keep_their_shape_and_never_pass_as_3d(tmp_path, width, height):
    points = CLIP.positions - CLIP.positions[:, [CLIP.joints.index(f"{s}_hip") for s in ("left", "right")]].mean(
        axis=1, keepdims=True
    )
    shares = points * [400 / width, -400 / height, 400 / width] + [0.5, 0.5, 0]
    header = ["time", *(f"{joint}_{axis}" for joint in CLIP.joints for axis in "xyz")]
    path = table(tmp_path / "a.csv", header, np.c_[CLIP.times, shares.reshape(40, -1)])
    for read in (load(path), load(path, picture=f"{width}x{height}")):
        assert (read.dimensions, read.metric) == (2, False)
        np.testing.assert_allclose(
            np.diff(read.positions, axis=1), np.diff(points[..., :2], axis=1) * 400 / height, atol=1e-9
        )


def test_real_kinect_tables(data):
    files = sorted((data / "format-samples/motion/kinect-csv").glob("*/*.csv"))
    clips = list(map(load, files))
    assert [clip.layout.name for clip in clips] == ["kinect-v2", "kinect-v2", "kinect-v2", "kinect-v1"]
    for clip in clips:
        assert (clip.source_units, clip.source_up, round(clip.rate), clip.timed) == ("m", "y", 30, True)
    assert np.median(clips[0].joint("right_shoulder")[:, 0] - clips[0].joint("left_shoulder")[:, 0]) > 0.2


@pytest.mark.parametrize(
    ("name", "frames"), [("pose_dataset", 330), ("pose_landmarks", 176), ("pose_landmarks_frame", 994)]
)
def test_real_mediapipe_tables(data, name, frames):
    clip = load(data / f"format-samples/motion/mediapipe/{name}.csv")
    assert (len(clip), clip.joints, clip.dimensions, clip.timed) == (frames, LAYOUTS["mediapipe"], 2, False)
    assert np.median(clip.joint("nose")[:, 1] - clip.joint("left_ankle")[:, 1]) > 0


def test_a_table_of_separate_poses_is_no_recording(data):
    with pytest.raises(InputError, match="separate poses"):
        load(data / "format-samples/motion/mediapipe/squat_test.csv")


def test_holistic_tables_give_the_body_or_the_hands(tmp_path, data):
    body = load(data / "format-samples/motion/mediapipe/pose_landmarks.csv")[:5].positions
    parts = {"pose": 33, "left_hand": 21, "right_hand": 21}
    header = ["frame", *(f"{part}_{n}_{axis}" for part, count in parts.items() for n in range(count) for axis in "xy")]
    path = table(
        tmp_path / "a.csv", header, np.c_[range(5), np.hstack([body, body[:, :21], body[:, :21]]).reshape(5, -1)]
    )
    assert (load(path).layout.name, load(path, kind="hands").layout.name) == ("mediapipe", "mediapipe-hands")


@pytest.mark.parametrize("leading", [["time", "person"], ["person"], ["frame"]])
def test_two_people_are_never_read_as_one(tmp_path, leading):
    aside = CLIP.replace(positions=0.9 * CLIP.positions + [2, 0, 0])
    rows = [
        [*({"time": time, "frame": frame, "person": name}[key] for key in leading), *clip.positions[frame].ravel()]
        for frame, time in enumerate(CLIP.times)
        for name, clip in (("ann", CLIP), ("bo", aside))
    ]
    header = [*leading, *(f"{joint}_{axis}" for joint in CLIP.joints for axis in "xyz")]
    main, other = load_tracks(table(tmp_path / "a.csv", header, rows), rate=30)
    assert_is_clip(main)
    np.testing.assert_allclose(other.positions, aside.positions)


def test_names_over_axes(tmp_path):
    above = [["Trajectories"], ["", "", *(cell for joint in CLIP.joints for cell in (f"Ann:{joint}", "", ""))]]
    header = [["Frame", "Sub Frame", *"XYZ" * 20], ["", "", *["mm"] * 60]]
    rows = np.c_[np.arange(40), np.zeros(40), CLIP.positions.reshape(40, -1) * 1000]
    assert_is_clip(load(table(tmp_path / "a.csv", None, [*above, *header, *rows]), rate=30))


def test_world_landmarks_of_someone_lying_down_keep_the_floor_below(tmp_path):
    points = np.random.default_rng(0).normal(0, 0.3, (33, 3))
    points[[11, 12, 23, 24, 0]] = [[0.2, 0, 0.5], [-0.2, 0, 0.5], [0.1, 0, 0], [-0.1, 0, 0], [0, -0.1, 0.7]]
    header = ["time", *(f"{joint}_{axis}" for joint in LAYOUTS["mediapipe"] for axis in "xyz")]
    read = load(table(tmp_path / "a.csv", header, [[0, *points.ravel()]]), units="m")
    assert read.joint("nose")[0] == pytest.approx([0, 0.1, -0.7])


@pytest.mark.parametrize("lying", [False, True])
def test_hips_that_stay_at_zero_z_do_not_make_a_picture(tmp_path, lying):
    points = CLIP.positions[..., [1, 0, 2]] * [1, -1, 1] if lying else CLIP.positions
    points = points - points[:, [12, 16]].mean(axis=1, keepdims=True) + [0.7, 0.9, 0]
    header = ["time", *(f"{joint}_{axis}" for joint in CLIP.joints for axis in "xyz")]
    read = load(table(tmp_path / "a.csv", header, np.c_[CLIP.times, points.reshape(40, -1)]))
    np.testing.assert_allclose(read.positions, points)


def test_deeplabcut(tmp_path):
    above = [["scorer", *["net"] * 6], ["bodyparts", *["nose"] * 3, *["tail"] * 3]]
    rows = [["coords", *["x", "y", "likelihood"] * 2], [0, 10, 20, 0.9, 30, 40, 0.1], [1, 11, 21, 0.9, 31, 41, 0.2]]
    read = load(table(tmp_path / "a.csv", None, above + rows))
    assert (read.joints, read.timed, read.confidence[1].tolist()) == (("nose", "tail"), False, [0.9, 0.2])
    assert read.joint("tail").tolist() == [[30, -40], [31, -41]]


def plain(path, positions, times, joints=CLIP.joints):
    header = ["time", *(f"{joint}_{axis}" for joint in joints for axis in "xyz")]
    return table(path, header, np.c_[times, positions.reshape(len(times), -1)])


def test_whole_seconds_are_spread_over_their_frames(tmp_path):
    times = 1.7e9 + (12 + np.arange(120)) / 30
    read = load(plain(tmp_path / "a.csv", np.tile(CLIP.positions, (3, 1, 1)), np.floor(times)))
    np.testing.assert_allclose(read.times, times, rtol=0, atol=1e-4)
    with pytest.raises(InputError, match="whole seconds"):
        load(plain(tmp_path / "a.csv", CLIP.positions, np.floor(CLIP.times)))


@pytest.mark.parametrize(("step", "rate"), [(1, 30), (100, 10)])
def test_times_that_count_frames_or_slow_milliseconds(tmp_path, step, rate):
    assert load(plain(tmp_path / "a.csv", CLIP.positions, step * np.arange(40))).rate == pytest.approx(rate)


def test_rows_that_share_a_time_are_two_people_only_if_they_stand_apart(tmp_path):
    both = np.stack([CLIP.positions, OTHER.positions[:40] + np.array([1, 0, 0])], axis=1)
    assert list(map(len, load_tracks(plain(tmp_path / "a.csv", both, CLIP.times.repeat(2))))) == [40, 40]
    assert list(map(len, load_tracks(plain(tmp_path / "a.csv", CLIP.positions, CLIP.times[::2].repeat(2))))) == [40]


@pytest.mark.parametrize("placeholder", [-1, -999, 9999])
def test_placeholders_are_missing(tmp_path, placeholder):
    positions = CLIP.positions.copy()
    positions[3, 5] = positions[4, 6, 0] = placeholder
    assert np.argwhere(load(plain(tmp_path / "a.csv", positions, CLIP.times)).seen != CLIP.seen).tolist() == [[3, 5]]


def test_columns_named_after_a_rigs_bones(tmp_path):
    bones = {
        "shoulder": "UpperArm",
        "elbow": "LowerArm",
        "wrist": "Hand",
        "hip": "UpLeg",
        "knee": "Leg",
        "ankle": "Foot",
    }
    names = {f"{side}_{joint}": side.title() + bone for side in ("left", "right") for joint, bone in bones.items()}
    read = load(plain(tmp_path / "a.csv", CLIP.select(names).positions * 100, CLIP.times, names.values()))
    assert (read.joints, read.source_units) == (tuple(names), "cm")


def test_a_manifest_in_utf8_with_labels_typed_in_several_ways(tmp_path):
    labels = ["wérfen & 投", "Wave", " wave ", "WAVE.", "wave", "letter_A", "letter_a"]
    rows = [f"{label.strip()}/take {n}.csv,{label},{'Aa'[n % 2]}nn,Testing" for n in range(6) for label in labels]
    (tmp_path / "manifest.csv").write_text("\n".join(["File,Label,Actor,Split", *rows]), encoding="utf-8")
    dataset = load_dataset(tmp_path)
    assert set(dataset.labels) == {"wérfen & 投", "wave", "letter_A", "letter_a"}
    assert (set(dataset.subjects), set(dataset.column("split"))) == ({"Ann"}, {"test"})
    with pytest.raises(InputError, match="is a manifest"):
        load(tmp_path / "manifest.csv")


def test_a_recording_whose_name_begins_with_notes_is_kept(tmp_path):
    save(CLIP, tmp_path / "notes" / "notes_1.csv")
    (tmp_path / "notes" / "Notes on day 1.txt").write_text("The light was poor.")
    assert len(load_dataset(tmp_path)) == 1


@pytest.mark.parametrize(("start", "step", "kept"), [(1.8e9, 1, 39), (1.8e12, 1e3, 39), (0, 1e9, 40)])
def test_a_zero_before_unix_times_is_no_time(tmp_path, start, step, kept):
    times = np.r_[0, start + step * CLIP.times[1:]]
    read = load(plain(tmp_path / "a.csv", CLIP.positions, times))
    assert len(read) == kept and read.duration < 2


@pytest.mark.parametrize("stray", [0.0, 0.63, 99.0])
def test_a_stray_time_costs_one_frame(tmp_path, stray):
    times = CLIP.times.copy()
    times[20] = stray
    read = load(plain(tmp_path / "a.csv", CLIP.positions, times))
    assert (len(read), read.notes) == (39, ("frames at which time ran backwards were left out: 1 of 40",))
    np.testing.assert_allclose(read.positions[20:], CLIP.positions[21:], atol=1e-6)
    np.testing.assert_allclose(read.times[20:], CLIP.times[21:])


def test_newest_first_and_past_midnight(tmp_path):
    assert_is_clip(load(plain(tmp_path / "a.csv", CLIP.positions[::-1], CLIP.times[::-1])))
    for dial in (3600, 86400):
        assert_is_clip(load(plain(tmp_path / "a.csv", CLIP.positions, (CLIP.times - 0.51) % dial)))


def test_a_clock_that_starts_again_is_refused(tmp_path):
    with pytest.raises(InputError, match="backwards at frame 21"):
        load(plain(tmp_path / "a.csv", CLIP.positions, np.tile(CLIP.times[:20], 2)))
    header = ["time", "person", *(f"{joint}_{axis}" for joint in CLIP.joints for axis in "xyz")]
    rows = [[frame.times[0], person, *frame.positions.ravel()] for frame in CLIP for person in (1, 2)]
    with pytest.raises(InputError, match="backwards"):
        load(table(tmp_path / "a.csv", header, rows * 2))


@pytest.mark.parametrize("cell", ["({}, {}, {})", '"({}, {}, {})"', '" ({}, {}, {}) "', "X={} Y={} Z={}"])
def test_positions_that_a_game_engine_prints_in_one_cell(tmp_path, cell):
    header = ["Time.time", "Turn", *(f"{joint}.position" for joint in CLIP.joints)]
    rows = ([f.times[0], "(0.0, 0.0, 0.0, 1.0)", *(cell.format(*point) for point in f.positions[0])] for f in CLIP)
    assert_is_clip(load(table(tmp_path / "a.csv", header, rows)))


def test_a_transform_in_each_row_of_a_bone(tmp_path):
    header = ["GameTime", "Bone", *(f"{part}.{axis}" for part in ("Scale", "Location") for axis in "XYZ")]
    rows = ([f.times[0], joint, 1, 1, 1, *f.joint(joint)[0]] for f in CLIP for joint in CLIP.joints)
    assert_is_clip(load(table(tmp_path / "a.csv", header, rows)))


def test_the_markers_of_a_nexus_export_are_found_among_its_sections(tmp_path):
    names = ["", "", *(cell for joint in CLIP.joints for cell in (f"Ann:{joint}", "", ""))]
    forces = [["Devices"], [1000], ["", "", "Plate"], ["Frame", "Sub Frame", "Fx", "Fy", "Fz"], *[[0.123456] * 5] * 60]
    top = [["Trajectories"], [30], names, ["Frame", "Sub Frame", *"XYZ" * 20], ["", "", *["mm"] * 60]]
    rows = np.c_[np.arange(40), np.zeros(40), CLIP.positions.reshape(40, -1) * 1000]
    read = load(table(tmp_path / "a.csv", None, [*forces, [], *top, *rows, [], ["Model Outputs"], [30]]))
    assert_is_clip(read)
    assert read.timed


def test_a_motive_export_gives_the_positions_of_its_bones(tmp_path):
    bones = {"pelvis": "Hip", "left_hip": "LThigh", "left_knee": "LShin", "left_ankle": "LFoot"}
    bones |= {"left_shoulder": "LUArm", "left_elbow": "LFArm", "left_wrist": "LHand"}
    columns = [
        (kind, f"Ann:{bone}", 1, part, axis)
        for bone in bones.values()
        for kind, part, axes in (
            ("Bone", "Rotation", "XYZW"),
            ("Bone", "Position", "XYZ"),
            ("Marker", "Position", "XYZ"),
        )
        for axis in axes
    ]
    leading = [("", "Type"), ("", "Name"), ("", "ID"), ("", ""), ("Frame", "Time (Seconds)")]
    top = [[*start, *cells] for start, cells in zip(leading, zip(*columns, strict=True), strict=True)]
    clip = CLIP.select(bones)
    values = np.pad(clip.positions, [(0, 0), (0, 0), (4, 3)], constant_values=0.5).reshape(40, -1)
    lines = [["Format Version", 1.23, "Take Name", "kick"], [], *top, *np.c_[np.arange(40), clip.times, values]]
    read = load(table(tmp_path / "a.csv", None, lines))
    assert (read.joints, read.timed) == (clip.joints, True)
    np.testing.assert_allclose(read.positions, clip.positions)


def test_a_folders_description_does_not_spoil_what_we_write_below_it(tmp_path):
    (tmp_path / "body4d.json").write_text('{"units": "cm", "up": "z", "handed": "left", "rate": null}')
    assert_is_clip(load(save(CLIP, tmp_path / "converted" / "a.csv")[0]))


def long_form(path, times):
    rows = ([time, joint, *f.joint(joint)[0]] for time, f in zip(times, CLIP, strict=True) for joint in CLIP.joints)
    return table(path, ["time", "joint", *"xyz"], rows)


def test_midnight_in_long_form_newest_first_and_person_by_person(tmp_path):
    times = (CLIP.times - 0.51) % 86400
    assert_is_clip(load(long_form(tmp_path / "a.csv", times)))
    assert_is_clip(load(plain(tmp_path / "a.csv", CLIP.positions[::-1], times[::-1])))
    header = ["time", "person", *(f"{joint}_{axis}" for joint in CLIP.joints for axis in "xyz")]
    rows = [[time, person, *f.positions.ravel()] for person in (1, 2) for time, f in zip(times, CLIP, strict=True)]
    first, second = load_tracks(table(tmp_path / "a.csv", header, rows))
    assert_is_clip(first)
    np.testing.assert_allclose(first.times, second.times)


def test_newest_first_is_turned_over_at_a_stated_rate_too(tmp_path):
    assert_is_clip(load(plain(tmp_path / "a.csv", CLIP.positions[::-1], CLIP.times[::-1]), rate=CLIP.rate))


@pytest.mark.parametrize(
    ("name", "step"), [("time_s", 40), ("Time (s)", 40), ("time_sec", 40), ("Time (Seconds)", 40), ("times", 0.04)]
)
def test_a_clock_that_is_named_as_seconds(tmp_path, name, step):
    header = [name, *(f"{joint}_{axis}" for joint in CLIP.joints for axis in "xyz")]
    read = load(table(tmp_path / "a.csv", header, np.c_[40 * np.arange(40), CLIP.positions.reshape(40, -1)]))
    np.testing.assert_allclose(np.diff(read.times), step)


@pytest.mark.parametrize("last", [39, 78, 3599.97])
def test_slow_clocks_and_an_hour_of_two_people_come_back(tmp_path, last):
    slow = CLIP.replace(times=np.linspace(0, last, 40))
    save([slow, slow.replace(track=1)], tmp_path / "a.csv")
    for read in load_tracks(tmp_path / "a.csv"):
        assert read.timed
        np.testing.assert_allclose(read.times, slow.times)


def test_a_second_person_who_looks_inside_out_comes_back_as_saved(tmp_path):
    other = CLIP.replace(positions=CLIP.positions * [1, 1, -1], track=1)
    save([CLIP[:6], other], tmp_path / "a.csv")
    np.testing.assert_allclose(load(tmp_path / "a.csv").positions, other.positions, atol=1e-6)


@pytest.mark.parametrize("lost", [np.s_[5, 3], np.s_[0, 3], np.s_[:2]])
def test_a_lost_position_in_one_cell_shifts_no_other(tmp_path, lost):
    cells = np.array([["({}, {}, {})".format(*point) for point in frame] for frame in CLIP.positions], object)
    expected = CLIP.positions.copy()
    cells[lost], expected[lost] = "", np.nan
    rows = ([time, *row, 1, 2] for time, row in zip(CLIP.times, cells, strict=True))
    read = load(table(tmp_path / "a.csv", ["time", *CLIP.joints, "level", "lives"], rows))
    np.testing.assert_allclose(read.positions, expected, atol=1e-6)
