import json

import numpy as np
import pytest

from body4d.rehab import Mobility, PhysicalPerformance, measure_mobility, physical_performance
from sensors import SkeletonSequence, load
from sensors.anatomy.joints import both_sides
from sensors.simulation import Person, simulate_walk
from sensors.simulation.body import observe, planted, pose
from sensors.simulation.exercises import simulate_exercise, simulate_sit_to_stand, simulate_up_and_go

PHASES = np.array([1.3, 3.0, 1.8, 3.0, 1.5, 1.4])


@pytest.mark.parametrize(
    ("exercise", "angle", "least", "most"),
    [
        ("squat", "left_knee_flexion", 0, 100),
        ("side_arm_raise", "right_shoulder_abduction", 6, 136),
        ("lying_leg_raise", "right_hip_flexion", 0, 55),
        ("seated_knee_extension", "right_knee_flexion", 15, 90),
    ],
)
def test_range_of_motion_ignores_glitches(exercise, angle, least, most):
    recording = simulate_exercise(exercise, 3, noise=0.005)
    positions = recording.positions.copy()
    positions[[0, 50, 51, -1], 1:] += np.random.default_rng(0).normal(0, 0.3, (4, len(recording.joints) - 1, 3))
    found = measure_mobility(recording.replace(positions=positions)).ranges[angle]
    assert (found.least, found.most) == pytest.approx((least, most), abs=4)


@pytest.mark.parametrize("seconds", [1.4, 2.5, 5])
def test_sit_to_stand(seconds):
    result = measure_mobility(simulate_sit_to_stand(6, seconds)).sit_to_stand
    assert (result.seconds, result.seconds_to_seated) == pytest.approx((4.5 * seconds, 5 * seconds), abs=0.3)
    assert result.stands == 6


@pytest.mark.parametrize("slowness", [0.7, 1, 2.5])
@pytest.mark.parametrize("centred", [False, True])
def test_up_and_go(slowness, centred):
    recording = simulate_up_and_go(PHASES * slowness)
    if centred:
        recording = recording.replace(positions=recording.positions - recording.positions[:, :1], centred=True)
    result = measure_mobility(recording).up_and_go
    assert result.seconds == pytest.approx(PHASES.sum() * slowness, abs=0.4)
    assert [phase.seconds for phase in result.phases] == pytest.approx(PHASES * slowness, abs=0.3 * max(slowness, 1))
    assert result.distance == (None if centred else pytest.approx(3.2, abs=0.2))


@pytest.mark.parametrize(
    ("recording", "test", "reason"),
    [
        (simulate_sit_to_stand(3), "sit_to_stand", "has 3"),
        (simulate_exercise("squat"), "sit_to_stand", "as squats do"),
        (simulate_sit_to_stand().replace(timed=False), "sit_to_stand", "--rate"),
        (simulate_sit_to_stand().select(both_sides("shoulder", "elbow")), "sit_to_stand", "hips and knees"),
        (simulate_sit_to_stand(), "timed_up_and_go", "two half turns"),
        (simulate_up_and_go()[:200], "timed_up_and_go", "return to sitting"),
        (simulate_up_and_go()[:1], "timed_up_and_go", "return to sitting"),
    ],
)
def test_a_test_that_was_not_done_is_absent_with_its_reason(recording, test, reason):
    result = measure_mobility(recording).to_dict()
    assert result[test] is None
    assert reason in result["absent"][test]


def in_turn(*recordings):
    """One after another in one place. They share a seed, and so a heading."""
    return SkeletonSequence(np.concatenate([each.positions for each in recordings]), recordings[0].joints, 30)


def test_a_practice_trial_is_left_out_and_each_trial_is_listed():
    practice, seated = simulate_sit_to_stand(2, 3), simulate_sit_to_stand(0)
    result = measure_mobility(
        in_turn(practice, seated, simulate_sit_to_stand(5, 2), seated, simulate_sit_to_stand(5, 3))
    )
    assert [trial.seconds for trial in result.trials["sit_to_stand"]] == pytest.approx([9, 13.5], abs=0.4)
    assert Mobility.from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_a_rest_inside_a_test_is_part_of_its_time():
    result = measure_mobility(
        in_turn(simulate_sit_to_stand(3), simulate_sit_to_stand(0)[:30], simulate_sit_to_stand(2))
    )
    assert result.value("sit_to_stand") == pytest.approx(12, abs=0.4)


