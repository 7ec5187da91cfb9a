"""What docs/architecture.md promises. This module is the new file, and each `setattr` or `setitem` is the line."""

import sys

import numpy as np

from body4d.skeleton import VIEWS
from body4d.temporal import METHODS
from body4d.temporal.clips import resize
from body4d.temporal.representation import PrototypeClassifier
from sensors import SkeletonSequence, formats


def read(path, options):
    return [SkeletonSequence(np.fromfile(path).reshape(-1, 20, 3), "kinect-v1", options.rate or 30)]


def wrists(body):
    return body.pose[:, body.layout.indices(["left_wrist", "right_wrist"])]


class Thumbnails(PrototypeClassifier):
    components, max_prototypes = 6, 100

    def _describe(self, clips):
        return np.stack([resize(clip, 4) for clip in clips])


def test_a_format_a_view_and_a_representation_take_one_line_each(cli, gestures, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "extension", sys.modules[__name__])
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, formats.Format("doubles", "extension", ("*.f64",))))
    monkeypatch.setitem(VIEWS, "wrists", wrists)
    monkeypatch.setitem(METHODS, "thumbnails", "extension:Thumbnails")

    waves = gestures.filter(label=["wave_left", "wave_right"])
    for place, (label, clip) in enumerate(zip(waves.labels, waves, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        clip.positions.tofile(tmp_path / label / f"{place}.f64")
    (record,) = cli("evaluate", tmp_path, "--method", "thumbnails", "--view", "wrists", "--json").records
    assert (record["accuracy"], len(record["predictions"])) == (1, len(waves))
