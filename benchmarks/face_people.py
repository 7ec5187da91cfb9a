"""Simulated test people, who owe nothing to our own face model. Nothing is ever trained on them."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from sensors import load
from sensors.models import FaceModel

# The metres in one unit of each file.
SCANS = {
    "lee-perry-smith/head.obj": 0.42,
    "menpo-james/james.obj": 0.001,
    "meshmonk/DemoFace_10K.obj": 0.001,
}


@cache
def ict_model(folder: Path) -> FaceModel:
    """ICT-FaceKit in metres from its mean nose tip, with its actions named as ours are."""
    with np.load(folder / "ict_facekit_light.npz") as kit:
        neutral, marks = kit["neutral"] / 100, kit["landmarks68"]
        sides = {"L": "Left", "R": "Right"}
        names = tuple(re.sub("_([LR])$", lambda side: sides[side[1]], name) for name in kit["expression_names"])
        identity, actions = (kit[name].astype(np.float32) / 100 for name in ("identity", "expression"))
        landmarks = {"nose_tip": marks[30], **{str(place): vertex for place, vertex in enumerate(marks)}}
        regions = {"face": np.arange(len(neutral)) < 6706}
        return FaceModel(neutral - neutral[marks[30]], kit["triangles"], identity, actions, names, landmarks, regions)


def scanned_people(folder: Path) -> list[FaceModel]:
    """The three real head scans, in metres from the nose tip, which is the foremost point of each."""
    people = []
    for name, metres in SCANS.items():
        scan = load(folder / name, units="m", up="y").surface()
        people.append(FaceModel((scan.points - scan.points[scan.points[:, 2].argmax()]) * metres, scan.triangles))
    return people
