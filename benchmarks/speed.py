"""All-pairs DTW against dtaidistance's C code, and training and testing against MultiRocket, on all cores."""

from functools import partial

import numpy as np
from common import best_time, dataset, peer, peer_input, print_header, print_row
from dtaidistance import dtw, dtw_ndim

from body4d import ActionRecognizer
from body4d.learning.splits import make_splits
from body4d.temporal import pairwise

print_header("Work", "body4d, s", "Peer, s", "Ratio", "Largest relative difference")
rng = np.random.default_rng(1)
for count, (shortest, longest), channels in (
    (300, (45, 90), 60),
    (20, (45, 90), 60),
    (500, (45, 90), 3),
    (500, (45, 90), 1),
    (32, (1000, 1000), 60),
    (48, (1000, 1000), 1),
):
    clips = [5 + rng.normal(size=(rng.integers(shortest, longest + 1), channels)).cumsum(axis=0) for _ in range(count)]
    ours, distances = best_time(partial(pairwise, clips), 5)
    flat = [clip[:, 0].copy() for clip in clips]
    work = partial(dtw.distance_matrix_fast, flat) if channels == 1 else partial(dtw_ndim.distance_matrix_fast, clips)
    theirs, expected = best_time(work, 2)
    error = np.max(np.abs(distances - expected) / np.maximum(expected, 1e-12))
    title = f"DTW, {count} clips of {shortest}-{longest} frames by {channels}"
    print_row(title, f"{ours:.2g}", f"{theirs:.3g}", f"{theirs / ours:.0f}x", f"{error:.0e}")

data = dataset("utd-mhad")
((train, test),) = make_splits(data).folds
labels, arrays = data.labels.astype(str), peer_input(data, frames=67)
ours, _ = best_time(lambda: ActionRecognizer().fit(data[train]).predict(data[test]))
theirs, _ = best_time(lambda: peer("MultiRocket").fit(arrays[train], labels[train]).predict(arrays[test]))
print_row("UTD-MHAD, train and test", f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}x", "")
