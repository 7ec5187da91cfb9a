"""`body4d expression` and `body4d symmetry`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from typer import Argument, Option

from body4d.reports.files import MOST_SCENES, check_page, check_table
from tasks.cli.options import Csv, Json, Neutral, Reading, Realtime, Report, reads_recordings
from tasks.cli.terminal import Terminal, save_report, save_table

_EPISODES = ("Recording", "Onset, s", "Apex", "Offset", "Intensity, mm", "Label", "Confidence", "Action units")
_EVENTS = ("Recording", "From, s", "To", "Event", "Confidence")
# The terminal lists the units that are at least this strong.
_LISTED = 0.2


@dataclass
class _Result:
    """One face, with a label and a confidence for each of its episodes."""

    path: str
    name: str
    curves: Any
    labels: list[tuple[str | None, float]]


@reads_recordings
def expression(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Videos, photographs, depth, meshes, landmark tables, or webcam.")
    ],
    reading: Reading,
    model: Annotated[str | None, Option(help="A model from `body4d train`, to label each episode.")] = None,
    neutral: Neutral = None,
    realtime: Realtime = False,
    csv: Csv = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Measure faces with no training: action units, expressions, head pose, nods and blinks. Ctrl-C stops a camera."""
    from face4d.expression.recordings import load_faces
    from sensors._runtime.cache import caching
    from sensors.devices.source import is_camera
    from sensors.formats.video.photographs import NoFaceError
    from tasks.cli.recognition.models import load_recognizer, reading_for

    with Terminal(as_json, about=model) as terminal, caching():
        check_page(report)
        check_table(csv, ("path", "time", "intensity"))
        recognizer = load_recognizer(model) if model else None

        def faces_in(path: str, **changes: Any) -> Any:
            wants_depth = recognizer and recognizer.views_.kind == "depth"
            return load_faces(path, **(reading_for("depth", path, reading) if wants_depth else reading) | changes)

        rest, results, rows = neutral and faces_in(neutral, track=None).tracks[0], [], []
        with terminal.progress("Measuring", len(paths)) as advance:
            for path in paths:
                with terminal.attempt(path):
                    try:
                        if realtime or is_camera(path):
                            faces = _watch(path, reading, rest, terminal, keep=bool(csv or report or model)), None
                        else:
                            faces = faces_in(path)
                    except NoFaceError as error:
                        rows.append(_no_face(path, error.reason, terminal))
                        faces = [], None
                    for result in _measured(path, *faces, rest, recognizer):
                        results.append(result)
                        rows += ({"path": path} | row for row in result.curves.to_records()) if csv else ()
                        _emit(result, terminal)
                advance()
        _show(results, terminal)
        # The longest row has every column, in their order.
        columns = list(dict.fromkeys(name for row in (max(rows, key=len), *rows) for name in row)) if rows else ()
        save_table(csv, rows, terminal, columns)
        if results and report:
            from face4d.reports.expression import expression_page

            shown = [(each.name, each.curves, [label or "" for label, _ in each.labels]) for each in results]
            remark = f"{min(len(results), MOST_SCENES)} of {len(results)} faces"
            save_report(report, lambda: expression_page(shown[:MOST_SCENES], reading["rate"]), terminal, remark)


@reads_recordings
def symmetry(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="One person's visits, from the earliest on.")],
    reading: Reading,
    neutral: Neutral = None,
    csv: Csv = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Compare the left and right of a face that raises its brows, closes its eyes and smiles, and follow visits."""
    from face4d.expression.recordings import load_faces
    from face4d.expression.symmetry import analyse_symmetry
    from face4d.reports.symmetry import COLUMNS, changes, rows_of, symmetry_page, verdict
    from sensors._runtime.cache import caching

    with Terminal(as_json) as terminal, caching():
        check_page(report)
        check_table(csv, ("path", "task", "symmetry"))
        rest, visits, rows = neutral and load_faces(neutral, **reading | {"track": None}).tracks[0], [], []
        for path in paths:
            with terminal.attempt(path):
                face = load_faces(path, **reading).tracks[0]
                terminal.say_whom(path, face)
                visits.append((path, result := analyse_symmetry(face, rest)))
                *_, change = changes(visits)
                tasks = [row | {"change": change.get(row["task"])} for row in result.to_records()]
                rows += [{"path": path} | row for row in tasks]
                facts = {"weak_side": result.weak_side, "absent": dict(result.absent), "notes": result.notes}
                terminal.emit({"path": path, "track": face.track, "tasks": tasks} | facts)
                terminal.say(f"{path}: {verdict(result)}")
                width = len(COLUMNS) - (0 if change else 1)
                terminal.table(COLUMNS[:width], (row[:width] for row in rows_of(result, change)))
                for note in (*(f"no value for {task}: {why}" for task, why in result.absent.items()), *result.notes):
                    terminal.note(f"note: {path}: {note}")
        save_table(csv, rows, terminal)
        if visits:
            save_report(report, lambda: symmetry_page(visits), terminal)


def _watch(name: str, reading: Reading, rest: Any, terminal: Terminal, keep: bool) -> list[Any]:
    """Announce a source's events as they come. With `keep`, its tracks are returned at the end."""
    from face4d.expression.coding.detector import FaceEventDetector
    from sensors.devices.source import nobody_in, open_source
    from tasks.cli.recognition.models import reading_for

    detector, kept, seen = FaceEventDetector(rest), [], False
    held: dict[int, str] = {}

    def announce(events: list[Any]) -> None:
        for event in events:
            terminal.emit({"path": name} | asdict(event))
            when = f"{event.start:7.2f} to {event.end:7.2f} s"
            terminal.say(f"{name}  {when}  track {event.track}  {event.confidence:4.0%}  {event.label}")

    with open_source(name, realtime=True, **reading_for("face", name, reading)) as source:
        with suppress(KeyboardInterrupt):
            for frame in source:
                announce(detector.push(frame))
                for track, label in detector.held.items() - held.items():
                    terminal.say(f"{name}  {frame.time:7.2f} s on{'':8}  track {track}  held  {label}")
                held, seen = detector.held, seen or bool(detector.codings)
                if keep:
                    kept.append(type(frame)(frame.time, frame.tracks))
        announce(detector.finish())
        if not seen:
            raise nobody_in(source)
        return source.tracks(kept) if keep else []


