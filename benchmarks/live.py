"""The online detector on people left out of training: event F1, delay, untaught actions and idleness."""

from functools import partial

import numpy as np
from common import dataset, print_header, print_row

from body4d import ActionRecognizer, OnlineRecognizer, evaluate_detection
from body4d.learning.online.evaluation import Detections, Interval, Timeline, timelines
from body4d.learning.splits import make_splits
from body4d.skeleton.cleaning import filter_by_confidence
from sensors import SequenceDataset
from sensors.simulation.streams import one_after_another, standing

IDLE_SECONDS = 15
REST_SECONDS = 0.7


def five_clips(data, rng):
    """Five trimmed clips a class, with nothing of the recordings around them."""
    few = data[np.concatenate([rng.choice(rows, min(5, len(rows)), False) for rows in rows_by_label(data)])]
    return SequenceDataset.from_sequences(list(few), label=few.labels, subject=few.subjects)


def rows_by_label(data):
    return [np.flatnonzero(data.labels == label) for label in np.unique(data.labels)]


def interval(detections, rng):
    """95% limits of F1, by resampling recordings."""
    counts = np.array([Detections([line]).counts() for line in detections.timelines])
    hits, events, actions = counts[rng.integers(len(counts), size=(2000, len(counts)))].sum(axis=1).T
    return "{:.0f} to {:.0f}".format(*np.percentile(200 * hits / (events + actions), [2.5, 97.5]))


def untrimmed():
    names = "Event F1", "95% interval", "Recall", "False alarms a minute", "Frame accuracy", "Delay"
    print_header("Data", "Trained on", *names)
    for name, title in (("utkinect", "UTKinect"), ("precog", "PRECOG")):
        data, rng = dataset(name), np.random.default_rng(0)
        splits, lines = make_splits(data, "loso"), []
        for train, test in splits.folds:
            lines += timelines(OnlineRecognizer(ActionRecognizer().fit(five_clips(data[train], rng))), data[test])
        results = {"untrimmed": evaluate_detection(ActionRecognizer(), data, splits), "5 clips": Detections(lines)}
        for training, found in results.items():
            scores = found.scores()
            print_row(
                title,
                training,
                f"{100 * scores['f1']:.1f}",
                interval(found, rng),
                f"{scores['recall']:.0%}",
                f"{scores['false_alarms_per_minute']:.1f}",
                f"{found.frame_accuracy:.0%}",
                f"{found.delay:.2f} s",
            )


def shuffled():
    """PRECOG's test clips joined in their true order and in a random one, to show that the routine is not learned."""
    print_header("PRECOG, clips joined again", "Event F1")
    data, rng, lines = dataset("precog"), np.random.default_rng(0), {"true order": [], "random order": []}
    for train, test in make_splits(data, "loso").folds:
        online = OnlineRecognizer(ActionRecognizer().fit(data[train]))
        for order, clips in zip(lines, (data[test], data[rng.permutation(test)]), strict=True):
            stream, spans = one_after_another(list(clips), pause=0.15)
            truth = [Interval(label, *span) for label, span in zip(clips.labels, spans, strict=True)]
            lines[order].append(Timeline("", stream.times, list(online.detect(stream)), truth))
    for order, found in lines.items():
        print_row(order, f"{100 * Detections(found).scores()['f1']:.1f}")


def played(online, clip, label):
    """One clip between two rests."""
    before = standing(clip[0], REST_SECONDS, 0.003, start=clip.times[0] - REST_SECONDS)
    after = standing(clip[-1], REST_SECONDS, 0.003, start=clip.times[-1] + 1 / 30)
    stream = type(clip).joined([part.replace(confidence=None) for part in (before, filter_by_confidence(clip), after)])
    return Timeline("", stream.times, list(online.detect(stream)), [Interval(label, *clip.times[[0, -1]])])


def untaught(name, title):
    names = "Recall", "Untaught actions with an event", "Idle false alarms a minute", "Delay"
    print_header(f"{title}, trained on", *names)
    data, rng = dataset(name), np.random.default_rng(0)
    ((train, test),) = make_splits(data).folds
    train, test, classes = data[train], data[test], list(dict.fromkeys(data.labels))
    plans = {
        "half of the classes": [train.filter(label=classes[half::2]) for half in (0, 1)],
        "the same, 5 clips each": [five_clips(train.filter(label=classes[half::2]), rng) for half in (0, 1)],
        "one class, 5 clips": [five_clips(train.filter(label=label), rng) for label in classes[::3]],
    }
    for plan, lessons in plans.items():
        known, strangers, idle = [], [], []
        for number, taught in enumerate(lessons):
            online, others = (
                OnlineRecognizer(ActionRecognizer().fit(taught)),
                test[~np.isin(test.labels, taught.labels)],
            )
            same = test.filter(label=taught.labels)
            known += [played(online, clip, label) for clip, label in zip(same, same.labels, strict=True)]
            others = others if len(lessons) == 2 else others[number :: len(lessons)]
            strangers += [bool(played(online, clip, None).events) for clip in others]
            # Poses from the starts, middles and ends of clips, with 1 cm and 2 cm of jitter.
            for clip in test[rng.choice(len(test), 40 // len(lessons))]:
                pose = clip[rng.choice([0, len(clip) // 2, len(clip) - 1])]
                idle.append(len(list(online.detect(standing(pose, IDLE_SECONDS, rng.choice([0.01, 0.02]))))))
        found = Detections(known)
        alarms = f"{60 * np.mean(idle) / IDLE_SECONDS:.2f}"
        print_row(plan, f"{found.scores()['recall']:.0%}", f"{np.mean(strangers):.0%}", alarms, f"{found.delay:.2f} s")


if __name__ == "__main__":
    utd, msr = partial(untaught, "utd-mhad", "UTD-MHAD"), partial(untaught, "msr-action3d", "MSR Action3D")
    for table in (untrimmed, shuffled, utd, msr):
        table()
        print()
