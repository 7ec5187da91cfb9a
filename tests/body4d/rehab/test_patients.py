"""What a therapist with one reference, or with none, can rely on."""

import zipfile
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from body4d import ExerciseScorer, load_model
from body4d.rehab import READY_EXERCISES, History, LiveScorer, Visit, count_repetitions, load_visit
from body4d.rehab.repetitions.cycles import find_cycles
from body4d.reports.rehab.page import exercise_page
from body4d.reports.rehab.tables import progress_words
from sensors import InputError, load, load_dataset, save
from sensors.anatomy.joints import both_sides
from sensors.devices.replay import replay
from sensors.simulation import Person
from sensors.simulation.body import ANGLES, observe, planted, pose
from sensors.simulation.exercises import SimulatedFault, simulate_exercise, simulate_sit_to_stand

SEATED = [SimulatedFault(angle, 88, "throughout") for angle in both_sides("leg_forward", "knee")]


@pytest.fixture(scope="module")
def squat():
    return ExerciseScorer().fit(simulate_exercise("squat", 3))


@pytest.fixture(scope="module")
def arm_raise():
    return ExerciseScorer().fit(simulate_exercise("side_arm_raise", 3))


@given(
    lengths=st.lists(st.tuples(st.integers(15, 200), st.integers(0, 90), st.integers(0, 90)), min_size=1, max_size=6),
    height=st.floats(0.25, 1.5),
    level=st.floats(-0.5, 0.5),
    dip=st.floats(0, 0.4),
)
def test_pace_rests_range_and_hesitations_change_no_count(lengths, height, level, dip):
    parts = [np.zeros(1)]
    for flank, hold, rest in lengths:
        top = 1 - dip * np.sin(np.linspace(0, np.pi, hold))
        parts += [np.linspace(0, 1, flank), top, np.linspace(1, 0, flank), 0.08 * np.sin(np.arange(rest))]
    cycles = find_cycles(level + height * np.concatenate(parts), 0.1)
    assert [cycle.finished for cycle in cycles] == [True] * len(lengths)


def test_a_wheelchair_user_is_judged_on_the_arm(arm_raise):
    assert arm_raise.score(simulate_exercise("side_arm_raise", 2, SEATED, seed=1)).feedback == []
    short = simulate_exercise("side_arm_raise", 2, [*SEATED, SimulatedFault("right_arm_out", -40)], seed=1)
    assert [fault.joint for fault in arm_raise.score(short).faults] == ["right_shoulder"]


def test_wild_legs_do_not_make_an_arm_exercise_another(arm_raise):
    raises = simulate_exercise("side_arm_raise", 3, seed=1)
    positions, legs = raises.positions.copy(), raises.layout.indices(both_sides("knee", "ankle", "foot"))
    positions[:, legs] += 0.3 * np.sin(np.outer(raises.times, np.arange(18) / 3)).reshape(-1, 6, 3)
    assert arm_raise.score(raises.replace(positions=positions)).count == 3


def test_a_reference_that_starts_and_ends_at_the_bottom(squat):
    squats = simulate_exercise("squat", 4)
    first, *_, last = squat.score(squats).repetitions
    model = ExerciseScorer().fit(squats.between(first.turn, last.turn))
    result = model.score(simulate_exercise("squat", 3, seed=1))
    assert (model.references_[0].turn_, result.count, result.feedback) == ("bottom", 3, [])
    assert ExerciseScorer().fit(simulate_sit_to_stand(4)[25:-25]).references_[0].turn_ == "top"


def test_a_therapist_names_joints_sides_and_targets(squat):
    leaning = simulate_exercise("squat", 2, [SimulatedFault("side_lean", 20), SimulatedFault("left_knee", -25)])
    joints = lambda **asked: [fault.joint for fault in squat.prescribed(**asked).score(leaning).faults]  # noqa: E731
    assert (joints(), joints(joints=["trunk"]), joints(joints=["Left knee"])) == (
        ["left_knee", "trunk"],
        ["trunk"],
        ["left_knee"],
    )
    assert joints(side="right") == ["trunk"]
    careful, shallow = squat.prescribed(targets={"knee_flexion": (45, 65)}), simulate_exercise("squat", [0.55] * 2)
    assert squat.score(shallow).score < 80 < careful.score(shallow).score
    assert "the target is 45 to 65" in careful.score(simulate_exercise("squat", 2)).feedback[0]


@pytest.mark.parametrize(
    "asked",
    [{"joints": ["kne"]}, {"targets": {"knee": (1, 2)}}, {"targets": {"knee_flexion": 90}}, {"seconds": (3, 1)}],
)
def test_a_mistaken_prescription_is_refused(squat, asked):
    with pytest.raises(InputError, match=r"choose from|two numbers"):
        squat.prescribed(**asked)


def test_an_uncertain_joint_gets_no_advice(squat):
    bent = simulate_exercise("squat", 2, [SimulatedFault("left_knee", -20)])
    guessed = np.where(np.isin(bent.joints, ["left_knee", "left_ankle"]), 0.15, 0.005) * np.ones((len(bent), 1))
    assert squat.score(bent).faults[0].joint == "left_knee"
    assert squat.score(bent.replace(uncertainty=guessed)).feedback == []


@pytest.mark.parametrize(
    ("name", "angle", "degrees"),
    [("squat", "knee_flexion", 100), ("elbow_curl", "right_elbow_flexion", 115), ("side_bend", "trunk_side_bend", 28)],
)
def test_counting_with_no_reference(name, angle, degrees):
    result = count_repetitions(simulate_exercise(name, 4))
    assert (result.count, result.angle, result.score, result.reason) == (4, angle, None, None)
    assert result.range == pytest.approx(degrees, rel=0.12)
    assert result.seconds == pytest.approx(3, abs=0.5)


