import gc
from fractions import Fraction

import av
import numpy as np

from sensors.formats.options import ReadOptions
from sensors.formats.video.hdr import ToneMapper
from sensors.formats.video.reader import captures

BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def test_an_hlg_picture_comes_back_in_its_standard_colours():
    colours = np.array([[200, 140, 110], [30, 60, 160], [128, 128, 128], [240, 240, 240]], np.uint8)
    standard = np.repeat(np.repeat(colours[None], 16, axis=0), 16, axis=1)
    # ITU-R BT.2408 puts diffuse white at 203 of 1,000 cd/m2, and BT.2100 gives the curve.
    shown = (standard / 255) ** 2.4 @ BT709_TO_BT2020.T * 0.203
    light = shown * (shown @ [0.2627, 0.6780, 0.0593])[..., None] ** (1 / 1.2 - 1)
    upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
    signal = np.where(light <= 1 / 12, np.sqrt(3 * light), upper)
    picture = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), format="rgb48le")
    picture.pts, picture.time_base = 0, Fraction(1, 30)
    mapper = ToneMapper()
    assert np.abs(mapper.rgb(picture, 32, 8)[4, 4::8] - colours.astype(int)).max() > 40
    picture.color_trc, picture.color_primaries = 18, 9
    np.testing.assert_allclose(mapper.rgb(picture, 32, 8)[4, 4::8], colours, atol=4)
    mapper.close()


def test_a_closed_video_leaves_no_filter_for_a_forked_process_to_hang_on(tmp_path):
    def filters():
        return sum(type(thing) is av.filter.Graph for thing in gc.get_objects())

    with av.open(str(path := tmp_path / "hlg.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=30, width=64, height=48)
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), format="rgb24")))
        container.mux(stream.encode())
    frames = captures(path, ReadOptions())
    next(frames)
    assert filters() == 1
    frames.close()
    assert filters() == 0
