import csv
import os
import shutil
import subprocess
import sys
from datetime import datetime

import pytest

from sensors import save
from sensors.simulation.exercises import SimulatedFault, simulate_exercise, simulate_up_and_go


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, cli):
    """Three people's squats in correct/ and incorrect/, a manifest of them, and a model of one recording."""
    folder, rows = tmp_path_factory.mktemp("clinic"), ["Path;Patient;Label"]
    for label, faults in (("Correct", []), ("incorrect", [SimulatedFault("left_knee", -30)])):
        for person in range(3):
            save(
                simulate_exercise("squat", 2, faults, seed=person + 3 * len(faults)),
                folder / f"takes/{label}/{person}.csv",
            )
            rows.append(f"takes/{label}/{person}.csv;p{person};{label}")
    (folder / "list.csv").write_text("\n".join(rows))
    save(simulate_exercise("squat", [0]), folder / "=still&b.csv")
    assert cli("rehab", "fit", folder / "takes/Correct/0.csv", "-o", folder / "model").exit_code == 0
    return folder


@pytest.mark.parametrize(
    ("data", "options", "mode"),
    [("takes/Correct", [], "references"), ("takes", [], "labels"), ("list.csv", ["--correct-only"], "references")],
)
def test_fit_takes_what_the_user_has(cli, clinic, tmp_path, data, options, mode):
    (record,) = cli("rehab", "fit", clinic / data, "-o", tmp_path / "model", *options, "--json").records
    assert [(each["learned_from"], each["references"]) for each in record["exercises"]] == [(mode, 6)]
    good, bad = cli(
        "rehab", "score", tmp_path / "model", *(clinic / f"takes/{k}/1.csv" for k in ("Correct", "incorrect")), "--json"
    ).records
    assert good["score"] > 80 > bad["score"]


def test_score_answers_each_path_and_writes_the_report(cli, clinic, tmp_path):
    paths = [clinic / "=still&b.csv", clinic / "absent.csv", clinic / "takes/incorrect/2.csv"]
    outputs = ["--report", tmp_path / "report.html", "--csv", tmp_path / "table.csv"]
    result = cli("rehab", "score", clinic / "model", *paths, *outputs, "--json")
    still, absent, faulty = result.records
    assert [record["path"] for record in result.records] == list(map(str, paths))
    assert (still["score"], still["reason"], still["repetitions"]) == (None, "no movement was found", [])
    assert (result.exit_code, set(absent)) == (1, {"path", "error"})
    assert faulty["count"] == len(faulty["repetitions"]) == 2
    assert faulty["repetitions"][0]["feedback"][0].startswith("left knee bends")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("not a medical device") == page.count('class="player"') == 1
    assert "=still&amp;b" in page
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert [float(row["score"]) for row in rows[1:]] == [round(each["score"], 1) for each in faulty["repetitions"]]
    assert cli("rehab", "score", clinic / "model", paths[0]).exit_code == 0


def test_a_folder_of_visits_follows_each_exercise_by_itself(cli, tmp_path):
    for name in ("squat", "elbow_curl"):
        save(simulate_exercise(name, 2), tmp_path / f"taught/{name}/good/1.csv")
        save(simulate_exercise(name, [0.7] * 2), tmp_path / f"taught/{name}/bad/1.csv")
        for week, reach in ((2, 0.7), (10, 1)):
            save(simulate_exercise(name, [reach] * 2, seed=week), tmp_path / f"patient/week {week}/{name}.csv")
    (tmp_path / "patient/week 2/spoiled.c3d").write_text("spoiled")
    (tmp_path / "patient/table.csv").write_text("path,repetition,score\nsquat.csv,1,50\n")
    (model,) = cli("rehab", "fit", tmp_path / "taught", "-o", tmp_path / "model", "--json").records
    assert [(each["learned_from"], each["references"]) for each in model["exercises"]] == [("labels", 2)] * 2
    result = cli("rehab", "score", tmp_path / "model", tmp_path / "patient", "--report", tmp_path / "r.html", "--json")
    assert [each["score"] > 80 if "score" in each else "error" for each in result.records] == [0, "error", 0, 1, 1]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count('class="player"') == page.count("Earlier visit") == 2


def test_score_needs_no_model(cli, clinic, tmp_path):
    take, report = clinic / "takes/incorrect/1.csv", tmp_path / "r.html"
    (counted,) = cli("rehab", "score", take, "--report", report, "--json").records
    assert (counted["count"], counted["score"], counted["symmetry"]) == (2, None, pytest.approx(0.7, abs=0.05))
    assert "You did 2 repetitions." in report.read_text(encoding="utf-8")
    (ready,) = cli("rehab", "score", take, "--exercise", "squat", "--target", "knee_flexion=90:110", "--json").records
    assert ready["feedback"][0].startswith("left knee flexion reaches")
    assert "choose from squat" in cli("rehab", "score", take, "--exercise", "jump").stderr
    assert "two numbers" in cli("rehab", "score", clinic / "model", take, "--target", "knee_flexion").stderr


