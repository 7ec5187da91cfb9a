"""`body4d record`."""

import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from typer import Argument, Option

from tasks.cli.options import Force, Json, Reading, Realtime, reads_recordings
from tasks.cli.terminal import Terminal

_COUNTDOWN, _TAKE_SECONDS, _TRIES = 3.0, 3.0, 3


@reads_recordings
def record(
    name: Annotated[str, Argument(metavar="SOURCE", help="webcam, azure, realsense (as in webcam:1), or a recording.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="A .b4d or .csv file; with --labels, a folder.")
    ],
    reading: Reading,
    seconds: Annotated[float | None, Option(help="How long. By default until Ctrl-C, or 3 s a take.")] = None,
    countdown: Annotated[float | None, Option(help="Seconds to get in place. By default 3, or 0 for a replay.")] = None,
    labels: Annotated[str | None, Option(help="Prompt for takes of these, as in wave,clap, and list them.")] = None,
    takes: Annotated[int, Option(min=1, help="Takes of each label.")] = 5,
    subject: Annotated[str | None, Option(help="Who is in the takes, for the manifest.")] = None,
    mirror: Annotated[bool, Option("--mirror", help="Save the mirror image: left and right change places.")] = False,
    colour: Annotated[bool, Option("--colour", help="With --as depth, also save the colour pictures.")] = False,
    preview: Annotated[bool, Option(help="Show the picture and the skeleton in the terminal.")] = True,
    realtime: Realtime = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Record from a camera. Ctrl-C stops; a crash or a full disk loses at most the last second."""
    from sensors.core.errors import InputError, error_context
    from sensors.devices import open_source, recording
    from tasks.cli.recordings.preview import previewing

    with Terminal(as_json, about=name) as terminal, error_context(name):
        if not (seconds is None or seconds > 0) or not (countdown is None or 0 <= countdown < math.inf):
            raise InputError("--seconds must be positive, and --countdown 0 or more")
        names = [label for label in dict.fromkeys(map(str.strip, (labels or "").split(","))) if label]
        if not names and (labels is not None or subject is not None):
            raise InputError("name the labels of the takes, as in --labels wave,clap")
        if colour and reading["kind"] != "depth":
            raise InputError("colour is saved only with depth; add --as depth, or leave out --colour")
        if not names:
            recording.open_recorder(output, force).close()
        with open_source(name, colour=colour, **reading) as source, previewing(terminal, preview) as show:
            frames = recording.at_true_speed(source) if realtime and not source.live else source
            wait = _COUNTDOWN * source.live if countdown is None else countdown
            session = _Session(terminal, source, map(recording.mirrored, frames) if mirror else frames, wait, show)
            if names:
                session.takes(recording.TakeFolder(output), names, takes, seconds or _TAKE_SECONDS, subject, colour)
            else:
                session.single(output, seconds, force, colour)


class _Session:
    """Counts down, shows and reports the takes from one source."""

    def __init__(
        self, terminal: Terminal, source: Any, frames: Iterator[Any], countdown: float, show: Callable[..., None]
    ) -> None:
        self.terminal, self.source, self.frames, self.countdown, self.show = terminal, source, frames, countdown, show
        self.ended = False
        self._reported = (0, 0)

    def single(self, output: str, seconds: float | None, force: bool, colour: bool) -> None:
        from sensors.devices.recording import record
        from sensors.devices.source import nobody_in

        take = record(self._cued("", seconds), output, force, colour)
        if take.frames:
            self._report(take, {})
        elif take.interrupted:
            self.terminal.note("Stopped before anyone was recorded; no file was written.")
        else:
            raise nobody_in(self.source)

    def takes(
        self, folder: Any, labels: list[str], takes: int, seconds: float, subject: str | None, colour: bool
    ) -> None:
        from sensors.core.errors import InputError
        from sensors.devices.source import nobody_in

        # Labels take turns, so that drift in place or tiredness does not become a cue for one of them.
        prompts = [(label, f"{label}, take {n} of {takes}: ") for n in range(1, takes + 1) for label in labels]
        for done, (label, prompt) in enumerate(prompts):
            for _ in range(_TRIES):
                take = folder.record(self._cued(prompt, seconds), label, subject, colour)
                if take.interrupted:
                    unlisted = f" The unfinished {take.path} is not listed." if take.frames else ""
                    self.terminal.note(f"Stopped after {done} of {len(prompts)} takes.{unlisted}")
                    return
                if take.frames:
                    self._report(take, {"label": label, "subject": subject})
                    break
                if self.ended:
                    raise InputError(f"ended after {done} of {len(prompts)} takes; ask for fewer or shorter ones")
                self.terminal.note("Nobody was in view, so that take comes again.")
            else:
                raise nobody_in(self.source)
        self.terminal.say(f"The takes are listed in {folder.manifest}. Next: body4d train {folder.folder} -o MODEL")

    def _cued(self, prompt: str, seconds: float | None) -> Iterator[Any]:
        """The frames of one take, after its countdown."""
        from sensors.devices.recording import lasting

        for elapsed, frame in lasting(self.frames, self.countdown):
            self._show(frame, f"{prompt}get ready, {max(1, math.ceil(self.countdown - elapsed))}", False)
        self.ended = True
        for elapsed, frame in lasting(self.frames, seconds):
            self.ended = False
            yield frame
            self._show(frame, f"{prompt}recording{'' if seconds else ', Ctrl-C stops'}", True, elapsed)

    def _show(self, frame: Any, status: str, recording: bool, elapsed: float | None = None) -> None:
        trouble = "" if frame.tracks else "nobody in view" if self.source.connected else "waiting for the camera"
        self.show(frame, status, recording, elapsed, trouble)

    def _report(self, take: Any, facts: dict[str, Any]) -> None:
        counts = self.source.dropped, self.source.skipped
        lost = {"dropped": counts[0] - self._reported[0], "skipped": counts[1] - self._reported[1]}
        self._reported = counts
        figures = {"frames": take.frames, "duration": take.duration, **lost}
        self.terminal.emit({"path": self.source.name, "file": str(take.path), **facts, **figures})
        losses = "".join(f", {count} {how}" for how, count in lost.items() if count)
        self.terminal.say(f"Wrote {take.path}: {take.frames} frames, {take.duration:.1f} s{losses}")
