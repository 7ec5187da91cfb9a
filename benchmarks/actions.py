"""Accuracy on the official test splits beside aeon's classifiers, with all training clips and with a few a class."""

import numpy as np
from common import ACTION_SETS, PEERS, dataset, peer, peer_input, print_header, print_row

from body4d import ActionRecognizer
from body4d.learning.splits import make_splits

DRAWS = 3

print_header("Data", "Examples a class", "body4d", *PEERS)
for name in ACTION_SETS:
    data = dataset(name)
    ((train, test),) = make_splits(data).folds
    labels, arrays, rng = data.labels.astype(str), peer_input(data), np.random.default_rng(0)
    classes = [train[labels[train] == label] for label in np.unique(labels)]
    for shots in (1, 3, 5, "all"):
        scores = []
        for _ in range(1 if shots == "all" else DRAWS):
            taught = train if shots == "all" else np.concatenate([rng.choice(rows, shots, False) for rows in classes])
            ours = ActionRecognizer().fit(data[taught]).score(data[test], labels[test])
            theirs = [
                peer(kind).fit(arrays[taught], labels[taught]).score(arrays[test], labels[test]) for kind in PEERS
            ]
            scores.append([ours, *theirs])
        print_row(data.name, shots, *(f"{100 * score:.1f}" for score in np.mean(scores, axis=0)))
