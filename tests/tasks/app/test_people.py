"""People and their histories of simulated walks, exercise visits and tests."""

from datetime import datetime

import numpy as np
import pytest

from sensors import InputError, save
from sensors.simulation import simulate_walk
from sensors.simulation.exercises import SimulatedFault, simulate_exercise, simulate_sit_to_stand
from sensors.simulation.filming import camera_facing, filmed

GOOD = simulate_exercise("squat", 3, seconds=2)
SHALLOW = simulate_exercise("squat", 3, [SimulatedFault("left_knee", -40)], seconds=2, seed=1)
WALK = simulate_walk(seconds=6)


@pytest.fixture
def ana(app):
    return app.do("save_person", name="Ana", height=170)["id"]


def score(app, visit):
    return app.item(visit)["result"]["values"]["score"]


def test_a_walk_gives_what_the_command_gives_on_the_same_file(app, ana, cli, data):
    file = data / "clinical-gait/c3d-org/Walk1.c3d"
    walk = app.add("add_to_history", file.read_bytes(), file.name, person=ana, activity="walks")
    for path in (file, app.folder / "walks"):
        summary = cli("gait", path, "--json").records[0]["summary"]
        assert list(app.item(walk)["result"]["values"].values()) == [summary["speed"], summary["cadence"]]


def test_a_visit_from_a_file_has_its_own_date_and_the_commands_score(app, ana, cli):
    app.add("add_references", GOOD, exercise="squat")
    form = {"person": ana, "activity": "visits:squat"}
    later = app.add("add_to_history", GOOD, **form, modified=datetime(2024, 5, 6, 7, 8))
    earlier = app.add("add_to_history", SHALLOW, **form, recorded="2023-01-02T10:30")
    assert [(item["id"], item["recorded"]) for item in app.items("visits")] == [
        (earlier, "2023-01-02 10:30"),
        (later, "2024-05-06 07:08"),
    ]
    (file,) = save(SHALLOW, app.outside / "shallow.b4d")
    assert (
        score(app, earlier) == cli("rehab", "score", app.folder / "exercises.model", file, "--json").records[0]["score"]
    )
    assert "2023" in app.text(app.do("report", id=later))
    assert "2024" not in app.text(app.do("report", id=earlier))


def test_a_score_outlives_every_change_to_the_references_until_the_user_asks(app, ana):
    first = app.add("add_references", GOOD, exercise="squat")
    visit = app.add("add_to_history", SHALLOW, person=ana, activity="visits:squat")
    before, report = score(app, visit), app.text(app.do("report", id=visit))
    second = app.add("add_references", SHALLOW, exercise="squat")
    assert app.text(app.do("report", id=visit)) == report
    app.do("delete", ids=[first, second]), app.do("erase", ids=[first])
    assert app.text(app.do("report", id=visit)) == report
    assert score(app, visit) == before

    app.do("restore", ids=[second])
    app.do("score_again", id=visit)
    assert score(app, visit) > before + 10


def test_an_exercise_whose_references_fail_leaves_the_others_working(app, ana):
    app.add("add_references", GOOD, exercise="squat")
    app.workspace.item(app.add("add_references", SHALLOW, exercise="other")).path.write_bytes(b"damaged")
    app.add("add_references", simulate_exercise("squat", 3, seconds=2, seed=2), exercise="squat")
    assert score(app, app.add("add_to_history", GOOD, person=ana, activity="visits:squat")) > 80
    (refusal,) = app.do("add_to_history", {"a.b4d": GOOD}, person=ana, activity="visits:other")["refused"]
    assert ".b4d" not in refusal["reason"]


def test_a_renamed_exercise_keeps_its_visits_and_their_progress(app, ana):
    app.add("add_references", GOOD, exercise="sqat")
    old = app.add("add_to_history", SHALLOW, person=ana, activity="visits:sqat", recorded="2023-01-02")
    before = score(app, old)
    app.do("rename_group", shelf="exercises", old="sqat", name="deep squat")
    report = app.text(app.do("report", id=app.add("add_to_history", GOOD, person=ana, activity="visits:deep squat")))
    assert (app.item(old)["exercise"], score(app, old)) == ("deep squat", before)
    assert "2023" in report
    assert "sqat" not in report


def test_ready_made_exercises_and_plain_counting_need_no_reference(app, ana):
    ready = app.add("add_to_history", GOOD, person=ana, activity="visits:squat")
    counted = app.add("add_to_history", GOOD, person=ana, activity="visits:")
    assert score(app, ready) > 70
    assert score(app, counted) is None
    for visit in (ready, counted):
        assert "3 repetitions" in app.item(visit)["result"]["text"]
        assert "3 repetitions" in app.text(app.do("report", id=visit))


def test_a_mobility_test_gives_the_commands_time_and_joins_the_progress(app, ana, cli):
    (file,) = save(simulate_sit_to_stand(5), app.outside / "chair.csv")
    test = app.add("add_to_history", file.read_bytes(), file.name, person=ana, activity="tests:sit_to_stand")
    seconds = cli("rehab", "measure", file, "--json").records[0]["sit_to_stand"]["seconds"]
    assert app.item(test)["result"]["values"] == {"time, s": seconds}
    assert f"{seconds:.1f} s" in app.text(app.do("report", id=test))
    outcome = app.do("add_to_history", {"walk.b4d": WALK}, person=ana, activity="tests:timed_up_and_go")
    assert not outcome["kept"]


