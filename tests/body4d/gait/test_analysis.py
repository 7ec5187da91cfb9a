from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.faulty_kinect import kinect_walk
from body4d import analyse_gait
from body4d.gait import MEASURES, compare_visits, pool
from sensors import InputError, SkeletonSequence, load, load_dataset
from sensors.anatomy.joints import both_sides
from sensors.anatomy.proportions import middle
from sensors.simulation import simulate_gait, simulate_walk

MAIN = ("speed", "cadence", "stride_length", "step_length", "stride_time")


@pytest.fixture(scope="module")
def walk():
    return simulate_gait(seconds=12, noise=0.003, heading=90, heels=True)


@pytest.fixture(scope="module")
def expected(walk):
    return analyse_gait(walk.sequence)


def assert_alike(analysis, expected, names=MAIN, rel=0.01):
    assert {name: analysis.summary[name] for name in names} == pytest.approx(
        {name: expected.summary[name] for name in names}, rel=rel
    )
    assert analysis.summary["stance"] == pytest.approx(expected.summary["stance"], abs=2.5)


def test_measures_are_the_true_ones(walk, expected):
    for name in ("speed", "stride_length", "cadence", "step_width"):
        assert expected.summary[name] == pytest.approx(getattr(walk, name), rel=0.01)
    assert expected.summary["stance"] == pytest.approx(61, abs=1)
    assert expected.summary["double_support"] == pytest.approx(22, abs=2)
    # Each of a stride's two steps varies by 1.5%.
    assert expected.summary["stride_length_cv"] == pytest.approx(1.06, abs=0.4)
    assert expected.absent.keys() == {"divergence"} and not expected.estimates


def test_a_short_step_shows_on_its_side():
    analysis = analyse_gait(simulate_walk("short_left_step", seconds=12))
    assert analysis.summary["step_length_asymmetry"] == pytest.approx(100 * (0.58 - 0.78) / 0.68, abs=3)
    assert analysis.of_side("left")["step_length"] < analysis.of_side("right")["step_length"]


def test_curves_have_the_shape_of_gait_and_show_a_stiff_knee(expected):
    hip, knee = (expected.curves(name, "left").mean(axis=0) for name in ("hip_flexion", "knee_flexion"))
    assert hip[0] > 15 and hip[50] < -5 and 65 < knee.argmax() < 80
    stiff = analyse_gait(simulate_walk("stiff_left_knee", seconds=8))
    left, right = (stiff.curves("knee_flexion", side).mean(axis=0).max() for side in ("left", "right"))
    assert left < right - 8


@settings(max_examples=6)
@given(
    st.sampled_from([0, 90, 180, 217]), st.sampled_from([1, 100, 1000]), st.booleans(), st.sampled_from([15, 30, 120])
)
def test_the_same_measures_in_any_heading_unit_up_axis_and_rate(expected, heading, scale, z_up, rate):
    sequence = simulate_walk(seconds=12, noise=0.003, heading=heading, rate=rate, heels=True)
    positions = sequence.positions[..., [2, 0, 1] if z_up else [0, 1, 2]] * scale
    assert_alike(analyse_gait(SkeletonSequence(positions, sequence.joints, rate)), expected)


@pytest.mark.parametrize(("route", "reasons"), [({"turn": 180}, {"turning"}), ({"stand": 2}, {"starting", "stopping"})])
def test_unsteady_strides_are_left_out_and_counted(expected, route, reasons):
    analysis = analyse_gait(simulate_walk(seconds=12, noise=0.003, heels=True, **route))
    assert analysis.left_out.keys() == reasons
    assert_alike(analysis, expected, rel=0.015)


def test_a_treadmill_gives_the_same_stride_and_its_mode_can_be_set(expected):
    sequence = simulate_walk(seconds=12, noise=0.003, treadmill=True)
    assert (expected.mode, analyse_gait(sequence).mode) == ("overground", "treadmill")
    assert_alike(analyse_gait(sequence), expected, rel=0.02)
    assert analyse_gait(sequence, mode="Overground").summary["stride_length"] < 0.05


