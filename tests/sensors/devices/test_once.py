import shutil

import numpy as np
import pytest

from sensors import load
from sensors._runtime import cache
from sensors.formats.common import people

pytestmark = pytest.mark.usefixtures("bundles")


@pytest.fixture
def passes(monkeypatch, tmp_path):
    """The videos that went through the pose model. `train` also looks for hands in a few."""
    monkeypatch.setenv("BODY4D_CACHE", str(tmp_path / "cache"))
    seen, find = [], people._find_people

    def counted(path, options, *rest):
        if options.kind != "hands":
            seen.append(path.name)
        return find(path, options, *rest)

    monkeypatch.setattr(people, "_find_people", counted)
    return seen


def test_a_video_goes_through_mediapipe_once_for_its_content_and_options(passes, squat, write_video, tmp_path):
    write_video(video := tmp_path / "a.mp4", squat[:2])
    with cache.caching():
        first, copied = load(video), load(shutil.copy(video, tmp_path / "b.mp4"), kind="skeleton")
        assert passes == ["a.mp4"] and copied.source.endswith("b.mp4")
        np.testing.assert_array_equal(first.positions, copied.positions)
        assert not copied.positions.flags.writeable
        load(video, people=1)
        write_video(video, squat[:3])
        assert len(load(video)) == 3 and len(passes) == 3


def test_commands_share_videos_but_those_of_identity_keep_nothing(passes, squat, write_video, tmp_path, cli):
    for label, pictures in (("down", squat[::3]), ("up", squat[::-3])):
        (tmp_path / "clips" / label).mkdir(parents=True)
        write_video(video := tmp_path / "clips" / label / f"{label}.mp4", pictures)
    cli("reid", "enroll", tmp_path / "gallery", tmp_path / "clips")
    assert len(passes) == 2 and not cache.folder().exists()
    assert cli("train", tmp_path / "clips", "-o", tmp_path / "model", "--task", "action").exit_code == 0
    assert cli("predict", tmp_path / "model", video, "--json").records[0]["label"] == "up"
    assert cli("info", video).exit_code == cli("convert", video, tmp_path / "up.csv").exit_code == 0
    assert len(passes) == 4
