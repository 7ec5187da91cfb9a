"""What becomes of dropped files and folders, and how refusals are worded."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from sensors.simulation import simulate_action, simulate_walk
from tasks.app.wording import plain


def picture(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


DEPTH, COLOUR = picture(np.full((24, 32), 1500, np.uint16)), picture(np.zeros((24, 32, 3), np.uint8))


def test_a_bad_file_stops_no_other_and_nothing_is_taken_twice(app):
    files = {f"{number}.csv": simulate_action("clap", seed=number) for number in range(5)} | {"2.csv": b"notes"}
    first = app.do("add_takes", files, label="clap")
    assert len(first["kept"]) == 4
    assert [refusal["name"] for refusal in first["refused"]] == ["2.csv"]
    again = app.do("add_takes", files, label="clap")
    assert not again["kept"]
    assert again["refused"][0] == {"name": "0.csv", "reason": "is here already, as Take 1 of clap"}
    assert not list(app.workspace.scratch.iterdir())


def test_two_folders_are_both_used(app):
    files = {f"/{day}/walk.csv": simulate_walk(seconds=5, seed=seed) for seed, day in enumerate(["mon", "tué"])}
    outcome = app.do("add_to_history", files | {"/tué/letter.doc": b"text"}, activity="walks")
    assert len(outcome["kept"]) == 2
    assert [refusal["name"] for refusal in outcome["refused"]] == ["tué/letter.doc"]


def test_a_file_without_walking_is_not_added_to_a_history(app):
    before = app.files()
    (refusal,) = app.do("add_to_history", {"clap.csv": simulate_action("clap")}, activity="walks")["refused"]
    assert "steps" in refusal["reason"]
    assert app.files() == before


@pytest.mark.parametrize("stem", ["frame ", "Bild ä#"])
def test_numbered_frames_keep_their_numbers(app, stem):
    frames = {f"{stem}{number}.png": DEPTH for number in range(1, 31)}
    assert "30 frames, 1.0 s" in app.text(app.do("look", frames))


@pytest.mark.parametrize("top", ["/take/", "/"])
def test_a_folder_with_depth_and_colour_plays(app, top):
    files = {f"{top}{part}/{n}.png": frame for part, frame in (("color", COLOUR), ("depth", DEPTH)) for n in range(4)}
    outcome = app.do("look", files)
    assert not outcome["refused"]
    assert "4 frames" in app.text(outcome)


def test_a_scan_with_its_material_and_texture_is_one_recording(app):
    scan = b"mtllib a.mtl\nusemtl a\nv 0 0 0\nv .2 0 0\nv 0 .2 .1\nvt 0 0\nf 1/1 2/1 3/1\n"
    outcome = app.do("look", {"a.mtl": b"newmtl a\nmap_Kd a.png\n", "a.png": COLOUR, "head.obj": scan})
    assert (outcome["kept"], outcome["refused"]) == (["head.obj"], [])
    assert re.search(r"colour\s+yes", app.text(outcome))


@pytest.mark.parametrize(
    ("message", "worded"),
    [
        ("has no clock; give --rate", "has no clock; give “Frames a second”"),
        (
            "no recording is labelled; add a column, or leave out --correct-only",
            "no recording is labelled; add a column",
        ),
        ("is a camera; use `body4d record`", "is a camera"),
        ("Some are listed. --csv saves them all.", "Some are listed."),
        ("Only some are listed; --json gives them all. More follow.", "Only some are listed. More follow."),
        ("left--right stays, as does 3 - -2", "left--right stays, as does 3 - -2"),
    ],
)
def test_messages_name_controls_and_never_options(message, worded):
    assert plain(message) == worded
