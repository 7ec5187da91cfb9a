"""Write the stored files of simulated people that later releases must keep opening, and the answers that they give.

    python -m tools.make_fixtures tests/fixtures/v2

Run it once for each new format version, into a new folder. Never run it over a released one.
"""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from body4d import ActionRecognizer, ExerciseScorer, Gallery, OnlineRecognizer, load_model
from sensors import Camera, DepthSequence, SurfaceSequence, load, load_tracks, save
from sensors.simulation import simulate_action, simulate_actions, simulate_walks
from sensors.simulation.exercises import SimulatedFault, simulate_exercise
from sensors.simulation.streams import one_after_another

_FEW_JOINTS = ("head", "left_ankle", "right_ankle")


def write(folder: Path) -> None:
    folder.mkdir(parents=True)
    clips = simulate_actions(2, 1).filter(label=["bow", "kick"])
    ActionRecognizer(joints=_FEW_JOINTS).fit(clips).save(folder / "action.model")
    ExerciseScorer().fit(simulate_exercise("squat", 3)).save(folder / "rehab.model")
    walks = list(simulate_walks(2, 2, styles=("normal",), seconds=6))
    for name, walk in (("sim01", walks[0]), ("sim02", walks[2])):
        Gallery(folder / "gait.gallery").enroll(name, walk)
    # What a gallery has learned is a cache, which it makes again, and is most of its size.
    with closing(sqlite3.connect(folder / "gait.gallery")) as connection:
        connection.executescript("DELETE FROM learned; VACUUM")
    probes = {
        "kick": one_after_another([simulate_action("kick", seed=9)])[0],
        "squat": simulate_exercise("squat", 1, [SimulatedFault("left_knee", -30)], seed=9),
        "walk": walks[3],
    }
    for name, probe in probes.items():
        # Whole multiples of a power of two pack into a fraction of the bytes.
        save(probe.replace(positions=np.round(probe.positions * 1024) / 1024), folder / f"{name}.b4d")
    depth = DepthSequence(np.arange(500, 1268, dtype=np.uint16).reshape(4, 12, 16), Camera.nominal(16, 12), 30)
    face = SurfaceSequence(landmarks=np.arange(4 * 68 * 3).reshape(4, 68, 3) / 4096, rate=30)
    person = load(folder / "kick.b4d")[:4]
    save([person, person.mirrored(), depth, face], folder / "all-kinds.b4d")
    (folder / "answers.json").write_text(json.dumps(answers(folder), indent=1) + "\n")


def answers(folder: Path) -> dict[str, Any]:
    """What the files in a folder say today, as numbers and text by name."""
    kick, squat, walk = (load(folder / f"{name}.b4d") for name in ("kick", "squat", "walk"))
    action, gallery = load_model(folder / "action.model"), Gallery(folder / "gait.gallery")
    assessment, match = load_model(folder / "rehab.model").score(squat), gallery.identify(walk)
    online = OnlineRecognizer(action)
    events = [event for frame in kick for event in online.push(frame)]
    depth, face = (load(folder / "all-kinds.b4d", kind=kind) for kind in ("depth", "face"))
    people = load_tracks(folder / "all-kinds.b4d", kind="skeleton")
    return {
        "action classes": " ".join(action.classes_),
        "action probabilities": action.predict_proba([kick])[0].tolist(),
        "action events": " ".join(event.label for event in events),
        "rehab count and score": [assessment.count, assessment.score],
        "rehab feedback": " ".join(assessment.feedback[0].split()[:3]),
        "gallery people": " ".join(person.subject for person in gallery.people()),
        "gallery answer": match.subject,
        "gallery scores": [score for _, score in match.ranking],
        "joints": " ".join(people[0].joints),
        "positions": [float(np.abs(person.positions).sum()) for person in people],
        "times": depth.times.tolist(),
        "depth": depth.cloud(3).mean(axis=0).tolist(),
        "landmarks": face.landmarks[3, 67].tolist(),
    }


if __name__ == "__main__":
    write(Path(sys.argv[1]))
