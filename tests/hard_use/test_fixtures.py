"""Files of each format version. If this fails after a release, raise the version and keep reading the old one."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from body4d import Gallery, load_model
from body4d.learning import model_file, stored_names
from body4d.learning.identity import store
from sensors.formats.b4d import blocks
from sensors.simulation import simulate_walks
from tools import make_model_fixtures
from tools.make_fixtures import answers

FIXTURES = Path(__file__).parent.parent / "fixtures"
# Since version 1, the limits of exercises are set anew, so these scores may move a little.
MOVED = {"rehab count and score": 8, "rehab-labels.model": 8, "rehab-scores.model": 8}


def same(found, recorded, name, folder):
    if folder.name == "v1" and "gallery" in name:
        # Scores are now log odds, so only the order of the people can be compared.
        return np.argsort(found).tolist() == np.argsort(recorded).tolist() and max(found) > 0
    if folder.name == "v1" and name in MOVED:
        return found == pytest.approx(recorded, abs=MOVED[name])
    return found == pytest.approx(recorded, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("v*")), ids=lambda folder: folder.name)
def test_stored_files_give_the_answers_that_they_gave(folder, tmp_path):
    recorded = json.loads((folder / "answers.json").read_text())
    found = answers(shutil.copytree(folder, tmp_path / "copy"))
    for name, value in recorded.items():
        assert found[name] == value if isinstance(value, str) else same(found[name], value, name, folder), name
    assert found["rehab count and score"][0] == recorded["rehab count and score"][0]


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("v*/kinds")), ids=lambda folder: folder.parent.name)
def test_every_kind_of_model_and_gallery_gives_the_answer_that_it_gave(folder, tmp_path):
    found = make_model_fixtures.answers(shutil.copytree(folder, tmp_path / "copy"))
    for name, recorded in json.loads((folder / "answers.json").read_text()).items():
        assert found[name]["answer"] == recorded["answer"], name
        assert same(found[name]["numbers"], recorded["numbers"], name, folder.parent), name


def holds(new, old):
    """Whether a stored value has all that an earlier one had."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("v1/**/*.model")), ids=lambda path: path.stem)
def test_a_model_opens_whole(path, tmp_path):
    load_model(path).save(tmp_path / path.name)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / path.name) as new:
        arrays = [name for name in old.namelist() if name != "model.json"]
        assert set(map(old.read, arrays)) <= set(map(new.read, new.namelist()))
        assert holds(*(json.loads(archive.read("model.json"))["model"] for archive in (new, old)))


def test_the_current_versions_have_fixtures():
    assert (FIXTURES / f"v{max(model_file.FORMAT_VERSION, store.FORMAT_VERSION, blocks.VERSION)}").is_dir()


def test_a_released_gallery_takes_new_people_and_keeps_the_old(tmp_path):
    gallery = Gallery(shutil.copy(FIXTURES / "v1/kinds/gait-dtw.gallery", tmp_path))
    gallery.enroll("sim03", simulate_walks(3, 1, styles=("normal",), seconds=6)[2])
    assert [person.subject for person in gallery.people()] == ["sim01", "sim02", "sim03"]
    assert gallery.identify(FIXTURES / "v1/kinds/gait-dtw.b4d").ranking[0][0] == "sim02"


def test_every_stored_identifier_names_a_class():
    assert all(stored_names.identifier_of(stored_names.class_of(name)) == name for name in stored_names.CLASSES)
