import numpy as np
import pytest

from body4d import ExerciseScorer
from body4d.rehab import LiveScorer, count_repetitions, measure_mobility
from sensors import InputError, load_dataset
from sensors.anatomy.joints import both_sides
from sensors.devices.replay import replay
from sensors.simulation import simulate_walk
from sensors.simulation.exercises import EXERCISES, SimulatedFault, simulate_exercise, simulate_sit_to_stand


def without(recording, *joints, frames=slice(None)):
    positions = recording.positions.copy()
    positions[frames, recording.layout.indices(joints)] = np.nan
    return recording.replace(positions=positions)


def refusal(result):
    assert result.score is None
    return result.reason


@pytest.mark.parametrize("noise", [0, 0.01, 0.02])
def test_no_movement(scorer, noise):
    still = simulate_exercise("squat", [0] * 6, noise=noise)
    assert refusal(scorer.score(still)) == "no movement was found"
    with pytest.raises(InputError, match=r"no movement|no complete repetition"):
        ExerciseScorer().fit(still)


@pytest.mark.parametrize("frames", [1, 2, 12])
def test_a_few_frames(scorer, frames):
    assert refusal(scorer.score(simulate_exercise("squat")[:frames])) == "no movement was found"


@pytest.mark.parametrize("taught", EXERCISES)
def test_another_exercise_is_never_a_low_score(scorer, references, taught):
    for recording, name in references[::4]:
        if name != taught:
            assert "another exercise" in refusal(scorer.score(recording, taught)), name


@pytest.mark.parametrize(("taught", "other"), [("side_lunge", "sit_to_stand"), ("straight_leg_raise", "hurdle_step")])
def test_a_similar_exercise_with_other_knees_is_not_scored(data, taught, other):
    good = load_dataset(data / "ui-prmd").filter(label="correct")
    model = ExerciseScorer().fit(good.filter(exercise=taught, subject=["1", "3", "5", "7", "9"])[::2])
    tested = good.filter(subject=["2", "4", "6", "8", "10"])
    own, others = (np.isfinite(model.predict(tested.filter(exercise=name)[::10])).sum() for name in (taught, other))
    assert own >= 4 and others <= 1


def test_a_recording_with_no_clock_says_so_and_is_never_too_fast(scorer):
    quick, scorer = simulate_exercise("squat", 3), scorer.prescribed(seconds=(2, 5))
    quick = quick.replace(times=quick.times * 0.4)
    assert any("too fast" in line for line in scorer.score(quick).feedback)
    untimed = quick.replace(timed=False, notes=("no clock",))
    live = LiveScorer(scorer, "squat")
    list(live.follow(replay([untimed[:20]])))
    assert not any("too fast" in line for line in scorer.score(untimed).feedback)
    assert all(
        "no clock" in result.notes for result in (scorer.score(untimed), measure_mobility(untimed), live.assessment())
    )


def test_sitting_down_is_no_deep_squat():
    deeper = [SimulatedFault(angle, 32) for angle in (*both_sides("leg_forward", "knee"), "lean")]
    squats, chair = simulate_exercise("squat", 3, deeper), simulate_sit_to_stand()
    assert "the person sits down" in refusal(ExerciseScorer().fit(squats).score(chair))
    assert ExerciseScorer().fit(chair).score(simulate_sit_to_stand(seed=1)).count == 5


@pytest.mark.parametrize(
    ("exercise", "teacher", "patient"),
    [("sit_to_stand", "2", "3"), ("shoulder_extension", "2", "7"), ("shoulder_extension", "7", "1")],
    ids=["the teacher only touches the chair", "the teacher's free arm moves", "the patient's free arm moves"],
)
def test_real_attempts_in_another_style_are_scored(data, exercise, teacher, patient):
    good = load_dataset(data / "ui-prmd").filter(label="correct", exercise=exercise)
    scores = ExerciseScorer().fit(good.filter(subject=teacher)).predict(good.filter(subject=patient)[:5])
    assert np.isfinite(scores).all()


@pytest.mark.parametrize(("taught", "twin"), [("deep_squat", "sit_to_stand"), ("sit_to_stand", "deep_squat")])
def test_real_squats_and_sitting_are_told_apart(data, taught, twin):
    good = load_dataset(data / "ui-prmd").filter(label="correct")
    model, tested = ExerciseScorer().fit(good.filter(exercise=taught, subject="3")), good.filter(subject=["1", "9"])
    own, twins = (np.isfinite(model.predict(tested.filter(exercise=name)[::4])).sum() for name in (taught, twin))
    assert (own, twins) == (5, 0)


def test_walking_is_no_squat(scorer):
    assert "another exercise" in refusal(scorer.score(simulate_walk(seconds=8), "squat"))


def test_a_missing_limb_is_named(scorer):
    squats = simulate_exercise("squat", 3)
    assert "not tracked: left_knee" in refusal(scorer.score(without(squats, "left_knee", "left_ankle"), "squat"))
    assert "right_hip" in refusal(scorer.score(squats.select(both_sides("shoulder", "elbow", "wrist")), "squat"))
    lifts = simulate_exercise("knee_lift", 3)
    assert "right_knee" in refusal(scorer.score(without(lifts, "right_knee", "right_ankle", "right_foot"), "knee_lift"))
    result = scorer.score(without(lifts, "left_elbow", "left_wrist", "left_hand"))
    assert (result.count, result.feedback) == (3, [])


def test_poor_tracking_is_never_a_low_score(scorer):
    for noise in (0.02, 0.03, 0.04, 0.06, 0.1, 0.2):
        result = scorer.score(simulate_exercise("squat", 4, noise=noise), "squat")
        assert "poor tracking" in result.reason if result.score is None else result.score > 75 and result.count == 4
        assert (result.score is None) == (noise > 0.03) or noise == 0.04


