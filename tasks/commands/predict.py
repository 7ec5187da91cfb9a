"""`body4d predict`."""

from typing import Annotated, Any

from typer import Option

from tasks.commands.options import Json, Model, Paths, Reading, reads_recordings
from tasks.terminal import Terminal

# A browser draws only so many 3D scenes on one page.
_MOST_EXPLAINED_ON_A_PAGE = 12


@reads_recordings
def predict(
    model: Model,
    paths: Paths,
    reading: Reading,
    explain: Annotated[
        bool, Option("--explain", help="Name the nearest training example and the joints that differ most.")
    ] = False,
    report: Annotated[
        str | None, Option(metavar="HTML", help="Write a page that plays each recording beside that example.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Label recordings with a trained model."""
    from sensors import InputError, load_tracks
    from tasks.commands.models import load_recognizer

    with Terminal(as_json, about=model) as terminal:
        recognizer, rows, explained = load_recognizer(model), [], []
        with terminal.progress("Labelling", len(paths)) as advance:
            for path in paths:
                with terminal.attempt(path):
                    main, *others = load_tracks(path, **reading)
                    answers = [_answer(recognizer, main)]
                    if explain or report:
                        explained.append((main, answers[0]["confidence"], why := recognizer.explain(main)))
                        answers[0] |= _explanation(why, answers[0]["notes"])
                    for track in others:
                        try:
                            answers.append(_answer(recognizer, track))
                        except InputError as error:
                            terminal.note(f"{path}: track {track.track} was not labelled: {error.reason}")
                    terminal.emit({"path": path, **answers[0], "tracks": answers[1:]})
                    rows += [_row(f"{path} (track {a['track']})" if others else path, a) for a in answers]
                advance()
        width = 4 if any(row[3] for row in rows) else 3
        terminal.table(["Recording", "Label", "Confidence", "Notes"][:width], [row[:width] for row in rows])
        if report and explained:
            from tasks.reports.explanation import write_explanations

            write_explanations(sorted(explained, key=lambda item: item[1])[:_MOST_EXPLAINED_ON_A_PAGE], report)
            shown = min(len(explained), _MOST_EXPLAINED_ON_A_PAGE)
            terminal.say(f"Report: {report} ({shown} of {len(explained)} recordings, the least certain first)")


def _answer(recognizer: Any, sequence: Any) -> dict[str, Any]:
    from body4d.skeleton.cleaning import describe_gaps

    probabilities = recognizer.predict_proba([sequence])[0]
    return {
        "label": str(recognizer.classes_[probabilities.argmax()]),
        "confidence": float(probabilities.max()),
        "track": sequence.track,
        "notes": [*sequence.notes, *(describe_gaps(sequence) if sequence.kind == "skeleton" else ())],
    }


def _explanation(why: Any, notes: list[str]) -> dict[str, Any]:
    from tasks.reports.explanation import in_words

    nearest = {"path": why.example, "start": why.interval[0], "end": why.interval[1]}
    return {"nearest": nearest, "differences": why.differences, "notes": [*notes, in_words(why)]}


def _row(name: str, answer: dict[str, Any]) -> list[str]:
    return [name, answer["label"], f"{answer['confidence']:.0%}", "; ".join(answer["notes"])]
