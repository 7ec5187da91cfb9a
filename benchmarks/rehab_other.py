"""How often a model of one exercise scores another one, and refuses its own, for people left out."""

from collections import Counter, defaultdict

import numpy as np
from common import data_folder, print_header, print_row

from body4d.rehab import ExerciseScorer
from body4d.rehab.examples import read_examples
from sensors import load_dataset

# Either of these is the other with a fault that a therapist might want named.
TWINS = [{"deep_squat", "sit_to_stand"}, {"shoulder_abduction", "shoulder_scaption"}]


def thinned(data):
    """Every fifth of a person's repetitions of each kind."""
    seen = Counter()

    def wanted(row) -> bool:
        seen[kind := (row["subject"], row["exercise"], row.get("label"))] += 1
        return seen[kind] % 5 == 1

    return data.filter(wanted)


print_header("Data", "Its own exercise is scored", "A twin is scored", "Another exercise is scored")
for title, name in (("UI-PRMD", "ui-prmd"), ("KIMORE", "kimore")):
    examples, scored = read_examples(thinned(load_dataset(data_folder(name))))[0], defaultdict(list)
    for half in (0, 1):
        known = [e for e in examples if e.person % 2 == half and e.correct is not False]
        scorer = ExerciseScorer().fit_examples(known)
        for taught in (reference.name for reference in scorer.references_):
            for example in (e for e in examples if e.person % 2 != half):
                kind = "own" if example.exercise == taught else "twin" if {example.exercise, taught} in TWINS else ""
                if kind == "own" or example.correct is not False:
                    scored[kind].append(scorer.score(example.motion.sequence, taught).score is not None)
    shares = (scored[kind] for kind in ("own", "twin", ""))
    print_row(title, *(f"{np.mean(each):.1%} of {len(each)}" if each else "" for each in shares))
