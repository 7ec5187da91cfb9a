"""Finding simulated people by their scans. Settings were chosen on others, numbered from 1000."""

import sys

import numpy as np
from common import print_header, print_row
from shape_common import RIG, spread

from body4d.shape import ShapeIndex, fit_body
from body4d.shape.search import METHODS
from sensors import InputError
from sensors.models.animation import rotation_vectors
from sensors.models.rig import HIGHEST, LOWEST, USUAL
from sensors.simulation import Figure
from sensors.simulation.body import rotation


def search(people: range = range(50), methods: tuple[str, ...] = METHODS) -> None:
    """Each person is enrolled in one pose and sought in another, each time in new clothes and with a new mesh."""
    rng = np.random.default_rng(0)
    real = [
        fit_body(clip[int(0.45 * len(clip))]).poses[0] for name in ("utd-mhad", "ui-prmd") for clip in spread(name, 50)
    ]
    wild = USUAL + 0.7 * (rng.uniform(LOWEST.clip(-9), HIGHEST.clip(max=9), (100, 63)) - USUAL) * (np.arange(63) > 5)
    print_header("Poses and clothes", *(f"`{method}`" for method in methods))
    for name, poses, thickest in (
        ("Recorded poses, 1 to 5 mm", real, 0.005),
        ("Random poses, 1 to 15 mm", wild, 0.015),
    ):
        indexes, hits = [ShapeIndex(method) for method in methods], np.zeros(len(methods))
        for take, pose in enumerate(rng.permutation(poses)[: 2 * len(people)]):
            pose[3:6] = rotation_vectors(rotation(1, rng.uniform(0, 360, 1))[0] @ RIG.rotations(pose)[0])
            person = people[take % len(people)]
            scan = Figure.random(person).dressed(rng.uniform(0.001, thickest), take).scan(pose, take)
            for place, index in enumerate(indexes):
                try:
                    if take < len(people):
                        index.add(str(person), scan)
                    else:
                        hits[place] += index.search(scan)[0].name == str(person)
                except InputError as error:
                    print(f"{index.method} refused a scan: {error}", file=sys.stderr)
        print_row(name, *(f"{100 * count / len(people):.0f}" for count in hits))


if __name__ == "__main__":
    search()
