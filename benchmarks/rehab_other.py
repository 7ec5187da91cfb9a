"""How often a model of one exercise scores another one, and refuses its own, for people left out."""

from collections import Counter, defaultdict

import numpy as np
from common import data_folder, print_header, print_row

from body4d.learning.splits import person_codes
from body4d.rehab import ExerciseScorer
from sensors import load_dataset

TWINS = {
    ("deep_squat", "sit_to_stand"): "Sit-to-stand as a squat",
    ("sit_to_stand", "deep_squat"): "Squat as sit-to-stand",
    # In these recordings scaption is mostly abduction that stops at the shoulder's height, which is a fault to name.
    ("shoulder_abduction", "shoulder_scaption"): "Scaption and abduction",
    ("shoulder_scaption", "shoulder_abduction"): "Scaption and abduction",
}
KINDS = ("Its own exercise", "Another exercise", *dict.fromkeys(TWINS.values()))


def thinned(data):
    """Every fifth of a person's repetitions of each kind."""
    seen = Counter()

    def wanted(row) -> bool:
        seen[kind := (row["subject"], row["exercise"], row.get("label"))] += 1
        return seen[kind] % 5 == 1

    return data.filter(wanted)


print_header("Share that is scored", *KINDS)
for title, name in (("UI-PRMD", "ui-prmd"), ("KIMORE", "kimore")):
    data, scored = thinned(load_dataset(data_folder(name))).loaded(), defaultdict(list)
    for half in (0, 1):
        known = person_codes(data) % 2 == half
        scorer = ExerciseScorer().fit(data[known], correct_only="label" in data.columns)
        for taught in (reference.name for reference in scorer.references_):
            for row, recording in zip(data[~known].rows, data[~known], strict=True):
                own = row["exercise"] == taught
                if own or row.get("label") != "incorrect":
                    kind = KINDS[0] if own else TWINS.get((taught, row["exercise"]), KINDS[1])
                    scored[kind].append(scorer.score(recording, taught).score is not None)
    print_row(title, *(f"{np.mean(scored[kind]):.1%} of {len(scored[kind])}" if scored[kind] else "" for kind in KINDS))
