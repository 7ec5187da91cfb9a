"""Real videos that are dropped: the same answers as the commands, the drawn copy, and hands."""

import itertools
import re

import av
import numpy as np
import pytest

from sensors.formats.options import ReadOptions
from sensors.formats.video.reader import captures


def excerpt(source, path, frames, step, **tags):
    """Every `step`th of the first pictures, at half the size."""
    with av.open(str(source)) as whole:
        rate = round(whole.streams.video[0].average_rate / step)
    pictures = [frame.colour[::2, ::2] for frame in itertools.islice(captures(source, ReadOptions()), 0, frames, step)]
    with av.open(str(path), "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream("libx264", rate=rate, options={"preset": "ultrafast"})
        stream.height, stream.width = (side - side % 2 for side in pictures[0].shape[:2])
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")))
        container.mux(stream.encode())
    return path


def test_a_video_gives_the_commands_answer_on_its_own_date_and_can_be_watched(app, data, bundles, cli):
    source = data / "videos/tfjs-models/pose_squats.mp4"
    video = excerpt(source, app.outside / "squat.mp4", 30, 1, creation_time="2021-06-15T12:00:00Z")
    visit = app.add("add_to_history", video.read_bytes(), video.name, activity="visits:", keep_video=True, height=150)
    (record,) = cli("rehab", "score", video, "--json").records
    assert app.item(visit)["result"]["values"]["range, degrees"] == pytest.approx(record["range"], abs=0.01)
    assert app.item(visit)["recorded"].startswith("2021-06-1")
    played, report = (app.text(app.do(job, id=visit)) for job in ("play", "report"))
    assert re.search(r"about 1\.(4[5-9]|5[0-5]) m", played) and "give the height" not in played + report

    assert app.do("draw_video", id=visit)["drawn"]
    drawn = app.workspace.pages.video(app.workspace.item(visit))
    assert len(list(captures(drawn, ReadOptions()))) == 30
    app.do("delete", ids=[visit]), app.do("erase", ids=[visit])
    assert not list(app.folder.rglob("*.mp4"))


def test_videos_of_a_hand_teach_hand_gestures(app, data, bundles):
    video = excerpt(min((data / "hand-video/num2").glob("*.mp4")), app.outside / "two.mp4", 40, 4)
    take = app.add("add_takes", video.read_bytes(), video.name, label="two")
    assert app.state()["taught_kind"] == "hands"
    assert "left_hip" not in app.workspace.item(take).person().layout
