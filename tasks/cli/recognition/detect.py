"""`body4d detect`."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from body4d.reports.files import check_page, check_table
from tasks.cli.options import Csv, Json, Model, Neutral, Reading, Realtime, Report, Sources, reads_recordings
from tasks.cli.recognition.unfinished import before_writing
from tasks.cli.terminal import Terminal, save_report, save_table

_COLUMNS = ("path", "track", "label", "start", "end", "decided", "confidence")
_NO_BODY = "most of what the model looks at was never tracked; keep the whole person in view"
_NO_FACE = "no face was found; keep the nose and eyes in view, and if depth is not in millimetres, set --units"


@reads_recordings
def detect(
    model: Model,
    sources: Sources,
    reading: Reading,
    sensitivity: Annotated[
        list[str] | None,
        Option(help="From 0 (strict) to 1 (eager); 0.5 by default. Repeat it as LABEL=0.7 for one class."),
    ] = None,
    cooldown: Annotated[float, Option(help="Seconds after an event in which its label stays quiet.")] = 0.0,
    zone: Annotated[str | None, Option(help="Watch only this box, in metres, as in x=-1:1,z=1.5:3.")] = None,
    osc: Annotated[str | None, Option(metavar="HOST:PORT", help="Also send events there as OSC messages.")] = None,
    realtime: Realtime = False,
    report: Report = None,
    csv: Csv = None,
    truth: Annotated[
        str | None, Option(metavar="DATA", help="Labelled intervals, such as a manifest, to score the events against.")
    ] = None,
    neutral: Neutral = None,
    as_json: Json = False,
) -> None:
    """Spot actions or expressions in a camera's stream or in untrimmed recordings. Ctrl-C stops.

    The MODEL `built-in` needs no teaching. It knows raised_hand, wave, clap, jump, sit_down, stand_up and fall.
    """
    from body4d.learning.online.evaluation import Detections
    from body4d.learning.online.events import OscSender
    from body4d.learning.online.recognizer import OnlineRecognizer
    from sensors.devices import open_source
    from sensors.devices.cameras import parse_camera
    from tasks.cli.recognition.detect_options import parse_sensitivity, parse_zone, read_truth
    from tasks.cli.recognition.detect_stream import Watch
    from tasks.cli.recognition.live_display import displaying
    from tasks.cli.recognition.models import load_recognizer, reading_for
    from tasks.cli.recognition.untrimmed import show_detections

    with Terminal(as_json, about=model) as terminal:
        check_page(report)
        check_table(csv, _COLUMNS)
        recognizer = load_recognizer(model, neutral, reading)
        overall, own = parse_sensitivity(sensitivity or [], recognizer.classes_.tolist())
        online = OnlineRecognizer(recognizer, overall, own, cooldown, parse_zone(zone) if zone else None)
        sender = OscSender(osc) if osc else None
        truth_of = read_truth(truth, reading) if truth else lambda _: []
        timelines, unseen = [], _NO_FACE if hasattr(recognizer.views_, "scheme_") else _NO_BODY
        for place, name in enumerate(sources, 1):
            watch = Watch(name, online, terminal, sender, keep=bool(report or truth or csv))
            with before_writing(terminal, csv, report), terminal.attempt(name):
                actions, options = truth_of(name), reading_for(online.kind, name, reading)
                with open_source(name, realtime=realtime, **options) as source, displaying(online, source) as show:
                    watch.run(source, show, unseen)
                # Ctrl-C is how a camera's stream ends, but it leaves a file, or a later source, unfinished.
                if watch.interrupted and (not parse_camera(name) or place < len(sources)):
                    raise KeyboardInterrupt
                timelines += watch.timelines(actions)
        events = ({"path": line.path, **asdict(event)} for line in timelines for event in line.events)
        save_table(csv, events, terminal, _COLUMNS)
        if truth and timelines:
            terminal.say()
            show_detections(Detections(timelines), terminal)
        if report and timelines:
            from body4d.reports.recognition.timeline import timeline_page

            save_report(report, lambda: timeline_page(Detections(timelines), f"Events of {model}"), terminal)
