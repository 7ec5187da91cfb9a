import itertools

import pytest

from sensors import InputError, load, open_source
from sensors.converting import convert
from sensors.formats.options import ReadOptions
from sensors.formats.video.reader import captures
from sensors.tracking.close_up import refuse_invented_body

pytestmark = pytest.mark.usefixtures("bundles")


def test_a_hand_is_not_read_as_a_body_unless_that_is_asked_for(data, write_video, tmp_path):
    frames = itertools.islice(captures(data / "hand-video/num1/p2_1.mp4", ReadOptions()), 0, 12, 3)
    video = write_video(tmp_path / "hand.mp4", [frame.colour for frame in frames])
    for read in (load, lambda path: convert(path, tmp_path / "hand.csv")):
        with pytest.raises(InputError, match=r"hand\.mp4: shows a hand and no body"):
            read(video)
    assert "left_hip" in load(video, kind="skeleton").layout
    with open_source(video, None, fitted=False) as stream:
        assert not any(frame.tracks for frame in stream)


def test_a_person_whose_feet_are_in_doubt_is_kept(squat, write_video, tmp_path):
    body, asked = load(video := write_video(tmp_path / "squat.mp4", squat[:3])), []

    def pictures_from(time):
        asked.append(time)
        return captures(video, ReadOptions(), time)

    refuse_invented_body(body, pictures_from)
    assert not asked
    refuse_invented_body(body.replace(confidence=0.3 * body.confidence), pictures_from)
    assert len(asked) == 3