def test_walking_backwards_keeps_the_signs(walk, expected):
    analysis = analyse_gait(walk.sequence.replace(positions=walk.sequence.positions[::-1]))
    assert_alike(analysis, expected, (*MAIN, "step_width"))
    assert analysis.curves("hip_flexion", "left").mean(axis=0)[0] < 0


@pytest.mark.parametrize("kind", ["hip-centred", "picture"])
def test_one_camera_gives_lengths_as_estimates_whose_intervals_hold_the_truth(walk, expected, kind):
    positions, layout = walk.sequence.positions, walk.sequence.layout
    centred = 0.8 * (positions - middle(positions, layout, "hip")[:, None])
    joints = [joint.replace("head", "nose") for joint in layout.joints]
    sequence = SkeletonSequence(positions[..., :2] * [300, -300] if kind == "picture" else centred, joints, 30)
    plain, scaled = analyse_gait(sequence), analyse_gait(sequence, height=1.72)
    assert "--height" in plain.rough["speed"] and scaled.sensor == "one camera"
    assert "speed" in scaled.estimates and "cadence" not in scaled.estimates and "step_width" in scaled.absent
    assert (
        np.ptp(scaled.intervals["speed"]) / scaled.summary["speed"]
        < np.ptp(plain.intervals["speed"]) / plain.summary["speed"]
    )
    for name in (*MAIN, "stance", "step_time_asymmetry"):
        assert scaled.intervals[name][0] < expected.summary[name] < scaled.intervals[name][1], name


def test_motion_capture_with_pinned_hips_keeps_its_asymmetries():
    limp = simulate_walk("short_left_step", seconds=10, noise=0.002)
    pinned = SkeletonSequence(limp.positions - middle(limp.positions, limp.layout, "hip")[:, None], limp.joints, 30)
    analysis, true = analyse_gait(pinned, height=1.72), analyse_gait(limp)
    for name in ("step_length_asymmetry", "step_time_asymmetry", "stance_asymmetry", "stride_time_cv"):
        assert analysis.summary[name] == pytest.approx(true.summary[name], abs=1.5)
    assert analysis.of_side("left") and analysis.estimates == ["speed", "stride_length", "step_length"]
    assert "pinned" in analysis.absent["step_width"] and "pinned" in analysis.absent["divergence"]


@pytest.mark.parametrize(("case", "cadence"), [("head-on-2d-walk/walk.csv", 110), ("sprint-irregular/fast.csv", 220)])
def test_a_walk_towards_the_camera_and_a_sprint_give_their_cadence(data, case, cadence):
    assert analyse_gait(load(data / "file-cases" / case)).summary["cadence"] == pytest.approx(cadence, rel=0.01)


@pytest.mark.parametrize("name", ["file-cases/head-on-2d-walk/walk.csv", "video-gait/p02_2.npz"])
def test_a_walk_filmed_head_on_gives_no_step_length_asymmetry(data, name):
    analysis = analyse_gait(load(data / name))
    assert "towards the camera" in analysis.absent["step_length_asymmetry"]
    assert "step_length" not in analysis.of_side("left") and analysis.summary["speed"]


def test_a_run_gives_contact_and_flight_and_no_ranges_of_walking():
    run = simulate_gait("running", seconds=5, rate=60, noise=0.003, heels=True)
    analysis, cycle = analyse_gait(run.sequence), 120 / run.cadence
    assert analysis.running and analysis.reference is None and analysis.gait_profile_score is None
    assert [analysis.summary[name] for name in ("cadence", "speed")] == pytest.approx(
        [run.cadence, run.speed], rel=0.02
    )
    found = [analysis.summary[name] for name in ("contact_time", "flight_time")]
    assert found == pytest.approx([0.35 * cycle, 0.15 * cycle], abs=0.035)


