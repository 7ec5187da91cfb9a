"""Damage valid files at random. Each must still give a result or an `InputError`, in bounded time and memory.

    python -m tools.fuzz [--rounds 100] [--seed 0] [--keep FOLDER] [FILE...]

With no files, it makes one of each format but `.bag` and SMPL, and also takes the stored fixtures.
Some kinds are known by their names: `smpl`, `pictures` (a video), `photograph`, `calibration` (of two cameras),
`events`, `reference` (of gait), `people` (of the app), `shapes` (a gallery by `d2`) and `face-model`.
It exits with 1 after any finding.
"""

import argparse
import faulthandler
import random
import re
import shutil
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from body4d import ExerciseScorer, Gallery, analyse_gait, load_model
from body4d.gait.norms.reference import GaitReference
from body4d.rehab.visits import load_visit
from body4d.shape import ShapeGallery
from body4d.summaries import summarise
from sensors import InputError, load_dataset, load_tracks
from sensors.core.colour import Texture
from sensors.formats.common.lens import relative_focal_length
from sensors.formats.meshes.gltf import read_animation
from sensors.formats.options import ReadOptions
from sensors.formats.tables.events import read_events
from sensors.formats.video import reader
from sensors.formats.video.calibration import read_calibration
from sensors.formats.video.photographs import read_photograph
from sensors.models.face import FaceModel
from sensors.models.rig import Rig
from sensors.models.smpl import load_smpl
from sensors.simulation import simulate_action
from tasks.app.storage.people import read_people
from tools.fuzz.containers import write_containers
from tools.fuzz.damage import mutate
from tools.fuzz.seeds import write_seeds
from tools.fuzz.stored import fitted_walk, write_stored

CPU_SECONDS, MEMORY_BYTES = 10, 2 * 1024**3
FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures"


class TooSlow(BaseException):
    """No `Exception`, so that no reader can pass it off as a damaged file."""


def use(path: Path) -> None:
    """Open a file as the commands do, and read what is left until it is asked for. Some are known by their names."""
    if path.suffix == ".model":
        model, clip = load_model(path), simulate_action("bow")
        model.score(clip) if isinstance(model, ExerciseScorer) else model.predict([clip])
    elif path.suffix == ".gallery":
        gallery = ShapeGallery(path, "d2") if path.stem == "shapes" else Gallery(path)
        for person in gallery.people():
            for template in gallery.templates(person.subject)[:1]:
                gallery.search(template)
    elif path.suffix == ".visit":
        load_visit(path).assessment.to_records()
    elif path.stem == "reference":
        analyse_gait(fitted_walk(), reference=GaitReference.load(path)).to_records()
    elif path.stem == "events":
        read_events(path)
    elif path.stem == "people":
        [person.is_called("sim01") for person in read_people(path)]
    elif path.stem == "photograph":
        read_photograph(path)
    elif path.stem == "face-model":
        face = FaceModel.load(path)
        points = face.surface(np.ones(len(face.identity)), np.ones(len(face.actions))).points
        assert all(np.isfinite(points[part]).all() for part in (*face.landmarks.values(), *face.regions.values()))
    elif path.stem.startswith("calibration"):
        for entry in read_calibration([path], ["a", "b"]):
            camera = entry.for_pictures(720, 1280)
            camera.project(np.array([[0.1, 0.2, 3.0]]))
    elif path.stem == "smpl":
        assert np.isfinite(Rig(load_smpl(path)).model.rest()[0]).all()
    elif animation := read_animation(path):
        animation.moves()[:, animation.influences], animation.vertices[animation.triangles]
    elif path.stem == "pictures":
        # What MediaPipe would be given, since it takes too long to start for each input.
        list(reader.captures(path, ReadOptions(), start=0.1) or ())
        if path.stat().st_size:
            relative_focal_length(path)
    else:
        for track in load_dataset(path) if path.stem in ("manifest", "set") else load_tracks(path):
            summarise(track)
            if hasattr(track, "colour") and isinstance(colour := track.colour(0), Texture):
                colour.at_vertices(track.surface(0).triangles, len(track.surface(0).points))


@contextmanager
def capped() -> Iterator[None]:
    """Bound this process's memory and handle the timer. Only Linux enforces both, so elsewhere there is no cap."""
    if sys.platform != "linux":
        yield
        return
    import resource

    import psutil

    def stop(*_: Any) -> None:
        raise TooSlow

    before, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, stop)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + MEMORY_BYTES, before[1]))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, before)


def fuzz(files: list[Path], rounds: int, seed: int, keep: Path | None = None) -> tuple[Counter[str], dict[str, str]]:
    """How many inputs were read, refused or neither, and for each place that failed, the first input that did it."""
    counts: Counter[str] = Counter()
    findings: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for file, opened in _targets(files, Path(scratch)):
            valid = file.read_bytes()
            use(opened)
            for round_ in range(rounds):
                file.write_bytes(damaged := mutate(valid, random.Random(f"{seed} {file.name} {round_}")))
                try:
                    with capped():
                        use(opened)
                    counts["read"] += 1
                except InputError:
                    counts["refused"] += 1
                except (Exception, TooSlow) as error:
                    counts["failed"] += 1
                    if (place := _place(error)) not in findings:
                        findings[place] = f"{file.name}, round {round_}: {str(error)[:100]}"
                        if keep:
                            keep.mkdir(parents=True, exist_ok=True)
                            (keep / f"{round_}-{file.name}").write_bytes(damaged)
            file.write_bytes(valid)
    return counts, findings


def _targets(files: list[Path], scratch: Path) -> Iterator[tuple[Path, Path]]:
    """Each file to damage, with the file or folder to open afterwards."""
    for number, file in enumerate(files or sorted(FIXTURES.glob("v*/*.[mg]*"))):
        (folder := scratch / str(number)).mkdir()
        copy = Path(shutil.copyfile(file, folder / file.name))
        if copy.suffix == ".model":
            load_model(file).save(copy)
        yield copy, copy
    for write in () if files else (write_seeds, write_containers, write_stored):
        (folder := scratch / write.__name__).mkdir()
        yield from write(folder)


def _place(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frame for frame in frames if re.search(r"[/\\](sensors|body4d|face4d|tasks|tools)[/\\]", frame.filename)][
        -1
    ]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--rounds", type=int, default=100, help="damaged copies of each file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that failed")
    faulthandler.enable()
    counts, findings = fuzz(**vars(parser.parse_args()))
    print(*(f"{place}: {example}" for place, example in findings.items()), dict(counts), sep="\n")
    sys.exit(bool(findings))
