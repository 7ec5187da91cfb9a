"""Activities and the folder, with simulated frames on a clock of their own."""

import asyncio
import json
import threading
from dataclasses import replace

import av
import numpy as np
import pytest

from sensors import Frame, load, load_dataset, save
from sensors.devices.replay import replay
from sensors.simulation import simulate_action
from sensors.simulation.exercises import SimulatedFault, simulate_exercise
from sensors.simulation.streams import one_after_another, standing
from tasks.app import exercises, feeds, gestures, jobs
from tasks.app.form import Form
from tasks.app.scratch import Scratch
from tasks.app.sockets import Audience
from tasks.app.studio import Studio
from tasks.app.workspace import Workspace, key_of


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "work") as workspace:
        yield workspace


@pytest.fixture
def act(workspace, monkeypatch):
    """Gives a command, plays frames until the activity ends, and returns every message."""

    def run(frames, then=None, **command):
        frames = list(replay([frames])) if hasattr(frames, "times") else frames
        monkeypatch.setattr(feeds, "open_source", lambda *_, **__: Scripted(frames))
        studio = Studio(workspace, "scripted")
        told = studio.answer('{"do": "open", "source": "given"}') + studio.answer(json.dumps(command))
        for _ in frames:
            if not of(told, "ended"):
                told += studio.answer(b"")
        told += studio.answer(json.dumps({"do": then})) if then else []
        studio.close()
        assert not of(told, "failed")
        return told

    return run


class Scripted:
    live = False

    def __init__(self, frames):
        self._frames = iter(frames)

    def __next__(self):
        return next(self._frames)

    def close(self):
        pass


def of(messages, kind):
    return [message for message in messages if message["type"] == kind]


def job(workspace, **form):
    return jobs.Job(workspace, Scratch(workspace.scratch), Form(json.dumps(form)))


def add(shelf, recording, **facts):
    row = shelf.new_row(**facts)
    save(recording, shelf.folder / row["path"])
    shelf.add(row)
    return row


def test_taught_gestures_are_spotted_and_the_command_line_reads_them(workspace, act, cli):
    for label in ("clap", "kick", "bow"):
        for seed in range(3):
            act(simulate_action(label, seed=seed), "finish", do="take", label=label.upper() if seed else label)
    assert list(gestures.train(job(workspace))["labels"]) == ["bow", "clap", "kick"]
    assert workspace.gestures.model_is_current
    stream, _ = one_after_another([simulate_action(label, seed=9) for label in ("kick", "clap")])
    assert [event["label"] for event in of(act(stream, "finish", do="spot"), "gesture")] == ["kick", "clap"]
    take = workspace.gestures.folder / workspace.gestures.rows()[0]["path"]
    assert cli("predict", workspace.gestures.model, take, "--json").records[0]["label"] == "clap"


def test_gestures_that_are_alike_are_shown_as_confused(workspace):
    for seed, label in enumerate(["clap", "applaud", "kick"] * 3):
        add(workspace.gestures, simulate_action(label.replace("applaud", "clap"), seed=seed), label=label)
    pairs = gestures.confusions(job(workspace))["pairs"]
    assert pairs
    assert all({pair["truth"], pair["label"]} == {"clap", "applaud"} for pair in pairs)


@pytest.mark.parametrize("label", ["../../up", "=SUM(A1)", 'a;b,"c"', "<b>ü</b>", "007", "# note", "NaN"])
def test_a_name_stays_text(workspace, act, label):
    (ended,) = of(act(simulate_action("clap"), do="take", label=label, seconds=0.5), "ended")
    assert load_dataset(workspace.gestures.folder).labels.tolist() == [label]
    assert set(ended["key"].removesuffix(".b4d")) <= set("0123456789abcdef-")


def test_the_countdown_waits_for_someone_and_is_not_recorded(workspace, act):
    person = standing(simulate_action("clap"), 4, start=2)
    empty = [Frame(time / 10) for time in range(20)]
    told = act([*empty, *replay([person])], do="take", label="a", countdown=2, seconds=1)
    assert {frame["countdown"] for frame in of(told, "frame")[:40]} == {2}
    assert "Nobody is in view" in of(told, "frame")[0]["hint"]
    assert workspace.gestures.dataset(workspace.gestures.rows())[0].duration == pytest.approx(1, abs=0.05)


def test_feet_out_of_the_picture_get_a_hint(act):
    person = simulate_action("clap", noise=0)[:1]
    cut = np.where(person.positions[..., 1:2] < 0.4, np.nan, person.positions)
    assert of(act(person, do="take", label="a"), "frame")[0]["hint"] is None
    assert "feet" in of(act(person.replace(positions=cut), do="take", label="a"), "frame")[0]["hint"]


def test_a_take_that_is_cancelled_cut_off_or_mostly_empty_leaves_nothing(workspace, act):
    clap = simulate_action("clap")
    act(clap, "cancel", do="take", label="a", seconds=10)
    act(clap, do="take", label="a", seconds=10)
    told = act([*replay([clap[:5]]), *(Frame(1 + n / 10) for n in range(20))], do="take", label="a", seconds=2)
    assert "out of view" in of(told, "ended")[0]["error"]
    assert not list(workspace.gestures.folder.iterdir())


