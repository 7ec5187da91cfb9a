"""What `predict` says of clips that were not taught. Half the classes are taught, and one person at a time is new.

Only the training part of each official split is used.
"""

import numpy as np
from common import ACTION_SETS, dataset, print_header, print_row

from body4d import ActionRecognizer
from body4d.learning.splits import make_splits

rng = np.random.default_rng(0)


def motionless(clip):
    """The first pose held, with 1 cm of jitter."""
    return clip.replace(positions=clip.positions[0] + rng.normal(0, 0.01, clip.positions.shape), confidence=None)


chances = {"Taught": [], "Untaught": [], "Motionless": [], "One frame": []}
for name in ACTION_SETS:
    data = dataset(name)
    data = data[make_splits(data).folds[0][0]]
    taught = np.isin(data.labels, rng.permutation(np.unique(data.labels))[::2])
    for train, test in make_splits(data, "loso").folds:
        model, known = ActionRecognizer().fit(data[train[taught[train]]]), data[test[taught[test]]]
        odd = [motionless(clip) for clip in known], [clip[len(clip) // 2 :][:1] for clip in known]
        for kept, clips in zip(chances.values(), (known, data[test[~taught[test]]], *odd), strict=True):
            kept += [(row.max(), row.max() / row.sum()) for row in model.confidences(clips)]

print_header("Clips", "Count", "Confidence above 50%, %", "Above 90%, %", "Above 90% by the choice alone, %")
for kind, kept in chances.items():
    confidence, choice = np.array(kept).T
    print_row(
        kind,
        len(kept),
        *(f"{100 * np.mean(share):.1f}" for share in (confidence > 0.5, confidence > 0.9, choice > 0.9)),
    )
