import csv

import pytest

from sensors import save
from sensors.simulation import simulate_action, simulate_gait, simulate_walk


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    walk = simulate_walk(seconds=8, heading=90)
    save(walk, folder / "walk.csv")
    save(simulate_walk("short_left_step", seconds=8), folder / "limp.csv")
    save(simulate_action("bow"), folder / "bow.csv")
    save(walk.replace(positions=walk.positions[..., :2] * 300, metric=False), folder / "video.csv")
    return folder


def test_json_has_a_line_for_each_input_in_order(cli, study):
    paths = [str(study / name) for name in ("walk.csv", "missing.csv", "bow.csv")]
    result = cli("gait", *paths, "--json")
    walk, missing, bow = result.records
    assert result.exit_code == 1 and [record["path"] for record in result.records] == paths
    assert walk["events"][0].keys() == {"kind", "side", "time"}
    assert walk["summary"]["speed"] == pytest.approx(simulate_gait(seconds=8).speed, rel=0.01)
    assert "no such file" in missing["error"]
    assert bow["reason"] and bow["summary"]["speed"] is None


def test_estimates_are_marked(cli, study):
    assert "height" in cli("gait", study / "video.csv").stdout
    assert "~1.1" in cli("gait", study / "video.csv", "--height", 1.72).stdout


def test_a_manifest_gives_a_table_with_its_own_columns(cli, study, tmp_path):
    manifest, table = tmp_path / "visits.csv", tmp_path / "measures.csv"
    manifest.write_text(f"path,group,speed,height\n{study}/video.csv,=1+1,slow,1.72\n{study}/bow.csv,b,fast,\n")
    for _ in range(2):
        assert cli("gait", manifest, "--csv", table).exit_code == 0
    video, bow = csv.DictReader(table.read_text().splitlines())
    assert (video["group"], video["given_speed"], video["lengths_estimated"]) == ("'=1+1", "slow", "yes")
    assert float(video["left_step_length"]) == pytest.approx(0.63, abs=0.03)
    assert bow["speed"] == "" and "no walking" in bow["no_measures_because"]


def test_a_folder_is_a_study_and_no_recording_is_overwritten(cli, study):
    assert len(cli("gait", study, "--json").records) == 4
    before = (study / "limp.csv").read_bytes()
    assert cli("gait", study / "walk.csv", "--csv", study / "limp.csv").exit_code == 1
    assert (study / "limp.csv").read_bytes() == before


def test_two_visits_are_compared_in_the_terminal_and_the_report(cli, study, tmp_path):
    result = cli("gait", study / "walk.csv", "--compare", study / "limp.csv", "--report", tmp_path / "visit.html")
    assert next(line for line in result.stdout.splitlines() if line.startswith("Stride length")).split()[-1] == "yes"
    page = (tmp_path / "visit.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Before: ", "Knee flexion", "Step length asymmetry", "Left out"))


def test_a_report_of_a_study_holds_the_walks_with_no_measures(cli, study, tmp_path):
    assert cli("gait", study, "--report", tmp_path / "study.html").exit_code == 0
    assert "No walking was found" in (tmp_path / "study.html").read_text(encoding="utf-8")
