"""The groups of people on which the open-set decision is fitted and measured.

Every other person of a real data set is for development, and the rest are for testing. Simulated people have other
seeds in each part. Set IDENTITY_CACHE to a folder to keep the templates between runs.
"""

import os
from contextlib import suppress
from functools import partial

import face_meshes
import face_takes
import numpy as np
from common import data_folder
from face_people import ict_model
from faulty_kinect import as_kinect
from joblib import Memory

from body4d.learning.identity.fitting import Population
from body4d.reid import GaitModality
from body4d.shape.search import ShapeModality
from face4d.recognition.gallery import FaceModality
from face4d.recognition.spherical_map import DIRECTIONS
from face4d.recognition.templates import checked
from sensors import Camera, InputError, load_dataset
from sensors.models.rig import HIGHEST, LOWEST, USUAL
from sensors.simulation import DepthCamera, Figure, simulate_walks
from sensors.simulation.faces import film_face, head_poses

cached = Memory(os.environ.get("IDENTITY_CACHE"), verbose=0).cache


def population(modality, rows):
    """From (recording, subject, whether it may be enrolled) rows."""
    templates, subjects, enrollable = [], [], []
    for recording, subject, flag in rows:
        templates.append({})
        with suppress(InputError):
            templates[-1] = modality.template(recording)
        subjects.append(str(subject))
        enrollable.append(flag)
    return Population(templates, np.unique(subjects, return_inverse=True)[1], np.array(enrollable))


def part_of(name, test):
    recordings = load_dataset(data_folder(name))
    chosen = sorted(set(recordings.subjects))[int(test) :: 2]
    return recordings.filter(lambda row: row["subject"] in chosen)


def seeds(count, test):
    return range(count) if test else range(1000, 1000 + count)


@cached
def kgbd(test, seconds=6):
    walks = part_of("kgbd", test)
    cut = (walk[: 30 * seconds] for walk in walks)
    return population(GaitModality(), zip(cut, walks.subjects, [True] * len(walks), strict=True))


@cached
def kgbd_changed(test):
    """A simulated second day: in the last two walks, the joints have other offsets."""

    def rows():
        walks = part_of("kgbd", test)
        common = np.random.default_rng(0).normal(0, 0.005, (20, 3))
        for number, (walk, row) in enumerate(zip(walks, walks.rows, strict=True)):
            if later := int(str(row["path"])[-5]) > 3:
                own = np.random.default_rng(number).normal(0, 0.003, (20, 3))
                walk = walk.replace(positions=walk.positions + common + own)
            yield walk, row["subject"], not later

    return population(GaitModality(), rows())


@cached
def emotion_gait(test):
    walks = part_of("emotion-gait", test)
    return population(GaitModality(), zip(walks, walks.subjects, [True] * len(walks), strict=True))


@cached
def video_gait(test):
    walks = part_of("video-gait/truth.csv", test)
    return population(GaitModality(), zip(walks, walks.subjects, [True] * len(walks), strict=True))


@cached
def simulated_walks(test, kinect, people=130):
    walks = simulate_walks(people, takes=3, seed=int(test), styles=("normal",), seconds=5)
    tracked = (as_kinect(walk, np.random.default_rng(n), 0.004) if kinect else walk for n, walk in enumerate(walks))
    return population(GaitModality(), zip(tracked, walks.subjects, [True] * len(walks), strict=True))


@cached
def rap3df(test, version):
    faces = part_of(f"rap3df-colour/{version}", test)
    return population(FaceModality(), zip(faces, faces.subjects, faces.column("split") == "train", strict=True))


def without_colour(faces):
    return faces._replace(templates=[{name: t[name] for name in t if name != "colour"} for t in faces.templates])


