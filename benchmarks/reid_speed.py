"""The time to make a template, to enrol and to search. The large galleries hold jittered copies of simulated walks."""

import tempfile
from pathlib import Path

import numpy as np
from common import best_time, print_header, print_row

from body4d.reid import GaitModality, Gallery
from sensors.simulation import simulate_walks

walks, rng = list(simulate_walks(20, styles=("normal",), seconds=6)), np.random.default_rng(0)
seconds, templates = best_time(lambda: [GaitModality().template(walk) for walk in walks])
print(f"A template of a 6 s walk: {1000 * seconds / len(walks):.1f} ms\n")


def someone():
    template = templates[rng.integers(len(templates))]
    return {name: cue + 0.02 * rng.standard_normal(cue.shape[1:], np.float32) for name, cue in template.items()}


def measure(size, path):
    gallery = Gallery(path)
    gallery.add((number, someone()) for number in range(size - 1))
    enrol = best_time(lambda: gallery.add([("newcomer", someone())]), 1)[0]
    first = best_time(lambda: Gallery(path).search(templates[0]))[0]
    further = best_time(lambda: gallery.search(templates[0]), 20)[0]
    print_row(size, f"{enrol:.2f}", f"{1000 * first:.0f}", f"{1000 * further:.1f}", f"{path.stat().st_size / 1e6:.0f}")


print_header("People", "Enrol one more, s", "Open and search, ms", "Each further search, ms", "File, MB")
for size in (100, 1000, 10_000):
    with tempfile.TemporaryDirectory() as folder:
        measure(size, Path(folder) / "people.gallery")