def test_intervals_cover_every_measure_and_narrow_with_more_strides(walk, expected):
    assert expected.intervals.keys() == {name for name, value in expected.summary.items() if value is not None}
    assert all(low <= expected.summary[name] <= high for name, (low, high) in expected.intervals.items())
    short = analyse_gait(walk.sequence[:100])
    assert np.ptp(short.intervals["step_time_asymmetry"]) > 1.5 * np.ptp(expected.intervals["step_time_asymmetry"])


def test_a_limp_is_found_through_a_kinect_s_faults_and_none_is_invented():
    limp, even = (analyse_gait(kinect_walk(3, asymmetry)).intervals["step_length_asymmetry"] for asymmetry in (25, 0))
    assert limp[0] < -25 < limp[1] < 0 and even[0] < 0 < even[1]


def exchanged(sequence, frames, parts):
    joints, positions = sequence.layout.indices(both_sides(*parts)), sequence.positions.copy()
    positions[np.ix_(frames, joints)] = positions[np.ix_(frames, np.roll(joints, len(parts)))]
    return sequence.replace(positions=positions)


@pytest.mark.parametrize("first", range(100, 117, 4))
def test_legs_swapped_for_four_frames(walk, expected, first):
    analysis = analyse_gait(exchanged(walk.sequence, range(first, first + 4), ["hip", "knee", "ankle", "heel", "foot"]))
    assert len(analysis.events) == len(expected.events)
    assert_alike(analysis, expected)


def test_a_tracker_that_calls_the_front_leg_left_never_doubles_the_cadence(walk):
    behind = np.flatnonzero((walk.sequence.joint("left_ankle") - walk.sequence.joint("right_ankle"))[:, 0] < 0)
    analysis = analyse_gait(exchanged(walk.sequence, behind, ["knee", "ankle", "heel", "foot"]))
    assert analysis.reason or analysis.summary["cadence"] == pytest.approx(walk.cadence, rel=0.03)


def test_nothing_is_made_up_in_a_gap(walk, expected):
    positions = walk.sequence.positions.copy()
    positions[100:160] = np.nan
    for sequence in (walk.sequence.replace(positions=positions), walk.sequence[np.r_[:100, 160:360]]):
        analysis = analyse_gait(sequence)
        assert not [event for event in analysis.events if 99 / 30 < event.time < 160 / 30]
        assert "tracking lost" in analysis.left_out
        assert_alike(analysis, expected)


def test_a_hidden_heel_is_carried_by_the_rest_of_the_foot(walk, expected):
    positions = walk.sequence.positions.copy()
    positions[100:160, walk.sequence.layout.indices(["left_heel"])] = np.nan
    analysis = analyse_gait(walk.sequence.replace(positions=positions))
    assert [e.time for e in analysis.events] == pytest.approx([e.time for e in expected.events], abs=0.015)


@pytest.mark.parametrize("noise", [0, 0.01, 0.03])
def test_standing_still_gives_a_reason(walk, noise):
    pose = simulate_walk(noise=0, stand=2).positions[0]
    positions = pose + np.random.default_rng(0).normal(0, noise, (900, *pose.shape))
    analysis = analyse_gait(SkeletonSequence(positions, "kinect-v1", 30))
    assert "no walking" in analysis.reason and not analysis.events
    assert analysis.summary == dict.fromkeys(MEASURES) and analysis.absent.keys() == MEASURES.keys()


@pytest.mark.parametrize("frames", [1, 2, 12, 25])
def test_one_step_gives_a_reason(walk, frames):
    analysis = analyse_gait(walk.sequence[:frames])
    assert "six steps" in analysis.reason and analysis.summary == dict.fromkeys(MEASURES)


