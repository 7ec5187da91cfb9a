"""Playing one source to the detector for `body4d detect`, and announcing what it finds."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from body4d.learning.online.chunks import chunks
from body4d.learning.online.evaluation import Interval, Timeline
from body4d.learning.online.events import Event, Onset, OscSender
from body4d.learning.online.recognizer import OnlineRecognizer
from sensors.core.errors import InputError
from sensors.devices.source import Source, nobody_in
from sensors.motion.notes import apart_from_size
from tasks.cli.terminal import Terminal

_CUT_OFF = "part of the person was mostly out of view, so actions may be missed; keep more of the body in view"


class Watch:
    """With `keep`, the times and events are kept for `timelines`. Without it, memory stays flat."""

    def __init__(
        self, name: str, online: OnlineRecognizer, terminal: Terminal, sender: OscSender | None, keep: bool
    ) -> None:
        self.name, self.online, self.terminal, self.sender, self.keep = name, online, terminal, sender, keep
        self.times: list[float] = []
        self.events: list[Event] = []
        self.count, self.interrupted = 0, False

    def run(self, source: Source, show: Callable[[float], None], unseen: str) -> None:
        first: Any = None
        self.online.frames.clear()
        try:
            for chunk in chunks(source):
                first = first or next((part for part, _ in chunk.parts.values()), None)
                self._announce(self.online.news(chunk))
                if self.keep:
                    self.times += chunk.times.tolist()
                show(chunk.times[-1])
        except KeyboardInterrupt:
            self.interrupted = True
        finally:
            self._announce(self.online.finish())
        followed = self.online.frames.total()
        if first is None and not self.interrupted:
            raise nobody_in(source)
        if first and not followed and not self.online.zone and not self.interrupted:
            raise InputError(unseen)
        notes = apart_from_size([*(first.notes if first else ()), *source.notes])
        notes += ["nobody was seen in the zone"] if self.online.zone and not followed else []
        notes += [_CUT_OFF] if self.online.frames["part"] > followed / 2 else []
        for note in notes:
            self.terminal.note(f"{self.name}: {note}")
        if not self.count and not self.interrupted:
            self.terminal.say(f"{self.name}: no events")

    def timelines(self, truth: list[Interval]) -> list[Timeline]:
        return [Timeline(self.name, np.array(self.times), self.events, truth)] if self.times else []

    def _announce(self, news: Iterable[Event | Onset]) -> None:
        for one in news:
            if self.sender:
                self.sender.send(one)
            if isinstance(one, Onset):
                self.terminal.say(f"{self.name}  {one.start:7.2f} s on{'':8}  track {one.track}  held  {one.label}")
                continue
            self.count += 1
            if self.keep:
                self.events.append(one)
            self.terminal.emit({"path": self.name, **asdict(one), "label": str(one.label)})
            when = f"{one.start:7.2f} to {one.end:7.2f} s"
            self.terminal.say(f"{self.name}  {when}  track {one.track}  {one.confidence:4.0%}  {one.label}")
