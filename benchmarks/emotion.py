"""Emotion on Emotion-Gait with actors left out, beside the action recogniser, and what limits it.

Settings were chosen on two actors in three. Every third one served only to report.
"""

import numpy as np
from common import dataset, print_header, print_row

from body4d import ActionRecognizer, EmotionRecognizer, evaluate
from body4d.emotion import study_cues
from body4d.learning.moments import MomentClassifier
from body4d.skeleton.body import Body
from body4d.skeleton.manner import manner
from sensors import SequenceDataset

clips = dataset("emotion-gait")
actors = np.unique(clips.subjects.astype(str), return_inverse=True)[1]
cues = np.array([manner(Body.of(clip, travel=False))[:1] for clip in clips])
relative = cues - np.array([cues[actors == actor].mean(axis=0) for actor in actors])


def table_of(values):
    return SequenceDataset.from_sequences(values, label=clips.labels, subject=clips.subjects)


print_header("Recogniser", "Accuracy", "95% interval", "The 17 actors kept for reporting")
for name, model, data in (
    ("`--task emotion`", EmotionRecognizer(), clips),
    ("no `--task`", ActionRecognizer(), clips),
    ("the named cues alone", MomentClassifier(), table_of(cues)),
    ("the same, less each actor's own mean", MomentClassifier(), table_of(relative)),
):
    result = evaluate(model, data)
    shares = [
        f"{100 * share:.1f}" for share in (result.accuracy, *result.interval, result.hits[actors % 3 == 0].mean())
    ]
    print_row(name, shares[0], f"{shares[1]} to {shares[2]}", shares[3])

study = study_cues(clips)
print()
print_header("Kind of cue", "Alone", "Without it")
for kind, alone in study.alone.items():
    print_row(kind, f"{100 * alone:.0f}", f"{100 * study.without[kind]:.0f}")