def test_a_history_keeps_its_scores_until_asked(cli, clinic, tmp_path):
    take, kept = clinic / "takes/incorrect/1.csv", ["--history", tmp_path / "visits", "--json"]
    assert cli("rehab", "fit", clinic / "model", "-o", tmp_path / "lenient", "--joint", "trunk").exit_code == 0
    runs = [(clinic / "model", []), (tmp_path / "lenient", []), (tmp_path / "lenient", ["--rescore"])]
    first, again, anew = (cli("rehab", "score", model, take, *kept, *more).records[0]["score"] for model, more in runs)
    assert first == again < 80 < anew
    assert cli("rehab", "score", *kept, "--report", tmp_path / "r.html").exit_code == 0
    assert f"scored {anew:.0f} out of 100" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("age", [60, 3 * 86400])
def test_a_history_never_turns_a_decline_into_progress(cli, clinic, tmp_path, age):
    first = shutil.copy(clinic / "takes/Correct/1.csv", tmp_path / "visit.csv")
    second = shutil.copy(clinic / "takes/incorrect/1.csv", tmp_path / "follow-up.csv")
    noon = datetime(2025, 3, 14, 12).timestamp()
    os.utime(first, (noon, noon))
    os.utime(second, (noon - age, noon - age))
    result = cli("rehab", "score", clinic / "model", first, second, "--history", tmp_path / "visits")
    if age < 3600:
        assert "Not as good as" in result.stdout
    else:
        assert "order is unclear" in result.stderr and len(list((tmp_path / "visits").iterdir())) == 1


def test_an_export_never_replaces_a_recording(cli, clinic):
    take = clinic / "takes/Correct/1.csv"
    before = take.read_bytes()
    assert "not an earlier table" in cli("rehab", "score", clinic / "model", take, "--csv", take).stderr
    assert take.read_bytes() == before


def test_live_tells_each_repetition_and_then_the_whole(cli, clinic, tmp_path):
    take, report = clinic / "takes/incorrect/1.csv", tmp_path / "live.html"
    *events, whole = cli("rehab", "score", clinic / "model", take, "--live", "--report", report, "--json").records
    assert [(event["event"], event["count"]) for event in events] == [("repetition", 1), ("repetition", 2)]
    assert whole["count"] == 2
    assert 'class="player"' in report.read_text(encoding="utf-8")


def test_measure(cli, tmp_path):
    save(simulate_up_and_go(), tmp_path / "tug.csv")
    (record,) = cli("rehab", "measure", tmp_path / "tug.csv", "--csv", tmp_path / "out.csv", "--json").records
    assert record["timed_up_and_go"]["seconds"] == pytest.approx(12, abs=0.4)
    assert record["range_of_motion"]["left_knee_flexion"]["max"] == pytest.approx(90, abs=5)
    assert "timed_up_and_go_walk_back" in (tmp_path / "out.csv").read_text()
    assert (
        "Timed Up and Go: 12" in cli("rehab", "measure", tmp_path / "tug.csv", "--report", tmp_path / "r.html").stdout
    )
    assert "Timed Up and Go: 12" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_evaluate_shows_the_baseline_and_an_interval(cli, clinic):
    (record,) = cli("rehab", "evaluate", clinic / "list.csv", "--json").records
    assert (record["accuracy"], record["auc"], record["baseline"]["accuracy"], record["folds"]) == (1, 1, 0.5, 3)
    text = cli("rehab", "evaluate", clinic / "takes").stdout
    assert "95% interval" in text and "commoner label" in text and "one person may be in both" in text


def test_evaluate_takes_folds_and_writes_a_page(cli, clinic, tmp_path):
    options = ["--folds", 2, "--seed", 1, "--report", tmp_path / "r.html", "--json"]
    (record,) = cli("rehab", "evaluate", clinic / "list.csv", *options).records
    assert (record["folds"], len(record["predictions"])) == (2, 6)
    assert f"Accuracy {record['accuracy']:.1%}" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_saved_model_scores_in_a_fresh_process_without_heavy_libraries(clinic):
    script = (
        "import sys; from body4d import load_model; from sensors import load;"
        "print(load_model(sys.argv[1]).score(load(sys.argv[2])).count, {'sklearn', 'scipy.signal'} & set(sys.modules))"
    )
    arguments = [sys.executable, "-c", script, clinic / "model", clinic / "takes/Correct/2.csv"]
    assert subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split() == ["2", "set()"]


def test_the_session_script_runs(tmp_path, capsys):
    from tasks.rehab_session import main

    main(tmp_path)
    assert "left knee bends" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"squat.model", "repetitions.csv", "report.html"}
