"""The commands that take videos, on simulated tracks and on a few real pictures."""

import av
import numpy as np
import pytest

from body4d.rehab import count_repetitions
from sensors import load, save
from sensors.motion import reconstruct
from sensors.motion.size import height_of
from sensors.simulation import simulate_action, simulate_walk
from sensors.simulation.filming import camera_facing, filmed


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    """Two views of a walk whose clocks are 0.2 s apart, and a view of a squat."""
    folder, walk = tmp_path_factory.mktemp("takes"), simulate_walk(seconds=2, noise=0)
    bodies = {"a": walk, "b": walk.replace(times=walk.times + 0.2), "squat": simulate_action("squat", noise=0)}
    for seed, (name, body) in enumerate(bodies.items()):
        save(filmed(body, camera_facing(body.positions.mean(axis=(0, 1)), 70 * seed, 5), seed), folder / f"{name}.b4d")
    return folder, walk


def test_triangulate_gives_the_walk_at_its_height_on_the_first_clock(cli, takes, tmp_path):
    (folder, walk), out = takes, tmp_path / "walk.csv"
    done = cli("triangulate", folder / "a.b4d", folder / "b.b4d", "-o", out, "--height", height_of(walk), "--json")
    assert "s before the first" in done.records[0]["notes"][1]
    found = load(out)
    ours, true = (np.diff(body.between(0.2, 1.8).joint("pelvis")[[0, -1]], axis=0)[0] for body in (found, walk))
    assert found.reconstructed and abs(ours[1] - true[1]) < 0.15
    assert np.linalg.norm(ours) == pytest.approx(np.linalg.norm(true), rel=0.08)
    assert "--force" in cli("triangulate", folder / "a.b4d", folder / "b.b4d", "-o", out).stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a.b4d", "squat.b4d"], "squat.b4d: does not show the same movement"),
        (["a.b4d"], "two or more"),
        (["a.b4d", "plain.csv"], "plain.csv: has no pixels"),
        (["a.b4d", "b.b4d", "--calibration", "absent.toml"], "absent.toml: no such file"),
        (["a.b4d", "b.b4d", "--height", "172"], "in metres"),
    ],
)
def test_triangulate_refuses_in_one_line_and_writes_nothing(cli, takes, monkeypatch, words, cause):
    monkeypatch.chdir(takes[0])
    save(takes[1], "plain.csv", overwrite=True)
    done = cli("triangulate", *words, "-o", "out.csv")
    assert done.exit_code == 1 and cause in done.stderr and done.stderr.count("\n") == 1
    assert not (takes[0] / "out.csv").exists()


def test_convert_fits_a_body_of_the_given_height(cli, takes, tmp_path):
    cli("convert", takes[0] / "a.b4d", tmp_path / "a.csv", "--height", 1.2)
    assert height_of(body := load(tmp_path / "a.csv")) == pytest.approx(1.2, abs=0.01) and not body.centred


def test_info_takes_the_height_that_its_note_asks_for(cli, takes, tmp_path):
    save(reconstruct(load(takes[0] / "a.b4d")), fitted := tmp_path / "fitted.b4d")
    assert "give --height" in cli("info", fitted).stdout
    assert "give --height" not in cli("info", fitted, "--height", 1.2).stdout


def test_a_patient_who_is_tracked_twice_at_the_edge_of_the_picture_is_one_person(cli, data, bundles):
    (result,) = cli("rehab", "measure", data / "clinic-video/up-and-go-2.mp4", "--json").records
    assert 10 < result["timed_up_and_go"]["seconds"] < 13 and result["gait_speed"] is None


def test_quick_stands_from_a_chair_are_counted_without_a_model(data, bundles):
    assert count_repetitions(load(data / "clinic-video/five-stands.mp4")).count == 5


def test_the_annotated_video_has_each_side_in_its_colour_where_the_tracker_saw_it(cli, data, bundles, tmp_path):
    video, out = data / "clinic-video/five-stands.mp4", tmp_path / "out.mp4"
    with av.open(str(video)) as whole, av.open(str(short := tmp_path / "short.mp4"), "w") as cut:
        stream = cut.add_stream_from_template(whole.streams.video[0])
        for _, packet in zip(range(6), whole.demux(video=0), strict=False):
            packet.stream = stream
            cut.mux(packet)
    assert cli("view", short, "-o", out, "--json").records[0]["video"] == str(out)
    with av.open(str(out)) as container:
        pictures = [picture.to_ndarray(format="rgb24").astype(int) for picture in container.decode(video=0)]
    body = load(short)
    assert len(pictures) == len(body) == 6
    for side, colour in (("left", [90, 169, 255]), ("right", [255, 161, 61])):
        knee_and_ankle = body.pixels[3, body.layout.indices([f"{side}_knee", f"{side}_ankle"])]
        x, y = (knee_and_ankle.mean(axis=0) * 900 / body.camera.height).astype(int)
        assert np.abs(pictures[3][y - 15 : y + 15, x - 15 : x + 15] - colour).max(axis=2).min() < 60
    assert "--force" in cli("view", short, "-o", out).stderr
    assert "the video itself" in cli("view", short, "-o", short, "--force").stderr
