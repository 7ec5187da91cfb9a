"""A full smile against a neutral face, among 100 simulated people as coarse scanner meshes.

Settings were chosen on other people of the same model, from seed 1000 on. Give the names of methods to see more
than the default.
"""

import sys

import numpy as np
from common import data_folder, print_header, print_row
from face_people import ict_model
from face_takes import templates_of

from body4d.learning.identity.metrics import Trials
from body4d.surface.raster import grid_mesh, rasterise
from face4d.recognition.gallery import FaceModality
from sensors import Surface, SurfaceSequence
from sensors.simulation.faces import head_poses

# The least and the greatest strength of each action in a full smile.
SMILE = {
    "mouthSmile": (0.8, 1.3),
    "cheekSquint": (0.2, 1.0),
    "cheekRaiser": (0.2, 1.0),
    "eyeSquint": (0.0, 0.7),
    "mouthUpperUp": (0.1, 0.7),
    "mouthLowerDown": (0.1, 0.7),
    "mouthDimple": (0.0, 0.4),
    "mouthStretch": (0.0, 0.4),
    "noseSneer": (0.0, 0.3),
    "browInnerUp": (0.0, 0.3),
    "jawOpen": (0.0, 0.3),
}
PIXEL, ROWS, COLUMNS, VOXEL = 0.002, 150, 120, 0.0055


def waves(points, rng, length):
    """(points, 3) smooth random values of variance 1, whose wavelength is about `length` metres."""
    phases = points @ rng.normal(0, 2 * np.pi / length / 3**0.5, (3, 16)) + rng.uniform(0, 2 * np.pi, 16)
    return np.cos(phases) @ rng.normal(0, 8**-0.5, (16, 3))


def smiling(person, rng):
    """The model gives everyone the same actions, so their mix, their reach and their direction are varied."""
    strengths = {name: rng.uniform(*limits) for name, limits in SMILE.items()}
    change = person.points(actions=person.weights(strengths)) - person.neutral
    size = np.linalg.norm(change, axis=1, keepdims=True)
    gain, drift = 1 + 0.25 * waves(person.neutral, rng, 0.12)[:, :1], 0.15 * waves(person.neutral, rng, 0.07)
    return person.neutral + gain * change + size * drift


def scanned(points, triangles, rng):
    """What a scanner in front of the person sees, thinned to about 3,000 vertices, with three stray pieces."""
    turn = head_poses(rng.normal(0, (6, 6, 3), (1, 3)), np.zeros(3))[0, :3, :3]
    points = (points + 0.0003 * waves(points, rng, 0.05)) @ turn.T
    corner = np.array([-COLUMNS / 2 * PIXEL, rng.uniform(0.085, 0.115), 0])
    heights = rasterise((points - corner) / (PIXEL, -PIXEL, 1), triangles, (ROWS, COLUMNS))[0]
    rows, columns = np.indices(heights.shape)
    picture = corner + np.dstack([columns * PIXEL, -rows * PIXEL, heights])
    # Hair is not scanned, so the edge is ragged, and nothing is seen far behind the ears.
    ragged = 0.008 * waves(np.nan_to_num(picture).reshape(-1, 3), rng, 0.05)[:, 0].reshape(heights.shape)
    picture[heights + ragged < np.where(picture[..., 1] > -0.09, -0.11, -0.17)] = np.nan
    cells, faces = grid_mesh(picture, 0.025)
    fine = picture.reshape(-1, 3)[cells]
    clusters = np.unique(np.floor(fine / VOXEL + rng.random(3)), axis=0, return_inverse=True)[1].ravel()
    coarse = np.column_stack([np.bincount(clusters, axis) for axis in fine.T]) / np.bincount(clusters)[:, None]
    faces = clusters[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    for _ in range(3):
        patch = np.dstack([*np.indices((5, 5)) * VOXEL, rng.normal(0, 0.002, (5, 5))]) + rng.uniform(-0.6, 0.6, 3)
        faces, coarse = np.r_[faces, grid_mesh(patch)[1] + len(coarse)], np.r_[coarse, patch.reshape(-1, 3)]
    return SurfaceSequence([Surface(coarse + rng.normal(0, 0.0003, coarse.shape), faces)])


def pairs(seeds):
    """Each person's neutral scan and smiling scan."""
    model = ict_model(data_folder("ict-facekit"))
    for seed in seeds:
        person, rng = model.random_person(seed), np.random.default_rng([seed, 2])
        yield [scanned(points, person.triangles, rng) for points in (person.neutral, smiling(person, rng))]


if __name__ == "__main__":
    neutral, smiles = zip(*map(templates_of, pairs(range(100))), strict=True)
    people, found = np.arange(100), np.flatnonzero([bool(template) for template in neutral])
    print(f"{sum(not template for template in neutral + smiles)} of 200 scans were refused\n")
    print_header("Method", "Rank-1, %")
    for name in ("default", *sys.argv[1:]):
        comparison = FaceModality().comparison(name).fit([neutral[place] for place in found], people[: len(found)])
        scores = comparison.scores([smiles[place] for place in found])
        print_row(name, (Trials.of(scores, people[: len(found)]).ranks == 1).sum())