def test_a_repetition_that_was_lost_gets_a_reason_and_the_rest_a_score(scorer):
    squats = simulate_exercise("squat", 3)
    second = scorer.score(squats).repetitions[1]
    lost = (squats.times > second.turn) & (squats.times < second.end - 0.3)
    result = scorer.score(without(squats, "left_knee", "right_knee", frames=np.flatnonzero(lost)[:, None]))
    assert [each.score is None for each in result.repetitions] == [False, True, False]
    assert "poor tracking" in result.repetitions[1].reason
    assert result.score > 85


def test_legs_laid_up_along_the_trunk_count_as_lost(scorer):
    curls = simulate_exercise("elbow_curl", 3)
    positions, legs = curls.positions.copy(), curls.layout.indices(both_sides("knee", "ankle", "foot"))
    positions[:, legs, 1] = 2 * curls.joint("pelvis")[:, 1:2] - positions[:, legs, 1]
    result = scorer.score(curls.replace(positions=positions))
    assert (result.count, result.feedback) == (3, [])


def test_an_absence_keeps_the_clock(scorer):
    squats = simulate_exercise("squat", 2)
    first, second = scorer.score(squats).repetitions
    late = squats.replace(times=squats.times + 1e6 * (squats.times > (first.end + second.start) / 2))
    assert [each.turn for each in scorer.score(late).repetitions] == pytest.approx(
        [first.turn, 1e6 + second.turn], abs=0.2
    )


def test_a_recording_that_stops_in_a_repetition(scorer):
    squats = simulate_exercise("squat", 3)
    first, _, last = scorer.score(squats).repetitions
    result = scorer.score(squats.between(first.turn, last.turn + 0.2))
    assert (result.count, result.feedback) == (1, [])
    assert sum("cut off" in note for note in result.notes) == 2
    assert "cut off" in count_repetitions(squats.between(0, last.turn + 0.2)).notes[-1]
    assert "middle of one" in refusal(scorer.score(squats.between(0, first.turn)))
    with pytest.raises(InputError, match="no complete repetition"):
        ExerciseScorer().fit(squats.between(0, first.turn))


def test_a_reference_that_starts_in_a_repetition_is_not_learned_upside_down(scorer):
    squats = simulate_exercise("squat", 4)
    first = scorer.score(squats).repetitions[0]
    for share in (0.5, 0.6):
        model = ExerciseScorer().fit(squats.between(first.start + share * (first.turn - first.start), squats.duration))
        result = model.score(simulate_exercise("squat", 3, seed=1))
        assert (model.references_[0].turn_, result.count, result.feedback) == ("bottom", 3, [])


def test_of_two_people_the_one_who_exercises_is_scored(scorer):
    watcher, patient = simulate_exercise("squat", [0] * 3), simulate_exercise("squat", 3, seed=1).replace(track=1)
    result = scorer.score(watcher.replace(others=(patient,)))
    assert (result.track, result.count, result.others) == (1, 3, ())
    assert "2 people" in result.notes[-1]
    assert ExerciseScorer().fit(watcher.replace(others=(patient,))).score(patient).count == 3
    both = scorer.score(simulate_exercise("knee_lift", 2).replace(others=(patient,)))
    assert [(each.exercise, each.count) for each in (both, *both.others)] == [("knee_lift", 2), ("squat", 3)]


def test_references_that_disagree():
    squats, curls = [simulate_exercise("squat", 2, seed=seed) for seed in range(3)], simulate_exercise("elbow_curl", 2)
    with pytest.raises(InputError, match=r"disagree: clip \d .* another movement than clip \d"):
        ExerciseScorer().fit([squats[0], curls])
    with pytest.raises(InputError, match=r"disagree: clip 0 goes 2\.\d times as far as clip 1"):
        ExerciseScorer().fit([squats[0], simulate_exercise("squat", [0.4] * 2)])
    outvoted = ExerciseScorer().fit([*squats, curls])
    assert outvoted.notes == ["clip 3 was not used as a reference: it has no repetition like the others"]
    assert outvoted.score(simulate_exercise("squat", seed=9)).score > 85


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (["Squat_correct", "squat incorrect"], "Squat"),
        (["good", "too_shallow"], "exercise"),
        (["correct", "incorrect_knee"], "exercise"),
        (np.array([True, False]), "exercise"),
        ([1, 0], "exercise"),
    ],
)
def test_labels_as_people_write_them(labels, name):
    model = ExerciseScorer().fit([simulate_exercise("squat", [depth] * 2) for depth in (1, 0.7)], labels)
    assert [(each.name, each.mode_, each.count_) for each in model.references_] == [(name, "labels", 2)]
    good, shallow = model.predict([simulate_exercise("squat", [depth] * 2, seed=5) for depth in (1, 0.7)])
    assert good > 80 > shallow


def test_labels_that_do_not_say_what_is_good():
    squats = [simulate_exercise("squat", 1, seed=seed) for seed in range(2)]
    with pytest.raises(InputError, match="no recording is labelled correct"):
        ExerciseScorer().fit(squats, ["Incorrect", "wrong"])
    with pytest.raises(InputError, match="do not say which recordings are good"):
        ExerciseScorer().fit(squats, ["a", "b"], exercises=["squat"] * 2)
    with pytest.raises(InputError, match="0 to 100"):
        ExerciseScorer().fit(squats, [50, 120])


def test_rough_tracking_of_patients_is_still_scored(data):
    patients = load_dataset(data / "kimore").filter(exercise="ex1").loaded()
    model = ExerciseScorer().fit(patients[:18])
    results = [model.score(recording) for recording in patients[18:]]
    assert sum(result.score is not None for result in results) >= 12
    assert np.median([result.count for result in results]) == 5
