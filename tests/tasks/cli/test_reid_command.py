import pytest

from body4d.reid import Gallery
from sensors import InputError, load, save
from sensors.simulation import simulate_walks
from tasks import reid_experiment, train_emotion

NAMES = ["007", "ann", "<b>&bob"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three people with two walks each, then a stranger. The second walks are for testing."""
    folder, lines = tmp_path_factory.mktemp("walks"), ["path,subject,label,split"]
    for place, walk in enumerate(simulate_walks(4, 2, styles=("normal",), seconds=7)):
        save(walk, folder / f"{place}.csv")
        if place < 6:
            lines.append(f"{place}.csv,{NAMES[place // 2]},{'ab'[place % 2]},{'test' if place % 2 else 'train'}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder


def test_the_life_of_a_gallery(cli, folder, tmp_path):
    gallery, known, stranger = tmp_path / "people", str(folder / "1.csv"), str(folder / "7.csv")
    enrolled = cli("reid", "enroll", gallery, folder, "--json")
    assert enrolled.records == [{"path": str(gallery), "recordings": 3, "people": 3, "calibrated": True}]
    assert "Left out 3 rows" in enrolled.stderr

    found = cli("reid", "identify", gallery, known, "absent.csv", stranger, "--json")
    assert found.exit_code == 1 and [record["path"] for record in found.records] == [known, "absent.csv", stranger]
    assert [record.get("subject", "error") for record in found.records] == ["007", "error", None]
    assert {entry["subject"] for entry in found.records[2]["ranking"]} == set(NAMES)
    shown = cli("reid", "identify", gallery, stranger)
    assert shown.exit_code == 0 and "(unknown)" in shown.stdout

    claims = cli("reid", "verify", gallery, "007", known, stranger, "--json")
    assert claims.exit_code == 0 and [record["accepted"] for record in claims.records] == [True, False]
    assert "nobody called 'eve'" in cli("reid", "verify", gallery, "eve", known).stderr

    cli("reid", "enroll", gallery, folder / "6.csv", "--subject", "eve")
    assert cli("reid", "identify", gallery, stranger, "--json").records[0]["subject"] == "eve"
    assert cli("reid", "forget", gallery, "nobody", "eve", "007").exit_code == 1
    assert [record["subject"] for record in cli("reid", "list", gallery, "--json").records] == ["<b>&bob", "ann"]


def test_recordings_that_are_given_together_get_one_answer(cli, folder, tmp_path):
    cli("reid", "enroll", gallery := tmp_path / "people", folder)
    save(load(folder / "3.csv")[30:], other := tmp_path / "other.csv")
    paths = [str(folder / "3.csv"), str(other)]
    failed, found = cli("reid", "identify", gallery, "absent.csv", *paths, "--together", "--json").records
    assert "error" in failed and (found["subject"], found["paths"]) == ("ann", paths)
    assert found["score"] == pytest.approx(Gallery(gallery).identify(paths).score)
    assert cli("reid", "verify", gallery, "007", *paths, "--together").stdout.count("rejected") == 1


def test_a_failed_enrolment_makes_no_file(cli, folder, tmp_path):
    for arguments in ([tmp_path / "absent"], [folder, "--method", "magic"], [folder / "0.csv"]):
        result = cli("reid", "enroll", tmp_path / "people", *arguments)
        assert result.exit_code == 1 and len(result.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_evaluate(cli, folder, tmp_path):
    (record,) = cli("reid", "evaluate", folder, "--report", tmp_path / "page.html", "--json").records
    assert (record["rank1"], record["map"], record["eer"], record["probes"]) == (1, 1, 0, 6)
    assert set(record["cues"]) == {"proportions", "posture", "motion", "cycle"}
    assert "Rank (CMC)" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "3 of 3 searches" in cli("reid", "evaluate", folder, "--protocol", "split", "--method", "DTW").stdout


def test_dask_gives_the_same_answers(cli, folder, caplog):
    pytest.importorskip("distributed")
    here = cli("reid", "evaluate", folder, "--json").records
    assert cli("reid", "evaluate", folder, "--json", "--scheduler", "local").records == here
    assert "worker failed" not in caplog.text


def test_the_emotion_report_shows_the_cues(cli, folder, tmp_path):
    assert cli("evaluate", folder, "--task", "emotion", "--report", tmp_path / "page.html").exit_code == 0
    assert "Which cues mattered" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_scripts_run(cli, folder, tmp_path, capsys):
    reid_experiment.main()
    assert "sim01: unknown" in capsys.readouterr().out
    train_emotion.main(str(folder), str(tmp_path / "model"))
    assert cli("predict", tmp_path / "model", folder / "0.csv", "--json").records[0]["label"] == "a"


@pytest.fixture
def pair(folder, tmp_path):
    """Ann as track 0, and the stranger as track 1."""
    save([load(folder / "2.csv"), load(folder / "6.csv").replace(track=1)], tmp_path / "pair.csv")
    return tmp_path / "pair.csv"


def test_a_recording_of_two_people_is_not_enrolled_on_a_guess(cli, pair, tmp_path):
    refused = cli("reid", "enroll", tmp_path / "people", pair, "--subject", "ann")
    assert refused.exit_code == 1 and "--track" in refused.stderr and len(refused.stderr.splitlines()) == 1
    with pytest.raises(InputError, match="several people"):
        Gallery(tmp_path / "people").enroll("ann", pair)
    assert not (tmp_path / "people").exists()


def test_one_recording_is_not_enrolled_under_two_names(cli, folder, tmp_path):
    cli("reid", "enroll", gallery := tmp_path / "people", folder / "2.csv", "--subject", "Ann Lee")
    refused = cli("reid", "enroll", gallery, folder / "3.csv", folder / "2.csv", "--subject", "Anne Lee")
    assert refused.exit_code == 1 and "'Ann Lee'" in refused.stderr
    assert [record["subject"] for record in cli("reid", "list", gallery, "--json").records] == ["Ann Lee"]


def test_one_option_chooses_the_person_and_the_command_says_whom_it_used(cli, folder, pair, tmp_path):
    cli("reid", "enroll", gallery := tmp_path / "people", pair, "--subject", "eve", "--track", 1)
    cli("reid", "enroll", gallery, pair, "--subject", "ann", "--track", 0)
    found = cli("reid", "identify", gallery, folder / "7.csv", folder / "3.csv", "--json").records
    assert [record["ranking"][0]["subject"] for record in found] == ["eve", "ann"]
    guessed = cli("reid", "identify", gallery, pair, "--json")
    assert f"used track {guessed.records[0]['track']}" in guessed.stderr
    assert "has no track 5; choose from 0, 1" in cli("reid", "identify", gallery, pair, "--track", 5).stderr
