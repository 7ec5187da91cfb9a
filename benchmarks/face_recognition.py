"""Rank-1 of face recognition on RAP3DF, with and without colour. Give names of methods to see more than the default's.

Settings were chosen on every other person, starting with the first. Everyone is always enrolled.
"""

import sys

import numpy as np
from common import data_folder, print_header, print_row
from face_takes import templates_of

from body4d.learning.metrics import share_interval
from face4d.recognition.gallery import evaluate_faces
from sensors import load_dataset

columns = {}
for version in ("v1", "v2"):
    faces = load_dataset(data_folder("rap3df-colour") / version)
    coloured, held_out = templates_of(faces), sorted(set(faces.subjects))[1::2]
    shapes = [{cue: template[cue] for cue in template if cue != "colour"} for template in coloured]
    print(f"{version}: {sum(not template for template in coloured)} of {len(faces)} recordings were refused")
    column = columns[version] = {}
    for title, templates in (("with colour", coloured), ("depth alone", shapes)):
        result = evaluate_faces(faces, templates=templates, open_set=False)
        subjects, right = result.probes.subjects.astype(str), result.trials.ranks == 1
        for part, probes in (("everyone", subjects != ""), ("held out", np.isin(subjects, held_out))):
            low, high = 100 * np.array(share_interval(right[probes], subjects[probes]))
            column[f"default, {title}, {part}"] = f"{100 * right[probes].mean():.1f} ({low:.0f} to {high:.0f})"
        column |= {name: f"{100 * trials.rank1:.1f}" for name, trials in result.cues.items()}
    for method in sys.argv[1:]:
        cues = evaluate_faces(faces, method=method, templates=shapes, open_set=False).cues
        column |= {name: f"{100 * trials.rank1:.1f}" for name, trials in cues.items()}

print()
print_header("Rank-1, %", *columns)
for name in columns["v1"]:
    print_row(name, *(column[name] for column in columns.values()))
