"""A sliding MiniRocket on the folds of live.py.

It learns a background class from the same untrimmed recordings, and scores windows of three lengths every 0.2 s.
Overlaps are then settled with the whole recording in view, which no live detector could do.
"""

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from common import dataset, peer_input, print_header, print_row
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from body4d import Event
from body4d.learning.online.evaluation import Detections, Interval, Timeline, intervals, overlap
from body4d.learning.splits import make_splits

NOTHING, FRAMES = "", 24


def windows(recording, lengths):
    ends = np.arange(recording.times[0], recording.times[-1], 0.2)
    spans = [Interval(NOTHING, end - length, end) for end in ends for length in lengths]
    return [span for span in spans if np.diff(np.searchsorted(recording.times, span[1:]))[0] >= 4]


def arrays(recording, spans):
    return peer_input([recording.between(span.start, span.end) for span in spans], FRAMES).astype(np.float32)


def fit(recordings, lengths, rng):
    clips, labels = [], []
    for recording, truth in recordings:
        idle = [span for span in windows(recording, lengths) if max(overlap(span, action) for action in truth) < 0.3]
        spans = truth + [idle[place] for place in rng.permutation(len(idle))[: 2 * len(truth)]]
        clips.append(arrays(recording, spans))
        labels += [span.label for span in spans]
    steps = MiniRocket(random_state=0), StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10))
    return make_pipeline(*steps).fit(np.concatenate(clips), np.array(labels))


def detect(model, recording, lengths):
    spans, events = windows(recording, lengths), []
    scores = model.decision_function(arrays(recording, spans))
    for place in np.argsort(-scores.max(axis=1)):
        span, label = spans[place], model.classes_[scores[place].argmax()]
        if label != NOTHING and scores[place].max() > 0 and all(overlap(span, event) < 0.1 for event in events):
            events.append(Event(0, label, span.start, span.end, span.end, 1.0))
    return events


def recordings_of(data):
    return [(group.recording(0), intervals(group.rows)) for group in data.group_by("path").values()]


print_header("Data", "Event F1", "Recall", "False alarms a minute")
for name in ("utkinect", "precog"):
    data, rng, lines = dataset(name), np.random.default_rng(0), []
    for train, test in make_splits(data, "loso").folds:
        lengths = np.percentile([action.end - action.start for action in intervals(data[train].rows)], [15, 50, 85])
        model = fit(recordings_of(data[train]), lengths, rng)
        for recording, truth in recordings_of(data[test]):
            lines.append(Timeline("", recording.times, detect(model, recording, lengths), truth))
    scores = Detections(lines).scores()
    print_row(name, f"{100 * scores['f1']:.1f}", f"{scores['recall']:.0%}", f"{scores['false_alarms_per_minute']:.1f}")