def test_thirty_second_chair_stand():
    assert measure_mobility(simulate_sit_to_stand(14, 2.45)).value("chair_stand_30s") == 12
    tired = in_turn(simulate_sit_to_stand(4, 4), *[simulate_sit_to_stand(0)] * 8)
    assert measure_mobility(tired).value("chair_stand_30s") is None
    assert measure_mobility(tired, "chair_stand_30s").value("chair_stand_30s") == 4


def test_up_and_go_when_the_person_leaves_the_picture_at_the_turn():
    whole = simulate_up_and_go()
    result = measure_mobility(whole.between(0, 5).replace(others=(whole.between(7.5, 20).replace(track=1),)))
    assert (result.up_and_go.seconds, result.up_and_go.distance) == (pytest.approx(12, abs=0.4), None)
    assert Mobility.from_dict(json.loads(json.dumps(result.to_dict()))) == result
    assert len(measure_mobility(in_turn(whole, whole)).trials["timed_up_and_go"]) == 2


def test_gait_speed():
    walk = simulate_walk(seconds=6)
    speed = np.linalg.norm(np.nanmean(walk.positions[-1] - walk.positions[0], axis=0)) / walk.duration
    assert measure_mobility(walk).value("gait_speed") == pytest.approx(speed, rel=0.04)
    assert "how far" in measure_mobility(walk.replace(centred=True)).absent["gait_speed"]


def standing(ahead, seconds, sway=0.0):
    """With the feet together and the left one `ahead` degrees forward, which then steps out."""
    times = np.arange(0, seconds + 1.5, 1 / 30)
    inwards = -1.0 if ahead < 15 else -5.0
    curves = {"left_leg_forward": ahead / 2 + 0 * times, "right_leg_forward": -ahead / 2, "right_leg_out": inwards}
    curves["left_leg_out"] = inwards + 20 * np.clip((times - seconds) / 0.3, 0, 1)
    positions = planted(pose(Person.average(), curves), "right_ankle")
    positions[..., 0] += sway * np.sqrt(2) * np.sin(2 * times)[:, None] * positions[..., 1] / positions[0, 1, 1]
    return observe(positions, 30, np.random.default_rng(0), 0.005)


@pytest.mark.parametrize(("ahead", "stance"), [(0, "side_by_side"), (9, "semi_tandem"), (18, "tandem")])
def test_balance(ahead, stance):
    (held,) = measure_mobility(standing(ahead, 8, sway=0.02)).trials["balance"]
    assert (held.stance, held.ended, held.sway_forwards) == (stance, True, None)
    assert (held.seconds, held.sway_sideways) == (pytest.approx(8, abs=0.3), pytest.approx(0.02, rel=0.15))


def test_exercising_on_the_spot_is_no_balance_test():
    assert measure_mobility(simulate_exercise("side_arm_raise")).trials == {}


def test_the_short_physical_performance_battery():
    takes = [standing(9, 11), standing(18, 6), simulate_walk(seconds=6), simulate_sit_to_stand(5, 3.2)]
    results = [measure_mobility(take) for take in takes]
    assert physical_performance(results) == PhysicalPerformance(9, balance=3, gait=4, chair=2, absent={})
    partial = physical_performance(results[:3])
    assert (partial.total, list(partial.absent)) == (None, ["chair"])


def test_a_stance_fails_only_where_a_foot_is_seen_to_move():
    def battery(*takes):
        return physical_performance(measure_mobility(take) for take in takes)

    assert battery(standing(0, 7)).balance == 0
    assert "stops" in battery(standing(0, 12).between(0, 7)).absent["balance"]
    assert "stops" in battery(standing(0, 11), standing(18, 12).between(0, 7)).absent["balance"]
    assert "side by side" in battery(standing(9, 7)).absent["balance"]


def test_real_squats_are_no_chair_test_and_have_no_impossible_range(data):
    for name in ("ex5_p44", "ex5_p63", "ex1_p56"):
        result = measure_mobility(load(data / f"kimore/clips/{name}.csv"))
        assert result.trials == {}
        assert max(each.span for each in result.ranges.values()) < 200
    assert "badly tracked" in result.absent["left_hip_flexion"]
