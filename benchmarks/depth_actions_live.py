"""Spotting MSR Action3D's actions in streams of each test person's clips, shuffled, with a second's rest between."""

import numpy as np
from common import data_folder, print_header, print_row

from body4d import ActionRecognizer, OnlineRecognizer
from body4d.learning.online.evaluation import Detections, Interval, Timeline
from body4d.learning.splits import make_splits
from sensors import load_dataset

RATE, REST = 15, 8


def stream(clips):
    parts, truth, now = [], [], 0.0
    for place in np.random.default_rng(0).permutation(len(clips)):
        clip = clips[place]
        frames = np.clip(range(-REST, len(clip) + REST), 0, len(clip) - 1)
        times = now + np.arange(len(frames)) / RATE
        parts.append(clip.replace(times=np.zeros(len(clip)))[frames].replace(times=times))
        truth.append(Interval(clips.labels[place], times[REST], times[-REST - 1]))
        now = times[-1] + 1 / RATE
    return type(parts[0]).joined(parts), truth


print_header("Input", "F1", "Precision", "Recall", "False alarms a minute")
for name, folder in (("Depth", "msr-action3d-depth"), ("Skeleton", "msr-action3d")):
    data = load_dataset(data_folder(folder), rate=RATE)
    ((train, test),) = make_splits(data).folds
    online = OnlineRecognizer(ActionRecognizer().fit(data[train]))
    streams = map(stream, data[test].group_by("subject").values())
    timelines = [Timeline("", frames.times, list(online.detect(frames)), truth) for frames, truth in streams]
    print_row(name, *(f"{score:.2f}" for score in Detections(timelines).scores().values()))
