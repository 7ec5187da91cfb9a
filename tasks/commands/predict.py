"""`body4d predict`."""

from typing import Any

from tasks.commands.options import Json, Model, Paths, Reading, reads_recordings
from tasks.terminal import Terminal


@reads_recordings
def predict(model: Model, paths: Paths, reading: Reading, as_json: Json = False) -> None:
    """Label recordings with a trained model."""
    from body4d import load_model
    from sensors import InputError, load_tracks

    with Terminal(as_json, about=model) as terminal:
        recognizer, rows = load_model(model), []
        with terminal.progress("Labelling", len(paths)) as advance:
            for path in paths:
                with terminal.attempt(path):
                    main, *others = load_tracks(path, **reading)
                    answers = [_answer(recognizer, main)]
                    for track in others:
                        try:
                            answers.append(_answer(recognizer, track))
                        except InputError as error:
                            terminal.note(f"{path}: track {track.track} was not labelled: {error.reason}")
                    terminal.emit({"path": path, **answers[0], "tracks": answers[1:]})
                    rows += [_row(f"{path} (track {a['track']})" if others else path, a) for a in answers]
                advance()
        terminal.table(["Recording", "Label", "Confidence", "Notes" if any(row[3] for row in rows) else ""], rows)


def _answer(recognizer: Any, sequence: Any) -> dict[str, Any]:
    from body4d.skeleton.cleaning import describe_gaps

    probabilities = recognizer.predict_proba([sequence])[0]
    return {
        "label": str(recognizer.classes_[probabilities.argmax()]),
        "confidence": float(probabilities.max()),
        "track": sequence.track,
        "notes": [*sequence.notes, *describe_gaps(sequence)],
    }


def _row(name: str, answer: dict[str, Any]) -> list[str]:
    return [name, answer["label"], f"{answer['confidence']:.0%}", "; ".join(answer["notes"])]
