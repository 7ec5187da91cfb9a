"""The speed of watching, and of a search among 1,000 people beside all-pairs GICP.

The large gallery holds bent copies of a few simulated people, which costs as much to search as any other.
"""

import tempfile
from pathlib import Path

import numpy as np
import small_gicp
from common import best_time, print_header, print_row
from face_takes import enrolment, probe

from body4d.learning.identity.matcher import Matcher
from face4d import FaceGallery, FaceWatcher, find_face
from face4d.recognition.gallery import FaceModality
from face4d.recognition.spherical_map import usual_head
from sensors import DepthSequence
from sensors._runtime.threads import thread_count
from sensors.models import free_face

rng, modality = np.random.default_rng(0), FaceModality()
persons = [free_face().random_person(seed) for seed in range(4)]
stills = [enrolment(person, seed)[15:16] for seed, person in enumerate(persons)]
take = probe(persons[0], 0)
# Forth and back, for six seconds.
frames = [take.raw(frame) for frame in range(len(take))]
stream, templates = DepthSequence(frames + frames[::-1] + frames, take.camera, 30), list(map(modality.template, stills))


def someone():
    template, identity = templates[rng.integers(len(templates))], usual_head().identity
    return {**template, "radii": template["radii"] + np.tensordot(rng.normal(size=len(identity)), identity, 1)}


def watch(gallery):
    watcher = FaceWatcher(gallery)
    return [watcher.push(stream, frame) for frame in range(len(stream))]


print_header("Job", "Time")
with tempfile.TemporaryDirectory() as folder:
    gallery = FaceGallery(Path(folder) / "faces.gallery")
    entries = list(enumerate(templates + [someone() for _ in range(36)]))
    print_row("Learning from 40 people", f"{best_time(lambda: gallery.add(entries), 1)[0]:.1f} s")
    print_row("Watching, 640 x 576, 40 people", f"{len(stream) / best_time(lambda: watch(gallery), 2)[0]:.0f} frames/s")
still = stream[30:31]
seconds, searched = best_time(lambda: modality.template(still))
print_row("Finding a face, and its template", f"{1000 * seconds:.0f} ms")

matcher = Matcher.of(modality, "default").fit([someone() for _ in range(1000)], np.arange(1000))
ours = best_time(lambda: matcher.scores([searched]), 5)[0]
print_row("A search among 1,000 people", f"{1000 * ours:.1f} ms")

# The peer is given our cleaned and aligned faces, and its clouds and trees are made beforehand.
(own, _), *others = (small_gicp.preprocess_points(find_face(one).surface.points, 0.003) for one in (still, *stills))
options = {"max_correspondence_distance": 0.01, "num_threads": thread_count()}
pair = best_time(lambda: [small_gicp.align(cloud, own, tree, **options) for cloud, tree in others])[0] / len(others)
print_row(f"All-pairs GICP, from {len(others)} pairs of {own.size()} points", f"{1000 * pair:.1f} s")
print_row("Ratio", f"{1000 * pair / ours:.0f}x")
