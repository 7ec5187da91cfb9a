"""`body4d detect`."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from tasks.commands.options import Csv, Json, Model, Neutral, Reading, Realtime, Report, Sources, reads_recordings
from tasks.outputs import check_page, check_table, save_table
from tasks.terminal import Terminal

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
    """Spot actions or expressions in a camera's stream or in untrimmed recordings. Ctrl-C stops."""
    from body4d.learning.online.evaluation import Detections
    from body4d.learning.online.osc import OscSender
    from body4d.learning.online.recognizer import OnlineRecognizer
    from sensors.devices import open_source
    from tasks.commands.detect_options import parse_sensitivity, parse_zone, read_truth
    from tasks.commands.models import load_recognizer, reading_for
    from tasks.commands.untrimmed import show_detections
    from tasks.live_display import displaying

    with Terminal(as_json, about=model) as terminal:
        check_page(report)
        check_table(csv, _COLUMNS)
        recognizer = load_recognizer(model, neutral, reading)
        overall, own = parse_sensitivity(sensitivity or [], recognizer.classes_.tolist())
        online = OnlineRecognizer(recognizer, overall, own, cooldown, parse_zone(zone) if zone else None)
        sender = OscSender(osc) if osc else None
        truth_of = read_truth(truth, reading) if truth else lambda _: []
        timelines, unseen = [], _NO_FACE if hasattr(recognizer, "with_neutral") else _NO_BODY
        for name in sources:
            watch = _Watch(name, online, terminal, sender, keep=bool(report or truth or csv))
            with terminal.attempt(name):
                actions, options = truth_of(name), reading_for(online.kind, name, reading)
                with open_source(name, realtime=realtime, **options) as source, displaying(online, source) as show:
                    watch.run(source, show, unseen)
                timelines += watch.timelines(actions)
            if watch.interrupted:
                break
        events = ({"path": line.path, **asdict(event)} for line in timelines for event in line.events)
        save_table(csv, ({name: event[name] for name in _COLUMNS} for event in events), terminal)
        if truth and timelines:
            terminal.say()
            show_detections(Detections(timelines), terminal)
        if report and timelines:
            from tasks.reports.timeline import write_timelines

            write_timelines(Detections(timelines), f"Events of {model}", report)
            terminal.say(f"Report: {report}")


class _Watch:
    """Plays one source to the detector, and announces what it finds."""

    def __init__(self, name: str, online: Any, terminal: Terminal, sender: Any, keep: bool) -> None:
        self.name, self.online, self.terminal, self.sender, self.keep = name, online, terminal, sender, keep
        self.times: list[float] = []
        self.events: list[Any] = []
        self.count, self.interrupted = 0, False
        self._held: set[tuple[int, Any, float]] = set()

    def run(self, source: Any, show: Callable[[float], None], unseen: str) -> None:
        from sensors.devices.source import nobody_in
        from sensors.errors import InputError

        first, followed = None, False
        try:
            for frame in source:
                first = first or next(iter(frame.tracks.values()), None)
                self._announce(self.online.push(frame))
                self._announce_poses(states := self.online.states)
                followed |= bool(states)
                self.times += [frame.time] * self.keep
                show(frame.time)
        except KeyboardInterrupt:
            self.interrupted = True
        finally:
            self._announce(self.online.finish())
        if first is None and not self.interrupted:
            raise nobody_in(source)
        if first and not followed and not self.online.zone:
            raise InputError(unseen)
        notes = [*(first.notes if first else ()), *source.notes]
        for note in notes + ["nobody was seen in the zone"] * bool(self.online.zone and not followed):
            self.terminal.note(f"{self.name}: {note}")
        if not self.count:
            self.terminal.say(f"{self.name}: no events")

    def timelines(self, truth: list[Any]) -> list[Any]:
        import numpy as np

        from body4d.learning.online.evaluation import Timeline

        return [Timeline(self.name, np.array(self.times), self.events, truth)] if self.times else []

    def _announce(self, events: list[Any]) -> None:
        for event in events:
            self.count += 1
            self.events += [event] * self.keep
            if self.sender:
                self.sender.event(event)
            self.terminal.emit({"path": self.name, **asdict(event), "label": str(event.label)})
            when = f"{event.start:7.2f} to {event.end:7.2f} s"
            self.terminal.say(f"{self.name}  {when}  track {event.track}  {event.confidence:4.0%}  {event.label}")

    def _announce_poses(self, states: dict[int, Any]) -> None:
        held = {(track, now.held, now.since) for track, now in states.items() if now.held is not None}
        for track, label, since in held - self._held:
            if self.sender:
                self.sender.begin(label, track, since)
            self.terminal.say(f"{self.name}  {since:7.2f} s on{'':8}  track {track}  held  {label}")
        self._held = held