def test_any_two_walks_are_compared_with_the_earlier_first(app, ana):
    limp = simulate_walk("short_left_step", seconds=6)
    later = app.add("add_to_history", WALK, "after.b4d", person=ana, activity="walks", recorded="2024-01-01")
    earlier = app.add("add_to_history", limp, "before.b4d", activity="walks", recorded="2023-01-01")
    outcome = app.do("compare", id=earlier, other=later)
    assert outcome["name"] == "Ana, after.b4d, 2024-01-01 against before.b4d, 2023-01-01"
    assert "before.b4d" in app.text(outcome)
    assert "after.b4d" in app.text(outcome)


def test_every_pass_of_an_out_and_back_walk_is_measured(app, ana, cli):
    back = simulate_walk(seconds=6, heading=180, seed=1)
    both = [WALK, back.replace(times=back.times + 9, track=1)]
    walk = app.add("add_to_history", both, person=ana, activity="walks")
    assert len(cli("gait", app.folder / "walks", "--json").records) == 2
    assert "2 passes" in app.item(walk)["result"]["text"]
    assert "pass 2" in app.text(app.do("report", id=walk))


def test_a_wrong_setting_is_visible_and_can_be_taken_back(app, ana):
    walk = app.add("add_to_history", WALK, "walk.csv", person=ana, activity="walks", rate=20)
    assert app.item(walk)["reading"] == {"rate": 20}
    slow = app.item(walk)["result"]["values"]["speed, m/s"]
    assert app.do("edit", id=walk, rate="")["measured"]
    assert app.item(walk)["result"]["values"]["speed, m/s"] == pytest.approx(slow * WALK.rate / 20, rel=0.03)


def test_renaming_and_moving_keep_a_recordings_name_and_result(app, ana):
    walk = app.add("add_to_history", WALK, "hall.b4d", person=ana, activity="walks")
    before, ben = app.item(walk), app.do("save_person", name="Ben")["id"]
    app.do("save_person", id=ana, name="Ána Maria", height=170)
    assert app.item(walk) == before | {"owner": "Ána Maria", "name": "hall.b4d of Ána Maria"}
    assert not app.do("edit", id=walk, person=ben, height=170, title="hall.b4d")["measured"]
    assert app.item(walk) == before | {"owner": "Ben", "name": "hall.b4d of Ben", "person": ben}
    with pytest.raises(InputError, match="already someone called Ben"):
        app.do("save_person", id=ana, name="ben")
    assert len(app.state()["people"]) == 2


def test_a_forgotten_height_fills_the_gaps_and_a_new_one_leaves_the_past(app):
    child = app.do("save_person", name="Child")["id"]
    walk = app.add("add_to_history", WALK, person=child, activity="walks")
    heights = []
    for form in ({"height": 120}, {"height": 130}, {"height": 130, "everywhere": "on"}):
        app.do("save_person", id=child, name="Child", **form)
        heights.append(app.item(walk)["height"])
    assert heights == [120, 120, 130]
    assert app.do("measure_waiting", ids=[walk]) == {"reasons": {}}
    assert "m/s" in app.item(walk)["result"]["text"]


def test_erasing_a_person_removes_all_that_is_theirs_and_nothing_else(app):
    app.add("add_references", GOOD, exercise="squat")
    app.add("add_to_history", WALK, person=app.do("save_person", name="Ben")["id"], activity="walks")
    files, ana = app.files(), app.do("save_person", name="Anastasia")["id"]
    visit = app.add("add_to_history", SHALLOW, person=ana, activity="visits:squat")
    walk = app.add("add_to_history", simulate_walk(seconds=6, seed=2), person=ana, activity="walks")
    report = app.do("report", id=visit)
    app.do("delete", ids=[walk]), app.do("delete", ids=[ana]), app.do("restore", ids=[ana])
    assert [item["id"] for item in app.items(deleted=True)] == [walk]

    app.do("delete", ids=[ana]), app.do("erase", ids=[ana])
    assert [person["name"] for person in app.state()["people"]] == ["Ben"]
    assert app.files() == files
    assert not any(b"Anastasia" in file.read_bytes() for file in files)
    assert app.workspace.pages.get(report["page"]) is None


def test_an_earlier_visit_whose_file_is_gone_does_not_block_the_report(app, ana):
    app.add("add_references", GOOD, exercise="squat")
    shelf = app.workspace.shelves["visits"]
    (gone,) = shelf.put(shelf.new_item(subject="Ana", exercise="squat", recorded="2020-01-01 09:00"))
    report = app.text(app.do("report", id=app.add("add_to_history", GOOD, person=ana, activity="visits:squat")))
    assert "3 repetitions" in report
    assert gone.row["path"] not in report


def test_the_height_of_a_walk_from_two_phones_can_be_corrected(app):
    walk = simulate_walk(seconds=5, noise=0)
    walk = walk.replace(positions=walk.positions - walk.positions.mean(axis=(0, 1)) * [1, 0, 1])
    views = {f"{turn}.b4d": filmed(walk, camera_facing(np.array([0, 1, 0]), turn, 9), turn) for turn in (40, 110)}
    (added,) = app.do("add_to_history", views, activity="walks", together=True, height=150)["kept"]
    before = app.item(added)["result"]["values"]["speed, m/s"]
    app.do("edit", id=added, height=180)
    assert app.item(added)["result"]["values"]["speed, m/s"] == pytest.approx(1.2 * before, rel=0.01)

    (refusal,) = app.do("add_to_history", views | {"110.b4d": views["110.b4d"][:9]}, activity="walks", together=True)[
        "refused"
    ]
    assert refusal["reason"].startswith("“110.b4d”: shows the person for under a second")
