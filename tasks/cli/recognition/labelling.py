"""Reading and labelling the files of `predict`, a few at a time."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from body4d.learning.recognizer import Answer, SequenceRecognizer
from sensors import InputError, load_tracks
from sensors._runtime.batch import try_each
from sensors._runtime.brief import brief_job
from sensors._runtime.workers import parallel_map
from sensors.motion.notes import apart_from_size
from tasks.cli.recognition.models import reading_for

# Small files are labelled together, which is twice as quick. No answer waits for a large one.
_MOST_FILES, _MOST_BYTES, _LEAST_BATCHES = 32, 2 * 1024**2, 4
_FEW_FILES = 8


class Labelled(NamedTuple):
    """Each track's answer, why any has none, and what a report would show."""

    answers: list[dict[str, Any]]
    unlabelled: list[str]
    shown: list[Any]


def label_files(
    recognizer: SequenceRecognizer, paths: Sequence[str], reading: dict[str, Any], explain: bool
) -> Iterator[Labelled | InputError]:
    """The outcome for each path, in order and as soon as it is known."""
    # An explanation needs the compiled code in any case.
    is_brief = len(paths) <= _FEW_FILES and not explain
    label, batches = partial(_label, recognizer, reading, explain, is_brief, Path.cwd()), _batches(paths)
    return chain.from_iterable(parallel_map(label, batches, len(batches), _any_failed))


def _any_failed(outcomes: list[Labelled | InputError]) -> bool:
    return any(isinstance(outcome, InputError) for outcome in outcomes)


def _batches(paths: Sequence[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    room, least = 0, _MOST_BYTES // min(_MOST_FILES, len(paths) // _LEAST_BATCHES + 1)
    for path in paths:
        size = max(os.path.getsize(path), least) if os.path.isfile(path) else _MOST_BYTES
        if size > room:
            batches.append([])
            room = _MOST_BYTES
        batches[-1].append(path)
        room -= size
    return batches


def _label(
    recognizer: SequenceRecognizer,
    reading: dict[str, Any],
    explain: bool,
    is_brief: bool,
    folder: Path,
    paths: list[str],
) -> list[Labelled | InputError]:
    files = list(try_each(partial(_read, recognizer.views_.kind, reading, folder), paths, keep=False))
    tracks = [track for file in files if isinstance(file, list) for track in file]
    with brief_job(is_brief):
        answers = iter(recognizer.answers(tracks))
    return [
        _gathered(file, list(islice(answers, len(file))), recognizer if explain else None)
        if isinstance(file, list)
        else file
        for file in files
    ]


def _read(kind: str | None, reading: dict[str, Any], folder: Path, path: str) -> list[Any]:
    # A worker has a working folder of its own.
    whole = str(folder / path)
    try:
        return [track.replace(source=path) for track in load_tracks(whole, **reading_for(kind, whole, reading))]
    except InputError as error:
        error.path = path if error.path == whole else error.path
        raise


def _gathered(
    tracks: list[Any], answers: list[Answer | InputError], explainer: SequenceRecognizer | None
) -> Labelled | InputError:
    if isinstance(main := answers[0], InputError):
        return main
    result = Labelled([], [], [])
    for track, answer in zip(tracks, answers, strict=True):
        if isinstance(answer, InputError):
            result.unlabelled.append(f"track {track.track} was not labelled: {answer.reason}")
        else:
            # The last digits come from the order of sums, which differs with the size of the batch.
            label, confidence = str(answer.label), round(answer.confidence, 6)
            result.answers.append(
                {"label": label, "confidence": confidence, "track": track.track, "notes": apart_from_size(answer.notes)}
            )
    if explainer:
        from body4d.reports.recognition.explanation import in_words

        try:
            why = explainer.explain(tracks[0], main.label)
        except InputError as error:
            result.answers[0]["notes"].append(f"no explanation: {error.reason}")
        else:
            result.answers[0]["notes"].append(in_words(why))
            nearest = {"label": str(why.label), "number": why.number, "start": why.interval[0], "end": why.interval[1]}
            result.answers[0] |= {"nearest": nearest, "differences": why.differences}
            result.shown.append((tracks[0], main.confidence, why))
    return result
