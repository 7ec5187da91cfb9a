"""A player for a fitted body. The page skins the mesh itself, so a frame costs twenty matrices."""

import numpy as np

from sensors.meshes import cells_of, clustered
from sensors.models.animation import Animation
from tasks.reports.page import Block
from tasks.reports.player import MAX_FRAMES, scene, to_plotly_axes
from tasks.reports.scenes import MESH_STYLE

_CELL = 0.015


def body_player(animation: Animation, metric: bool = True, height: int = 560) -> Block:
    # A cell that held two fingers, or both thighs, would tie them together.
    cells = np.unique(
        cells_of(animation.vertices, _CELL) * 256 + animation.influences[:, 0], return_index=True, return_inverse=True
    )
    vertices, triangles = clustered(animation.vertices, animation.triangles, cells[2])
    step = max(
        -(-len(animation.times) // MAX_FRAMES), round(len(animation.times) / 30 / max(np.ptp(animation.times), 1)), 1
    )
    moves = to_plotly_axes(animation.moves()[::step].mT).mT
    outline = np.einsum(
        "tnij,nj->tni",
        moves[:, animation.influences[::40, 0]],
        np.pad(animation.vertices[::40], [(0, 0), (0, 1)], constant_values=1),
    )
    eye = animation.rotations[0, 0] @ [-0.45, 0, 1] * [1, 0, 1] + [0, 0.2, 0]
    motion = {
        "times": animation.times[::step].round(4),
        "traces": [MESH_STYLE | dict(zip("ijk", triangles.T, strict=True)) | dict.fromkeys("xyz", vertices[:, 0] * 0)],
        "skin": {
            "vertices": vertices.round(4),
            "bones": animation.influences[cells[1]],
            "weights": animation.weights[cells[1]].astype(float).round(5),
            "moves": moves.reshape(len(moves), -1).round(4),
        },
        "layout": {
            "height": height,
            "margin": dict.fromkeys("tblr", 0),
            "uirevision": "keep",
            "scene": scene(outline, metric, eye),
        },
    }
    return {"kind": "player", "caption": "", "motion": motion}
