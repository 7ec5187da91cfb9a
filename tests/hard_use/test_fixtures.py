"""Files of each format version. If this fails after a release, raise the version and keep reading the old one."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from body4d import load_model
from body4d.learning import model_file
from body4d.learning.identity import store
from sensors.formats.b4d import blocks
from tools.make_fixtures import answers

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("v*")), ids=lambda folder: folder.name)
def test_stored_files_give_the_answers_that_they_gave(folder, tmp_path):
    recorded = json.loads((folder / "answers.json").read_text())
    found = answers(shutil.copytree(folder, tmp_path / "copy"))
    for name, value in recorded.items():
        assert found[name] == (value if isinstance(value, str) else pytest.approx(value, rel=1e-3, abs=1e-6)), name


@pytest.mark.parametrize("name", ["action.model", "rehab.model"])
def test_a_model_opens_whole(name, tmp_path):
    load_model(FIXTURES / "v1" / name).save(tmp_path / name)
    with zipfile.ZipFile(FIXTURES / "v1" / name) as old, zipfile.ZipFile(tmp_path / name) as new:
        assert {old.read(member) for member in old.namelist()[1:]} <= set(map(new.read, new.namelist()))


def test_the_current_versions_have_fixtures():
    assert (FIXTURES / f"v{max(model_file.FORMAT_VERSION, store.FORMAT_VERSION, blocks.VERSION)}").is_dir()