def test_symmetry_and_stillness_with_no_reference():
    uneven = simulate_exercise("front_arm_raise", 3, [SimulatedFault("left_arm_forward", -28)])
    assert count_repetitions(uneven).symmetry == pytest.approx(0.8, abs=0.04)
    assert count_repetitions(simulate_exercise("squat", [0] * 3)).reason == "no movement was found"
    live = LiveScorer(None)
    assert len(list(live.follow(replay([uneven])))) == live.count == 3


@pytest.mark.parametrize(
    ("ready", "simulated"),
    [
        ("squat", "squat"),
        ("shoulder_abduction", "side_arm_raise"),
        ("both_arms_raise", "front_arm_raise"),
        ("elbow_flexion", "elbow_curl"),
        ("knee_extension", "seated_knee_extension"),
        ("hip_abduction", "side_leg_raise"),
        ("knee_lift", "knee_lift"),
        ("side_bend", "side_bend"),
    ],
)
def test_ready_exercises_pass_full_repetitions_and_fail_short_ones(ready, simulated):
    scorer = ExerciseScorer.ready(ready)
    full, short = (scorer.score(simulate_exercise(simulated, [reach] * 2, side="left")) for reach in (1, 0.35))
    assert (full.count, full.feedback, short.count, short.faults[0].kind) == (2, [], 2, "range")
    assert full.angle.endswith(READY_EXERCISES[ready].angle)
    assert full.interval[0] < full.score < full.interval[1]


@pytest.mark.parametrize(("ending", "count"), [("seated", 3), ("standing", 3), ("half risen", 2)])
def test_chair_stands_count_on_the_way_up(ending, count):
    stands = simulate_sit_to_stand(3).between(0, {"seated": 8, "standing": 6, "half risen": 5.4}[ending])
    result = ExerciseScorer.ready("sit_to_stand").score(stands)
    assert result.count == count and all(each.seconds is None or each.seconds > 1.5 for each in result.attempts)


def test_a_heel_raise_is_counted_and_a_low_one_fails():
    way = np.pad(np.sin(np.linspace(0, 3 * np.pi, 270)) ** 2, 20)
    scorer, results = ExerciseScorer.ready("heel_raise"), []
    for degrees in (28, 12):
        curves = {angle: -degrees * way * angle.endswith("ankle") for angle in ANGLES}
        positions = planted(pose(Person.average(), curves), "left_foot")
        results.append(scorer.score(observe(positions, 30, np.random.default_rng(0), 0.003)))
    assert [result.count for result in results] == [3, 3] and results[0].score > 90 and results[1].score < 80
    assert results[1].faults[0].kind == "range"


def later(recording, seconds, track):
    return recording.replace(times=recording.times + seconds, track=track)


def test_the_patient_is_scored_after_a_demonstration_and_after_stepping_out(squat):
    therapist = simulate_exercise("squat", [1, 1, 0, 0], person=Person.average(1.9))
    first, back = (simulate_exercise("squat", count, seed=count) for count in (2, 1))
    tracks = [therapist, later(first, 9, 1), later(back, 23, 2)]
    result = squat.score(therapist.replace(others=tuple(tracks[1:])))
    assert (result.track, result.count, [each.count for each in result.others]) == (1, 3, [2])
    assert squat.score(therapist.replace(others=tuple(tracks[1:])), track=0).count == 2
    live, counts = LiveScorer(squat), []
    for frame in replay(tracks):
        counts += [live.count for _ in live.push(frame)]
    live.finish()
    assert (counts, live.count, live.assessment().score) == ([1, 2, 1, 2, 3], 3, pytest.approx(result.score, abs=1))


def test_a_model_keeps_its_skeletons_and_no_paths(tmp_path):
    for place, name in enumerate(["squat"] * 3 + ["elbow_curl"]):
        save(simulate_exercise(name, 1, seed=place), tmp_path / f"private-{place}.csv")
    model = ExerciseScorer().fit([load(path) for path in sorted(tmp_path.iterdir())])
    assert "private-3" in model.notes[0]
    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        assert b"private" not in archive.read("model.json")
    again, probe = (
        ExerciseScorer().fit(load_model(tmp_path / "model").examples()),
        simulate_exercise("squat", 1, seed=9),
    )
    assert again.score(probe).score == pytest.approx(model.score(probe).score, abs=0.01)


def test_a_stored_visit_keeps_its_score_and_draws_its_report(squat, tmp_path):
    history, takes = History(tmp_path / "visits"), [simulate_exercise("squat", [reach] * 2) for reach in (0.6, 1)]
    visits = [Visit("Ann", squat.score(take), take, datetime(2025, 3, 3 + k), squat) for k, take in enumerate(takes)]
    for visit in reversed(visits):
        history.add(visit)
    stored = history.visits()
    assert [each.assessment for each in stored] == [each.assessment for each in visits]
    assert history.find(takes[0]).date == visits[0].date
    page = exercise_page(None, stored).html()
    assert page.index("You did 2") < page.index("Better than on 3 March 2025") < page.index("Technical notes")
    assert "2025-03-04T" in page
    other = replace(stored[1], scorer=squat.prescribed(joints=["knee"]))
    assert progress_words([stored[0], other]).startswith("Further than on 3 March")
    squat.save(tmp_path / "model")
    with pytest.raises(InputError, match="not a stored visit"):
        load_visit(tmp_path / "model")


def test_one_patients_repetitions_serve_for_another_in_a_wheelchair(data):
    good = load_dataset(data / "intellirehab").filter(exercise="exercise4", label="correct")
    scores = ExerciseScorer().fit(good.filter(subject="215")).predict(good.filter(subject="217"))
    assert np.mean(scores >= 80) > 0.8