def _measured(path: str, tracks: list[Any], depth: Any, rest: Any, recognizer: Any) -> Iterator[_Result]:
    from face4d import analyse_expression

    for track in tracks:
        # A neutral face is one person's.
        curves = analyse_expression(track, rest if track is tracks[0] else None, depth)
        labels = curves.episode_labels()
        if recognizer:
            chances = recognizer.confidences(curves.episode_clips())
            labels = [(str(recognizer.classes_[own.argmax()]), float(own.max())) for own in chances]
        yield _Result(path, f"{path}, track {track.track}" if len(tracks) > 1 else path, curves, labels)


def _no_face(path: str, reason: str, terminal: Terminal) -> dict[str, Any]:
    """Report a photograph that shows no face, and give its row of the table. It is a finding, and no fault."""
    from face4d.expression.coding.units import ACTION_UNITS

    terminal.note(f"note: {path}: {reason}")
    over_time = {"times": [0.0], "intensity": [None], "expression": [None], "confidence": [None]}
    values = {"units": dict.fromkeys(ACTION_UNITS, (None,)), "blendshapes": {}, "head": {}, "gaze": {}}
    absent = dict.fromkeys([*ACTION_UNITS, "expression", "blinks", "head", "gaze"], "no face was found")
    facts: dict[str, Any] = {"path": path, "track": None, "episodes": [], "events": []}
    terminal.emit(facts | over_time | values | {"absent": absent, "notes": [reason]})
    return {"path": path, "frame": 1, "timestamp": 0.0, "success": 0, "time": 0.0, "intensity": None}


def _emit(result: _Result, terminal: Terminal) -> None:
    from face4d.reports.expression import absence_lines

    curves = result.curves
    for note in (*curves.notes, *absence_lines(curves)):
        terminal.note(f"note: {result.name}: {note}")
    if not terminal.as_json:
        return
    episodes = [
        episode._asdict() | {"label": label, "confidence": confidence}
        for episode, (label, confidence) in zip(curves.episodes, result.labels, strict=True)
    ]
    events = [{key: getattr(one, key) for key in ("label", "start", "end", "confidence")} for one in curves.events]
    labels, confidences = curves.frame_labels()
    over_time = {
        "units": curves.units,
        "blendshapes": curves.blendshapes,
        "head": {} if "head" in curves.absent else dict(zip(("yaw", "pitch", "roll"), curves.head.T, strict=True)),
        "gaze": {} if "gaze" in curves.absent else dict(zip(("yaw", "pitch"), curves.gaze.T, strict=True)),
    }
    terminal.emit(
        {"path": result.path, "track": curves.track, "episodes": episodes, "events": events, "times": curves.times}
        | {"intensity": curves.intensity.round(3), "expression": labels, "confidence": confidences.round(3)}
        | {key: {name: values.round(3) for name, values in own.items()} for key, own in over_time.items()}
        | {"absent": curves.absent, "notes": curves.notes}
    )


def _show(results: list[_Result], terminal: Terminal) -> None:
    terminal.table(_EPISODES, [row for result in results for row in _episode_rows(result)])
    events = [(result.name, event) for result in results for event in result.curves.events if event.label != "blink"]
    if events:
        terminal.say()
    terminal.table(
        _EVENTS, [(name, f"{e.start:.2f}", f"{e.end:.2f}", e.label, f"{e.confidence:.0%}") for name, e in events]
    )
    for result in results:
        if len(result.curves.times) > 1 and "blinks" not in result.curves.absent:
            terminal.say(f"{result.name}: blinks: {sum(event.label == 'blink' for event in result.curves.events)}")


def _episode_rows(result: _Result) -> list[list[str]]:
    """A row for each episode, with the units at its apex. Without any, one row with the mean of the recording."""
    from sensors.core.arrays import finite_mean

    curves = result.curves

    def described(named: tuple[str | None, float], frames: Any) -> list[str]:
        label, confidence = named
        means = {name: float(finite_mean(values[frames])) for name, values in curves.units.items()}
        units = ", ".join(f"{name} {mean:.1f}" for name, mean in means.items() if mean >= _LISTED)
        return [label or "", f"{confidence:.0%}" if label else "", units]

    rows = [
        [result.name, *(f"{value:.2f}" for value in episode), *described(label, curves.times == episode.apex)]
        for episode, label in zip(curves.episodes, result.labels, strict=True)
    ]
    whole, when = slice(None), "still" if len(curves.times) == 1 else "throughout"
    return rows or [[result.name, when, "", "", "", *described(curves.named(whole), whole)]]
