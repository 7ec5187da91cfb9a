"""Each temporal method on kinds of walk, re-identification and emotion. Name some methods to run only those.

- Kinds of walk: every simulated style by 6 people, with 2 cm of noise; 3 folds of people.
- Re-identification: the first 40 even-numbered people of KGBD, one walk left out; rank-1.
- Emotion: all of Emotion-Gait; 5 folds of actors.
"""

import sys

from common import data_folder, dataset, print_header, print_row

from body4d import EmotionRecognizer, evaluate
from body4d.gait.recognizer import GaitRecognizer
from body4d.learning.splits import make_splits
from body4d.reid import GaitModality, evaluate_reid
from body4d.temporal import METHODS
from sensors import load_dataset
from sensors.simulation import STYLES, simulate_walks

kinds = simulate_walks(people=6, styles=tuple(STYLES), seconds=6, noise=0.02)
walkers = load_dataset(data_folder("kgbd")).filter(subject=[f"Person{number:03}" for number in range(2, 81, 2)])
templates, acted = [GaitModality().template(walk) for walk in walkers], dataset("emotion-gait")

print_header("Method", "Kinds of walk (simulated)", "Re-identification", "by the cycle alone", "Emotion")
for method in sys.argv[1:] or ("default", *METHODS):
    identity = evaluate_reid(walkers, method=method, templates=templates, open_set=False)
    shares = (
        evaluate(GaitRecognizer(method), kinds, make_splits(kinds, "subject", folds=3)).accuracy,
        identity.trials.rank1,
        identity.cues["cycle"].rank1,
        evaluate(EmotionRecognizer(method), acted).accuracy,
    )
    print_row(f"`{method}`", *(f"{100 * share:.1f}" for share in shares))