def test_bad_input_names_its_cause(walk):
    sequence = walk.sequence
    upper = sequence.select(["head", "neck", "spine", *both_sides("shoulder", "elbow", "wrist")])
    for bad, options, cause in (
        (upper, {}, "left_knee, left_ankle.*right_ankle"),
        (sequence.replace(timed=False), {}, "--rate"),
        (sequence[::6], {}, "5 frames a second"),
        (sequence, {"height": 172}, "metres"),
        (sequence, {"mode": "belt"}, "treadmill"),
        (sequence.positions, {}, "skeleton"),
    ):
        with pytest.raises(InputError, match=cause):
            analyse_gait(bad, **options)


def test_divergence_needs_many_strides_and_ignores_heading():
    first, second = (analyse_gait(simulate_walk(seconds=32, noise=0, heading=h)).divergence for h in (0, 130))
    assert first > 0 and first == pytest.approx(second, rel=0.01)


def test_visits_pool_their_walks_and_only_real_changes_are_clear(expected):
    halves = pool([analyse_gait(simulate_walk("short_left_step", seed=seed, seconds=4)) for seed in (1, 2)])
    changes = {change.measure: change for change in compare_visits(expected, halves)}
    assert len(halves.used) >= 8
    assert changes["stride_length"].clear and not changes["step_width"].clear
    assert changes["stride_length"].difference == pytest.approx(-0.16 * 0.834, abs=0.03)


def test_heights_that_cannot_be_one_persons_are_told(expected):
    assert "may not be one person" in pool([expected, replace(expected, height=1.2)]).notes[-1]
    assert "suggest" in analyse_gait(simulate_walk(), height=1.2).notes[-1]
    assert not any("one person" in note for note in pool([expected, expected]).notes)


def test_kinect_walks_give_human_measures(data):
    summaries = [analyse_gait(walk).summary for walk in load_dataset(data / "kgbd")[::40]]
    cadences = np.array([summary["cadence"] or np.nan for summary in summaries])
    assert np.mean((cadences > 80) & (cadences < 130)) > 0.85


@pytest.mark.parametrize(("axis", "degrees"), [("z", 25), ("x", -25), ("z", 90), ("x", -90), ("z", 180)])
def test_a_tilted_walk_is_levelled(walk, expected, axis, degrees):
    turn = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    analysis = analyse_gait(walk.sequence.replace(positions=walk.sequence.positions @ turn.T))
    assert_alike(analysis, expected)
    assert analysis.summary["step_width"] == pytest.approx(expected.summary["step_width"], abs=0.005)


def test_stepping_while_lying_down_is_not_stood_upright(walk):
    on_the_spot = walk.sequence.positions - walk.sequence.joint("pelvis")[:, None] + 1
    with pytest.raises(InputError, match=r"not upright.*--up"):
        analyse_gait(walk.sequence.replace(positions=on_the_spot[..., [1, 2, 0]]))


def test_left_handed_axes_give_the_same_measures_and_curves(walk, expected):
    analysis = analyse_gait(SkeletonSequence(walk.sequence.positions * [-1, 1, 1], walk.sequence.joints, 30))
    assert analysis.summary == pytest.approx(expected.summary)
    for name in ("hip_flexion", "knee_flexion", "ankle_dorsiflexion"):
        assert analysis.curves(name, "left") == pytest.approx(expected.curves(name, "left"), abs=0.1)


def test_hips_and_feet_alone_still_give_the_measures(walk, expected):
    assert_alike(analyse_gait(walk.sequence.select(["pelvis", *both_sides("ankle", "foot")])), expected)


def test_a_side_view_in_metres_keeps_its_scale_and_has_no_step_width(data):
    analysis = analyse_gait(load(data / "file-cases/flat-z-as-3d/walk_m.trc"))
    assert analysis.summary["speed"] == pytest.approx(1.16, rel=0.02) and "step_width" in analysis.absent
    assert np.ptp(analysis.mean_curves("left")["hip_flexion"]) > 30
