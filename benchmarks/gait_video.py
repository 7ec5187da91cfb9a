"""Gait from one camera: simulated walks are rendered, tracked by MediaPipe, and set beside the same walks' skeletons.

It measures what `analyse_gait` would give if it trusted video fully, to show which measures it may give.
"""

import tempfile
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
from common import print_header, print_row

from body4d.gait import MEASURES, analyse_gait, trust
from sensors import Camera, load
from sensors.anatomy import stature
from sensors.simulation import Person, flesh, simulate_walk
from sensors.simulation.rendering import render

RATE, WIDTH, HEIGHT = 30, 320, 400
# Trousers, shirt, skin and hair, and the shares of the body's height at which they meet.
COLOURS, HEMS = np.array([[50, 70, 130], [190, 60, 50], [225, 175, 145], [60, 40, 25]]), [0.45, 0.83, 0.96]
WALKS = [
    ("normal", 90),
    ("normal", 60),
    ("normal", 0),
    ("short_left_step", 90),
    ("short_left_step", 270),
    ("normal", 300),
]


def film(walk, path):
    camera = Camera.nominal(WIDTH, HEIGHT, 60).placed(np.nanmean(walk.positions, axis=(0, 1)) + np.array([0, 0, 2.2]))
    bodies = flesh(walk)
    heights = bodies.surface(0).points[bodies.surface(0).triangles, 1].mean(axis=1)
    clothes = COLOURS[np.digitize((heights - heights.min()) / np.ptp(heights), HEMS)]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, width=WIDTH, height=HEIGHT, options={"preset": "ultrafast"})
        for body in map(bodies.surface, range(len(bodies))):
            a, b, c = body.points[body.triangles].swapaxes(0, 1)
            normals = np.cross(b - a, c - a)
            light = 0.4 + 0.6 * np.abs(normals[:, 2:]) / np.linalg.norm(normals, axis=1, keepdims=True)
            picture = np.vstack([clothes * light, [215, 215, 210]]).astype(np.uint8)[render(body, camera)[1]]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())


def tracked_and_true(seed, style, heading):
    walk = simulate_walk(style, Person.average(), seed, 7, RATE, 0, heading=heading, treadmill=True)
    with tempfile.TemporaryDirectory() as folder:
        film(walk, path := Path(folder) / "walk.mp4")
        return load(path, people=1), walk


def errors(tracked, walk):
    with patch.object(trust, "doubts", return_value=({}, {})):
        found = analyse_gait(tracked, stature(walk.positions, walk.layout)).summary
    return {name: found[name] - true for name, true in analyse_gait(walk).summary.items() if found[name] is not None}


if __name__ == "__main__":
    results = [errors(*tracked_and_true(seed, *walk)) for seed, walk in enumerate(WALKS)]
    print_header("Measure", "Walks", "Mean error", "Largest error")
    for name, (label, unit, decimals) in MEASURES.items():
        if sizes := [abs(result[name]) for result in results if name in result]:
            print_row(f"{label}, {unit}", len(sizes), f"{np.mean(sizes):.{decimals}f}", f"{max(sizes):.{decimals}f}")
