"""A scored recording in words and rows, for the terminal, the page and the CSV alike."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any

import numpy as np

from body4d.rehab import Assessment, Repetition, Visit
from body4d.rehab.examples import DEFAULT_EXERCISE
from body4d.reports.words import quantity

REPETITION_COLUMNS = "path track repetition exercise side start end reach counted score feedback reason".split()
MEASURE_FIELDS = ("angle", "range", "seconds", "symmetry")
REPETITION_HEADER = ("Repetition", "From and to, s", "Working side", "Range, degrees", "Score", "Feedback")
# Points and degrees that two visits differ by for no reason, however alike the repetitions of each are.
_LEAST_CHANGE = {"score": 4.0, "range": 5.0}


def headline(result: Assessment) -> str:
    if result.reason:
        return f"cannot score: {result.reason}"
    name = "" if result.exercise == DEFAULT_EXERCISE else f" of {result.exercise}"
    partial = f" and {extra} partial" if (extra := len(result.attempts) - result.count) else ""
    points = "" if result.score is None else f"score {result.score:.0f}, "
    return f"{points}{quantity(result.count, 'repetition')}{partial}{name}"


def measures(result: Assessment) -> Iterator[str]:
    """The range, tempo and symmetry, each as a sentence."""
    if result.range is not None:
        yield f"The {str(result.angle).replace('_', ' ')} moved through {result.range:.0f} degrees."
    if result.seconds is not None:
        yield f"A repetition took {result.seconds:.1f} seconds."
    if result.symmetry is not None:
        yield f"The side that moved less went {result.symmetry:.0%} as far as the other."


def interval_words(result: Assessment) -> str | None:
    if result.interval is None:
        return None
    return "With other people as references, the score could lie from {:.0f} to {:.0f}.".format(*result.interval)


def day(date: datetime) -> str:
    return f"{date.day} {date:%B %Y}"


def progress_words(visits: Sequence[Visit]) -> str | None:
    """Whether the last visit was better than the one before of the same exercise, by more than chance."""
    last = visits[-1]
    earlier = [each for each in visits[:-1] if each.assessment.exercise == last.assessment.exercise]
    if not (earlier := [each for each in earlier if not each.assessment.reason]) or last.assessment.reason:
        return None
    before, now, when = earlier[-1].assessment, last.assessment, earlier[-1].date
    then = f"on {day(when)}" if when else "last time"
    # A score from other references is on another scale, and a range is not.
    by_score = None not in (before.score, now.score) and same_references(earlier[-1], last)
    if not by_score and (before.angle != now.angle or None in (before.range, now.range)):
        return None
    name, what, unit = ("score", "the score", "") if by_score else ("range", "the movement", " degrees")
    old, new = getattr(before, name), getattr(now, name)
    if abs(new - old) < max(_LEAST_CHANGE[name], 2 * np.hypot(_chance(before, name), _chance(now, name))):
        return f"About the same as {then}: {what} was {old:.0f}{unit}, and is {new:.0f} now."
    verdict = ("Better than", "Further than") if new > old else ("Not as good as", "Not as far as")
    return f"{verdict[not by_score]} {then}: {what} went from {old:.0f} to {new:.0f}{unit}."


def same_references(first: Visit, second: Visit) -> bool:
    """Whether two visits of one exercise were scored alike. Those that keep no scorer are taken to be."""
    if first.scorer is None or second.scorer is None:
        return True
    one, other = (each.scorer.choose(each.assessment.exercise)[0] for each in (first, second) if each.scorer)
    same = np.array_equal(one.band_.mean_, other.band_.mean_, equal_nan=True)
    return same and first.scorer.prescription == second.scorer.prescription


def _chance(result: Assessment, name: str) -> float:
    values = [value for each in result.attempts if (value := getattr(each, name)) is not None]
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 0.0


def advice(repetition: Repetition) -> str:
    if repetition.reason:
        return f"cannot score: {repetition.reason}"
    return "; ".join(repetition.feedback) or ("counted" if repetition.score is None else "good")


def repetition_rows(result: Assessment) -> Iterator[list[Any]]:
    several = len({each.exercise for each in result.attempts}) > 1
    for number, each in zip(accumulate(a.counted for a in result.attempts), result.attempts, strict=True):
        name = f"{int(number) if each.counted else 'partial'}{f' ({each.exercise})' if several else ''}"
        numbers = ("" if value is None else f"{value:.0f}" for value in (each.range, each.score))
        yield [name, f"{each.start:.1f} to {each.end:.1f}", each.side or "both", *numbers, advice(each)]


def repetition_records(path: str, result: Assessment) -> Iterator[dict[str, Any]]:
    """A row for each repetition of each track, or one with the reason why there is none. Partial ones get no number."""
    for number, each in zip(accumulate(a.counted for a in result.attempts), result.attempts, strict=True):
        numbers = [round(each.start, 2), round(each.end, 2), round(each.reach, 2), each.counted]
        verdict = [each.score and round(each.score, 1), each.feedback, each.reason]
        row = [path, result.track, int(number) if each.counted else None, each.exercise, each.side, *numbers, *verdict]
        yield dict(zip(REPETITION_COLUMNS, row, strict=True)) | {name: getattr(each, name) for name in MEASURE_FIELDS}
    if not result.attempts:
        yield dict.fromkeys([*REPETITION_COLUMNS, *MEASURE_FIELDS]) | {"path": path, "reason": result.reason}
    for other in result.others:
        yield from repetition_records(path, other)