def partly_hidden(faces):
    """A straight edge hides a third to two thirds of each probe's head."""
    rng, templates = np.random.default_rng(0), []
    for template, enrolled in zip(faces.templates, faces.enrollable, strict=True):
        if template and not enrolled:
            across, seen = DIRECTIONS[..., :2] @ rng.normal(size=2), template["facing"] > 0
            kept = seen & (across > np.quantile(across[seen], rng.uniform(1 / 3, 2 / 3)))
            template = template | {
                "radii": np.where(kept, template["radii"], np.nan),
                "facing": template["facing"] * kept,
            }
        templates.append({})
        with suppress(InputError):
            templates[-1] = template and checked(template)
    return faces._replace(templates=templates)


@cached
def smiling_meshes(test):
    scans = face_meshes.pairs(seeds(100, test))
    rows = ((scan, person, not take) for person, pair in enumerate(scans) for take, scan in enumerate(pair))
    return population(FaceModality(), rows)


@cached
def simulated_faces(test):
    """A turn of the head enrols. The probes are a still, a short take with an expression, and one behind a hand."""
    model, sensor = ict_model(data_folder("ict-facekit")), DepthCamera(Camera(260, 260, 500, 500, 130, 130))

    def rows():
        for seed in seeds(60, test):
            person, rng = model.random_person(seed), np.random.default_rng(seed)
            pose = head_poses(rng.normal(0, (20, 8, 4), (1, 3)), np.array([0, 0, -1.2]))
            yield face_takes.enrolment(person, seed, sensor=sensor)[::6], seed, True
            yield film_face(person, seed=seed, poses=pose, wall=None, sensor=sensor).depth, seed, False
            for hidden in (False, True):
                yield face_takes.probe(person, seed, hidden, sensor=sensor)[20:36:4], seed, False

    return population(FaceModality(), rows())


@cached
def simulated_bodies(test):
    """Three scans of each person, in other poses and in clothes that are 1 to 5 mm thick."""

    def rows():
        for seed in seeds(40, test):
            rng = np.random.default_rng(seed)
            for take in range(3 * seed, 3 * seed + 3):
                wild = rng.uniform(LOWEST.clip(-9), HIGHEST.clip(max=9)) - USUAL
                pose = USUAL + rng.uniform(0.1, 0.7) * wild * (np.arange(63) > 5)
                yield Figure.random(seed).dressed(rng.uniform(0.001, 0.005), take).scan(pose, take), seed, True

    return population(ShapeModality(), rows())


@cached
def faust():
    """Real scans with no true size. Four people are too few to divide, so they serve in both parts."""
    scans = sorted(data_folder("faust").glob("p*/*.off"))
    return population(ShapeModality(), ((scan, scan.parent.name, True) for scan in scans))


PARTLY_HIDDEN = "v1 without colour, partly hidden"
# Each modality, and its populations as functions of whether they are for testing.
POPULATIONS = {
    "gait": (
        GaitModality(),
        {
            "KGBD": kgbd,
            "KGBD, three seconds": partial(kgbd, seconds=3),
            "KGBD, a simulated second day": kgbd_changed,
            "Emotion-Gait": emotion_gait,
            "Video": video_gait,
            "Simulated markers": partial(simulated_walks, kinect=False),
            "Simulated Kinect": partial(simulated_walks, kinect=True),
        },
    ),
    "face": (
        FaceModality(),
        {
            "RAP3DF v1": partial(rap3df, version="v1"),
            "RAP3DF v2": partial(rap3df, version="v2"),
            "v1 without colour": lambda test: without_colour(rap3df(test, "v1")),
            "v2 without colour": lambda test: without_colour(rap3df(test, "v2")),
            PARTLY_HIDDEN: lambda test: partly_hidden(without_colour(rap3df(test, "v1"))),
            "Simulated smiling meshes": smiling_meshes,
            "Simulated takes": simulated_faces,
        },
    ),
    "shape": (ShapeModality(), {"Simulated scans": simulated_bodies, "FAUST, not held out": lambda test: faust()}),
}
