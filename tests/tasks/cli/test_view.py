import json
import re

import numpy as np
import pytest
import trimesh

from body4d.reports.players import scenes
from sensors import Camera, DepthSequence, Surface, SurfaceSequence
from sensors.saving import save

RNG = np.random.default_rng(0)
BALL = trimesh.creation.icosphere(4, 0.1)
LANDMARKS = RNG.random((3, 68, 3)) * np.array([np.nan, 1, 1])[:, None, None]


@pytest.mark.parametrize(
    ("name", "sequence", "shown"),
    [
        ("a.b4d", DepthSequence(RNG.random((3, 20, 30)) + 1, Camera.nominal(30, 20), 30), ["image", "scatter3d"]),
        ("a.b4d", DepthSequence(np.zeros((1, 20, 30)), Camera.nominal(30, 20)), ["image"]),
        ("a", SurfaceSequence([Surface(BALL.vertices, BALL.faces)] * 2, 30), ["mesh3d"]),
        ("a.csv", SurfaceSequence(rate=30, landmarks=LANDMARKS), ["scatter3d"]),
    ],
)
def test_every_kind_gets_a_page(cli, tmp_path, name, sequence, shown):
    save(sequence, tmp_path / name)
    assert cli("view", tmp_path / name, "-o", tmp_path / "page.html").exit_code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8").partition("</main>")[0]
    parts = list(map(json.loads, re.findall(r'application/json">(.*?)</script>', page)))
    assert [(part.get("traces") or part["data"])[0]["type"] for part in parts] == shown
    assert len(parts[0].get("updates", [0])) == len(sequence)


def test_a_heavy_mesh_is_made_coarser_and_keeps_its_shape():
    coarse = scenes.thinned(Surface(BALL.vertices, BALL.faces), 500)[0]
    assert 250 < len(coarse.points) < 600
    assert trimesh.Trimesh(coarse.points, coarse.triangles).volume == pytest.approx(BALL.volume, rel=0.05)
