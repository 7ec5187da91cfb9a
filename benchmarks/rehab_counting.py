"""Exact counts on UI-PRMD repetitions joined with pauses and changes of tempo, for people left out."""

import sys

import numpy as np
from common import data_folder, print_header, print_row

from body4d.rehab import ExerciseScorer, LiveScorer
from body4d.rehab.examples import read_examples
from body4d.temporal.clips import interpolate
from sensors import SkeletonSequence, load_dataset
from sensors.devices.replay import replay

SESSIONS = 3


def joined(clips: list[SkeletonSequence], rng: np.random.Generator) -> SkeletonSequence:
    """Each clip at 0.6 to 1.8 times its length. Half are followed by a rest, and a fifth stop on the way."""
    parts = []
    for clip, following in zip(clips, [*clips[1:], None], strict=True):
        frames = round(len(clip) * np.exp(rng.uniform(np.log(0.6), np.log(1.8))))
        places = np.linspace(0, 1, frames) ** rng.uniform(0.8, 1.25) * (len(clip) - 1)
        if rng.random() < 0.2:
            stop = rng.integers(frames)
            places = np.insert(places, stop, np.full(rng.integers(10, 45), places[stop]))
        ends = np.array([clip.positions[-1], clip.positions[-1] if following is None else following.positions[0]])
        rest = np.linspace(0, 1, rng.integers(15, 90) if rng.random() < 0.5 else 3)
        parts += [interpolate(clip.positions, places), interpolate(ends, rest)]
    positions = np.concatenate(parts)
    return SkeletonSequence(positions + rng.normal(0, 0.003, positions.shape), clips[0].layout, 30, up="y")


if __name__ == "__main__":
    data = load_dataset(data_folder("ui-prmd"))
    data = data.filter(subject=sys.argv[1:]) if sys.argv[1:] else data
    examples, rng, results = read_examples(data)[0], np.random.default_rng(0), []
    for person in sorted({example.person for example in examples}):
        scorer = ExerciseScorer().fit_examples([e for e in examples if e.person != person and e.correct])
        for name in (reference.name for reference in scorer.references_):
            for session, correct in enumerate([True] * SESSIONS + [False]):
                own = [
                    e.motion.sequence for e in examples if (e.person, e.exercise, e.correct) == (person, name, correct)
                ]
                picks = rng.permutation(len(own))[: rng.integers(3, 11)]
                recording, live = joined([own[pick] for pick in picks], rng), np.nan
                if session == 0:
                    live = sum(r.counted for r in LiveScorer(scorer, name).follow(replay([recording]))) == len(picks)
                told, untold = scorer.score(recording, name), scorer.score(recording)
                exact = np.array([told.count, len(told.attempts), untold.count]) == len(picks)
                results.append((correct, *exact, untold.exercise == name, live))
    table = np.array(results, dtype=float)
    counts = "Exact count", "With the partial ones", "With all ten exercises"
    print_header("Repetitions", "Recordings", *counts, "Exercise named", "Live")
    for title, rows in (("correct", table[table[:, 0] == 1]), ("incorrect", table[table[:, 0] == 0])):
        shares = [column[np.isfinite(column)] for column in rows[:, 1:].T]
        print_row(title, len(rows), *(f"{share.mean():.1%}" if len(share) else "" for share in shares))
