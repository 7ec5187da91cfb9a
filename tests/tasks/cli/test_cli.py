import json
import subprocess
import sys

import pytest

from sensors.formats.tables import plain_csv
from sensors.formats.tables.table import write_table
from sensors.simulation import simulate_action

ODD_LABEL = "</script><b>[red]é\x1b[2J"


@pytest.fixture(scope="module")
def study(tmp_path_factory, gestures):
    folder = tmp_path_factory.mktemp("my study")
    chosen = gestures.filter(label=["bow", "clap", "kick"])
    for row, clip in zip(chosen.rows, chosen, strict=True):
        plain_csv.write(clip, folder / row["path"])
    rows = [[row["path"], row["label"].replace("kick", ODD_LABEL), row["subject"]] for row in chosen.rows]
    rows[0][1] = "bow"
    write_table(folder / "manifest.csv", ["path", "label", "subject"], rows)
    return folder


@pytest.fixture(scope="module")
def trained(study, cli):
    assert cli("train", study, "-o", study / "a.model").exit_code == 0
    return study / "a.model"


def test_predict_goes_on_past_bad_files_in_order(cli, study, trained, tmp_path):
    (tmp_path / "empty.csv").touch()
    paths = [
        f"{study}/./bow/sim01_take1.csv",
        str(tmp_path / "empty.csv"),
        "absent.csv",
        f"{study}/clap/sim02_take1.csv",
    ]
    result = cli("predict", trained, *paths, "--json")
    assert result.exit_code == 1
    assert [record["path"] for record in result.records] == paths
    assert [record.get("label", "error" in record) for record in result.records] == ["bow", True, True, "clap"]
    assert len(result.stderr.splitlines()) == 2


def test_labels_cannot_steer_the_terminal(cli, study, trained):
    assert "[red]é\\x1b[2J" in cli("predict", trained, study / "kick/sim01_take1.csv").stdout


def test_a_fresh_process_predicts_without_the_heavy_libraries(study, trained):
    script = (
        "import sys; from tasks.cli.main import app; app(sys.argv[1:], standalone_mode=False);"
        "assert not {'numba', 'sklearn', 'torch', 'hmmlearn', 'scipy.signal', 'plotly'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "predict", trained, study / "bow/sim03_take2.csv", "--json"]
    assert json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["label"] == "bow"


def test_help_imports_no_numerics():
    subprocess.run([sys.executable, "-c", "import sys, tasks.cli; assert 'numpy' not in sys.modules"], check=True)


def test_evaluate_gives_its_keys_and_a_safe_report(cli, study, tmp_path):
    (record,) = cli("evaluate", study, "--json", "--report", tmp_path / "r.html").records
    assert (record["folds"], len(record["predictions"])) == (3, 18)
    assert record["accuracy"] == pytest.approx(17 / 18)
    assert record["predictions"][0].items() >= {"path": "clap/sim01_take1.csv", "truth": "bow", "label": "clap"}.items()
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "bow, labelled as clap" in page
    assert "</script><b>" not in page
    assert "<script src" not in page


def test_train_leaves_out_test_rows_and_reports_misfits(cli, study, tmp_path):
    plain_csv.write(simulate_action("bow").select(["head", "neck"]), tmp_path / "two joints.csv")
    rows = [[path, path.parent.name, "TEST" if "sim03" in path.name else ""] for path in study.glob("*/*.csv")]
    write_table(tmp_path / "list.csv", ["path", "label", "split"], [*rows, ["two joints.csv", "bow", ""]])
    result = cli("train", tmp_path / "list.csv", "-o", tmp_path / "m", "--method", "covariance", "--json")
    assert result.exit_code == 1
    assert "Left out 6 rows" in result.stderr
    assert (result.records[0]["path"], result.records[1]["clips"]) == ("two joints.csv", 12)


def test_info_and_view(cli, study, tmp_path):
    take, manifest = cli("info", study / "bow/sim01_take1.csv", study / "manifest.csv", "--json").records
    assert take.items() >= {"rate": 30, "units": "m", "up": "y", "layout": "kinect-v1"}.items()
    assert manifest["clips"] == 18
    assert "nobody" in cli("info", study / "bow/sim01_take1.csv", "--units", "mm", "--json").records[0]["error"]
    assert cli("view", study / "bow/sim01_take1.csv", "-o", tmp_path / "v.html").exit_code == 0
    assert "scatter3d" in (tmp_path / "v.html").read_text(encoding="utf-8")