@pytest.mark.parametrize("keep", [False, True])
def test_the_video_is_kept_only_on_request(workspace, act, keep):
    picture = np.full((45, 61, 3), 200, np.uint8)
    frames = [replace(frame, colour=picture) for frame in replay([simulate_action("clap")])]
    act(frames, do="take", label="a", seconds=1, keep_video=keep)
    videos = list(workspace.folder.rglob("*.mp4"))
    assert len(videos) == keep
    if keep:
        with av.open(videos[0]) as video:
            pictures = list(video.decode(video=0))
        assert pictures[-1].time == pytest.approx(1, abs=0.05)
        assert pictures[0].to_ndarray(format="rgb24").mean() == pytest.approx(200, abs=4)


def test_a_visit_is_counted_live_and_reported_with_that_persons_progress(workspace, act, cli):
    act(simulate_exercise("squat", 3, seconds=2), "finish", do="reference", exercise="squat", seconds=20)
    shallow = simulate_exercise("squat", 4, [SimulatedFault("left_knee", -40)], seconds=2, seed=1)
    add(workspace.visits, shallow, subject="someone else", exercise="squat")
    # No `finish`: the tab is closed.
    act(shallow, do="exercise", exercise="squat", subject="Ana")
    told = act(shallow, do="exercise", exercise="squat", subject="ana", goal=2)
    assert [each["count"] for each in of(told, "repetition")] == [1, 2]
    assert "left knee" in of(told, "repetition")[0]["advice"]

    key = of(told, "ended")[0]["key"]
    page = (workspace.scratch / f"{exercises.visit_report(job(workspace, key=key))['page']}.html").read_text("utf-8")
    assert page.count("Earlier visit") == 1
    assert "4 repetitions" in page
    (record,) = cli("rehab", "score", workspace.exercises.model, workspace.visits.folder / key, "--json").records
    assert f"Score {record['score']:.0f}, 2 repetitions" in page


def test_an_earlier_visit_whose_file_is_gone_does_not_block_the_report(workspace):
    add(workspace.exercises, squats := simulate_exercise("squat", 3, seconds=2), exercise="squat")
    workspace.visits.add({"path": "gone.b4d", "subject": "a", "exercise": "squat", "recorded": "2020-01-01 09:00"})
    key = key_of(add(workspace.visits, squats, subject="a", exercise="squat"))
    page = (workspace.scratch / f"{exercises.visit_report(job(workspace, key=key))['page']}.html").read_text("utf-8")
    assert "3 repetitions" in page
    assert "cannot score: gone.b4d" in page


def test_a_reference_without_a_movement_is_refused(workspace, act):
    told = act(standing(simulate_action("clap"), 4), do="reference", exercise="squat", seconds=3)
    assert "not kept" in of(told, "ended")[0]["error"]
    assert not list(workspace.exercises.folder.iterdir())


def test_deleting_can_be_undone_and_erasing_spares_files_elsewhere(workspace, tmp_path):
    shelf, clap = workspace.gestures, simulate_action("clap")
    rows = [add(shelf, clap, label="a"), {"path": str(save(clap, tmp_path / "own.b4d")[0]), "label": "b"}]
    shelf.add(rows[1])
    keys = list(map(key_of, rows))
    shelf.delete(keys)
    assert not shelf.rows()
    Workspace(workspace.folder).gestures.restore(keys)
    assert load_dataset(shelf.folder).labels.tolist() == ["a", "b"]
    shelf.delete(keys)
    shelf.erase()
    assert not shelf.deleted()
    assert not list(shelf.folder.iterdir())
    assert len(load(tmp_path / "own.b4d")) == len(clap)


def test_hanging_up_stops_a_job_before_it_keeps_anything(workspace):
    hung_up, ended, kept = threading.Event(), threading.Event(), []

    def work(job):
        try:
            hung_up.wait()
            job.reach("Saving")
            kept.append(1)
        finally:
            ended.set()

    async def hang_up():
        lines = jobs.run(work, job(workspace))
        assert json.loads(await anext(lines))["step"] == "Starting"
        await lines.aclose()

    asyncio.run(hang_up())
    hung_up.set()
    assert ended.wait(60)
    assert not kept


def test_a_listener_who_falls_behind_loses_the_oldest_events():
    audience, waiting = Audience(), asyncio.Queue(2)
    audience._listeners[waiting] = ("gesture",)
    for number in range(5):
        audience.tell({"type": "gesture", "track": number})
    assert [json.loads(waiting.get_nowait())["track"] for _ in range(2)] == [3, 4]


@pytest.mark.parametrize("message", [b"", b"\0" * 12, feeds.HEADER.pack(0, 2, 2) + b"\0", "[", "3"])
def test_a_broken_message_is_answered_in_words(workspace, message):
    studio = Studio(workspace, None)
    studio._feed = object.__new__(feeds.BrowserFeed)
    (answer,) = studio.answer(message)
    assert answer["type"] == "failed"
    assert "went wrong" not in answer["text"]
