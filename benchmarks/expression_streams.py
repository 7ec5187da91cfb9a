"""Events in streams joined from BUHMAP's real clips, for the three people on whom nothing was developed."""

import numpy as np
from common import dataset, print_header, print_row
from expressions import DEVELOPED_ON

from body4d import OnlineRecognizer
from body4d.learning.online.evaluation import Detections, Interval, Timeline
from face4d import ExpressionRecognizer, analyse_expression
from sensors import SurfaceSequence

RATE, BETWEEN, HELD = 30, 20, 90


def held(clip):
    """The landmarks with three more seconds of the frames around the apex."""
    apex = int(np.nanargmax(analyse_expression(clip).intensity[2:-2])) + 2
    return clip.landmarks[np.r_[:apex, apex + np.resize([0, 1, 2, 1, 0, -1, -2, -1], HELD), apex : len(clip)]]


def played(online, clips, holding):
    """One person's clips in a random order, each blended into the next."""
    frames, truth = [], []
    for place in np.random.default_rng(0).permutation(len(clips)).tolist():
        clip, label = clips[place], clips.labels[place]
        points = held(clip) if holding and label in ("happiness", "sadness") else clip.landmarks
        if frames:
            frames += list(np.linspace(frames[-1], points[0], BETWEEN + 2)[1:-1])
        if label != "neutral":
            truth.append(Interval(label, len(frames) / RATE, (len(frames) + len(points)) / RATE))
        frames += list(points)
    stream = SurfaceSequence(landmarks=np.array(frames), rate=RATE)
    return Timeline("", stream.times, list(online.detect(stream)), truth)


if __name__ == "__main__":
    everyone = dataset("buhmap")
    known = np.isin(everyone.subjects, DEVELOPED_ON)
    online = OnlineRecognizer(ExpressionRecognizer().fit(everyone[known]))
    print_header("Stream", "Event F1, %", "Hits, events, expressions", "Median delay, s")
    for name, holding in (("As recorded", False), ("Happiness and sadness held for 3 s more", True)):
        found = Detections([played(online, clips, holding) for clips in everyone[~known].group_by("subject").values()])
        print_row(name, f"{100 * found.scores()['f1']:.1f}", found.counts(), f"{found.delay:.2f}")
