"""Face recognition among simulated people, and whether the LSTM earns its place. Give the number of people, or 100.

Settings were chosen on other people of the same model, from seed 1000 on. To save time, only every fourth frame
is used, and only the middle of the camera's picture is rendered.
"""

import sys
from dataclasses import replace

import numpy as np
from common import data_folder, print_header, print_row
from face_people import ict_model
from face_takes import enrolment, probe, templates_of

from body4d.learning.identity.metrics import Trials
from face4d.geometry.height_map import grid_points
from face4d.recognition.gallery import FaceModality
from face4d.recognition.grid import interpolated, spread_into_gaps, usual_grid
from face4d.recognition.lstm import GridLstm
from sensors.simulation.depth_camera import DepthCamera

WINDOW = DepthCamera(replace(DepthCamera().camera, width=280, height=260, cx=140, cy=130))

count, model, modality = (
    int(sys.argv[1]) if sys.argv[1:] else 100,
    ict_model(data_folder("ict-facekit")),
    FaceModality(),
)
persons, people = [model.random_person(seed) for seed in range(count)], np.arange(count)
enrolled = templates_of(enrolment(person, seed, sensor=WINDOW)[::4] for seed, person in enumerate(persons))
probes = {
    name: templates_of(probe(person, seed, hidden, sensor=WINDOW)[::4] for seed, person in enumerate(persons))
    for name, hidden in (("In full view", False), ("A quarter hidden", True))
}

x, y, _ = np.moveaxis(grid_points(usual_grid().heights), -1, 0)
errors = []
for seed, template in enumerate(enrolled):
    across, up = ((0, -0.045), (0.035, 0.05), (-0.04, -0.015))[seed % 3]
    gap = np.hypot(x - across, y - up) < 0.04
    grid, lstm = np.where(gap, np.nan, template["grid"]), GridLstm()
    for _ in range(8):
        lstm.step(grid)
    misses = np.abs([spread_into_gaps(grid), interpolated(grid), lstm.filled(grid)] - template["grid"])
    errors.append(1000 * np.nanmean(misses[:, gap & (usual_grid().trust > 0)], axis=1))
print_header("Filling a gap 8 cm wide", "Plain interpolation", "Interpolation about the mean face", "LSTM")
print_row("Mean error, mm", *np.mean(errors, axis=0).round(2))
print()

print_header("Rank-1", *probes)
for name in ("default", "icp", "lda", "led3d", "pointnet", "grid", "lstm"):
    comparison = modality.comparison(name).fit(enrolled, people)
    print_row(name, *(f"{100 * Trials.of(comparison.scores(each), people).rank1:.0f}" for each in probes.values()))
print_row("refused", *(sum(not template for template in each) for each in probes.values()))
