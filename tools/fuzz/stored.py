"""Small valid files that hold more than positions, and those that commands keep for later. All are simulated."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from body4d import ExerciseScorer, analyse_gait
from body4d.gait.norms.controls import build_reference
from body4d.regression import SequenceRegressor
from body4d.rehab.visits import Visit
from body4d.shape import ShapeGallery
from sensors import Camera, DepthSequence, SkeletonSequence, Surface, SurfaceSequence, save
from sensors.anatomy.laboratory import GaitEvent, Laboratory
from sensors.core.colour import ColourPicture
from sensors.simulation import simulate_action, simulate_walk
from sensors.simulation.exercises import simulate_exercise
from tasks.app.storage.people import Person, write_people

_TEXTURED = {
    "scan.obj": "mtllib scan.mtl\nv 0 0 0\nv .2 0 0\nv 0 .2 0\nvt 0 0\nvt 1 0\nvt 0 1\nusemtl skin\nf 1/1 2/2 3/3\n",
    "scan.mtl": "newmtl skin\nKd 1 1 1\nmap_Kd -s 1 1 1 skin.png\n",
}


@cache
def fitted_walk(seed: int = 0) -> SkeletonSequence:
    """A walk that counts as fitted already, so that analysing it is quick."""
    walk = simulate_walk(seconds=4, seed=seed, heels=True)
    camera = np.tile([0, 1.5, 0, 4, 1, 2], (len(walk), 1))
    return walk.replace(uncertainty=np.full(walk.seen.shape, 0.01), viewpoints=camera)


def write_stored(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each file to damage, with the file or folder to open afterwards."""
    body, picture = fitted_walk()[[0, 1, 2, 4]], np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8)
    events = (GaitEvent("strike", "left", 0.05), GaitEvent("off", "right", 0.1))
    props = {"cup": body.joint("head")}
    kept = Laboratory(
        ("C7", "T10"), body.times, body.positions[:, 1:3], events, events, {"LLegLength": 900}, None, props
    )
    for suffix in ("b4d", "csv", "c3d", "trc"):
        save(body.replace(laboratory=kept), root / f"fitted.{suffix}")
    camera, corners = Camera.nominal(16, 12), Surface(np.eye(3) / 5, np.array([[0, 1, 2]]))
    depth = DepthSequence(
        np.full((2, 12, 16), 900, np.uint16), camera, 30, colours=[ColourPicture(picture, camera)] * 2
    )
    save(depth, root / "coloured.b4d")
    save(SurfaceSequence([corners], colours=[picture[0, :3]]), root / "coloured.ply")
    (root / "events.csv").write_text("time,side,kind\n0.5,left,strike\n0.62,Right,Foot Off\n")
    build_reference([analyse_gait(fitted_walk(seed)) for seed in range(5)]).save(root / "reference.json")
    scorer = ExerciseScorer().fit(squats := simulate_exercise("squat", 2))
    Visit("squats", scorer.score(squats), scorer=scorer).save(root / "a.visit")
    bows = [simulate_action("bow", seed=seed) for seed in range(8)]
    SequenceRegressor().fit(bows, range(8)).save(root / "numbers.model")
    shapes = ShapeGallery(root / "shapes.gallery", "d2")
    for name, vector in enumerate(np.random.default_rng(0).random((3, 16))):
        shapes.enroll(str(name), vector)
    write_people(root / "people.json", [Person("sim01", 1.7, id="a"), Person("sim02", None, ["b"], id="c")])
    yield from ((path, path) for path in sorted(root.iterdir()))
    save(depth, take := root / "take")
    yield min((take / "color").iterdir()), take
    (scan := root / "scan").mkdir()
    Image.fromarray(picture).save(scan / "skin.png")
    for name, text in _TEXTURED.items():
        (scan / name).write_text(text)
    yield from ((path, scan / "scan.obj") for path in sorted(scan.iterdir()))
