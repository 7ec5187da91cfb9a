import csv
import re

import pytest

from body4d.gait import analyse_study
from sensors import SequenceDataset, save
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
    manifest.write_text(f"path,group,speed,height\n{study}/video.csv,=1+1,slow,172\n{study}/bow.csv,b,fast,n/a\n")
    for _ in range(2):
        assert cli("gait", manifest, "--csv", table).exit_code == 0
    video, bow = csv.DictReader(table.read_text().splitlines())
    assert (video["group"], video["given_speed"], video["estimates"][:20]) == ("'=1+1", "slow", "speed; stride_length")
    assert float(video["step_length"]) == pytest.approx(0.63, abs=0.03)
    assert float(video["speed_low"]) < 1.16 < float(video["speed_high"]) and "step width" in video["absent"]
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


def test_of_two_people_the_one_who_walks_is_analysed():
    walk = simulate_walk(seconds=5).replace(track=1)
    still = walk.replace(positions=walk.positions[:1].repeat(len(walk), axis=0), track=0, others=(walk,))
    ((_, found),) = analyse_study(SequenceDataset.from_sequences([still]))
    assert found.track == 1 and found.used and "does not walk" in found.notes[-1]


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    """Ann limps before and not after. Bob, whose name would leave the folder, came once."""
    folder = tmp_path_factory.mktemp("visits")
    for subject, visit, style in (
        ("ann", "pre", "short_left_step"),
        ("ann", "post", "normal"),
        ("b..b", "pre", "normal"),
    ):
        for trial in (1, 2):
            save(simulate_walk(style, seed=trial, seconds=5), folder / subject / visit / f"{trial}.csv")
    return folder


def test_a_study_gives_a_row_for_each_visit_and_a_page_for_each_person(cli, visits, tmp_path):
    table, pages = tmp_path / "visits.csv", tmp_path / "pages"
    result = cli("gait", visits, "--baseline", "PRE", "--csv", table, "--report", pages / "{subject}.html")
    assert result.exit_code == 0
    rows = {(row["subject"], row["visit"]): row for row in csv.DictReader(table.read_text().splitlines())}
    assert rows.keys() == {("ann", "pre"), ("ann", "post"), ("b..b", "pre")}
    assert rows["ann", "pre"]["walks"] == "2" and float(rows["ann", "pre"]["step_length_asymmetry"]) < -20
    assert float(rows["ann", "post"]["left_step_length"]) == pytest.approx(0.63, abs=0.03)
    assert {page.name for page in pages.iterdir()} == {"ann.html", "b..b.html"}
    page = (pages / "ann.html").read_text(encoding="utf-8")
    assert "From ann, pre to ann, post" in page and "b..b" not in page
    assert "choose from post, pre" in cli("gait", visits, "--baseline", "first").stderr


def test_two_people_or_conditions_are_never_pooled_or_compared(cli, visits, tmp_path):
    def manifest(name, *rows):
        lines = [f"{visits}/ann/pre/{trial}.csv,{subject},{shoes},{trial}" for subject, shoes, trial in rows]
        (tmp_path / name).write_text("\n".join(["path,subject,shoes,trial", *lines]))
        return tmp_path / name

    before = manifest("before.csv", ("ann", "on", 1), ("Ann", "on", 2), ("ann", "off", 1), ("bob", "on", 1))
    cli("gait", before, "--pool", "--csv", table := tmp_path / "pooled.csv")
    assert [row["walks"] for row in csv.DictReader(table.read_text().splitlines())] == ["2", "1", "1"]
    after = manifest("after.csv", ("ann", "off", 2), ("cem", "on", 2))
    result = cli("gait", after, "--compare", before, "--report", tmp_path / "change.html")
    assert "cem, on: no visit of the same subject" in result.stderr
    assert re.findall("From (.*?) to (.*?)</h", (tmp_path / "change.html").read_text(encoding="utf-8")) == [
        ("ann, off",) * 2
    ]


def test_no_subject_names_a_page_outside_the_folder_or_a_device(cli, study, tmp_path):
    pages = {"../x": "%2E.%2Fx", "..": "%2E%2E", "con": "%63on", "Conrad": "Conrad", "P.01": "P.01", "सीता": "सीता"}
    lines = [f"{study / 'walk.csv'},{subject}" for subject in pages]
    (tmp_path / "list.csv").write_text("\n".join(["path,subject", *lines]), encoding="utf-8")
    assert cli("gait", tmp_path / "list.csv", "--report", tmp_path / "pages/{subject}.html").exit_code == 0
    assert {page.stem for page in tmp_path.rglob("pages/*.html")} == set(pages.values())


def test_a_baseline_stands_once_on_a_page_and_after_every_change(cli, study, tmp_path):
    lines = [f"{study / 'walk.csv'},ann,{visit}" for visit in ("pre", "post", "late")]
    (tmp_path / "list.csv").write_text("\n".join(["path,subject,visit", *lines]))
    cli("gait", tmp_path / "list.csv", "--baseline", "pre", "--report", tmp_path / "ann.html")
    headings = re.findall(r"<h2>(\w+)", (tmp_path / "ann.html").read_text(encoding="utf-8"))
    assert headings == ["From", "From", "Before", "After", "After"]


def test_json_has_intervals_and_the_profile_score_and_a_report_can_be_a_pdf(cli, study, tmp_path):
    (record,) = cli("gait", study / "limp.csv", "--json", "--report", tmp_path / "limp.pdf").records
    low, high = record["intervals"]["step_length_asymmetry"]
    assert low < -29 < high < -10 and 0 < record["gait_profile_score"] < 15
    assert (tmp_path / "limp.pdf").read_bytes().startswith(b"%PDF")


def test_a_report_opens_with_the_person_and_three_findings(cli, study, tmp_path):
    cli("gait", study / "limp.csv", "--subject", "<Ann>", "--report", tmp_path / "limp.html")
    opening = (tmp_path / "limp.html").read_text(encoding="utf-8").partition("<h2>")[0]
    assert "&lt;Ann&gt;" in opening and opening.count('class="lead"') == 3 and "The left step is" in opening


def test_a_reference_of_one_walk_is_refused(cli, study):
    result = cli("gait", study / "limp.csv", "--reference", study / "walk.csv")
    assert result.exit_code == 1 and "walk.csv: a reference needs" in result.stderr


def test_angles_are_written_as_a_table_and_for_opensim(cli, study, tmp_path):
    table, motion = tmp_path / "angles.csv", tmp_path / "angles.mot"
    for _ in range(2):
        result = cli(
            "angles", study / "walk.csv", "--csv", table, "--mot", motion, "--report", tmp_path / "angles.html"
        )
        assert result.exit_code == 0 and "No pelvic tilt" in result.stdout
    rows = list(csv.DictReader(table.read_text().splitlines()))
    knee = [float(row["left_knee_flexion"]) for row in rows]
    assert 50 < max(knee) < 75 and float(rows[9]["left_knee_flexion_sd"]) > 0 and rows[9]["pelvic_tilt"] == ""
    names, *lines = motion.read_text().partition("endheader\n")[2].splitlines()
    column = names.split("\t").index("knee_angle_l")
    assert [float(line.split("\t")[column]) for line in lines] == pytest.approx(knee, abs=1e-3)
    motion.write_text("forces\nendheader\n")
    assert cli("angles", study / "walk.csv", "--mot", motion).exit_code == 1
