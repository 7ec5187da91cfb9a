"""`body4d convert`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tasks.commands.options import Force, Json, Reading, reads_recordings
from tasks.terminal import Terminal

_STEPS = 100


@reads_recordings
def convert(
    path: Annotated[str, Argument(metavar="IN", help="A recording, or a folder of recordings.")],
    output: Annotated[str, Argument(metavar="OUT", help="A file, whose suffix names the format, or a folder.")],
    reading: Reading,
    to: Annotated[str | None, Option(help="The format for a folder, such as csv or c3d. By default, b4d.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write recordings in another format, or take skeletons or faces from videos."""
    from sensors.converting import is_one_recording, plan_folder
    from sensors.errors import InputError, blaming
    from sensors.formats import FORMATS, is_recording

    with Terminal(as_json, about=path) as terminal, blaming(path):
        suffixes = sorted({suffix for entry in FORMATS for suffix in entry.writes if suffix})
        suffix = f".{(to or 'b4d').lower().lstrip('.')}"
        if suffix not in suffixes:
            raise InputError(f"cannot be written as {suffix}; use {', '.join(suffixes)}")
        named = Path(output).suffix.lower() in suffixes
        source = Path(path)
        if not source.is_dir() or (is_recording(source) if named else is_one_recording(source, **reading)):
            if to and not named:
                output = str(Path(output, source.absolute().stem + suffix))
            _run(terminal, [(path, output, reading)], force, main_only=False)
            return
        if named:
            raise InputError("holds several recordings; name a folder as OUT, and the format with --to")
        plan = plan_folder(path, output, suffix, **reading)
        _run(terminal, plan.jobs, force, main_only=True)
        if manifest := plan.write_manifest(force):
            terminal.say(f"Wrote {manifest}")


def _run(terminal: Terminal, jobs: list[Any], force: bool, main_only: bool) -> None:
    from sensors.converting import convert

    said: set[str] = set()
    with terminal.progress("Converting", _STEPS * len(jobs)) as advance:
        for path, output, reading in jobs:
            reach = _stepper(advance)
            with terminal.attempt(str(path)):
                done = convert(path, output, force, main_only, reach, **reading)
                terminal.emit({"path": str(path), "files": list(map(str, done.files)), "notes": done.notes})
                terminal.say(f"Wrote {', '.join(map(str, done.files))}")
                for note in done.notes:
                    if note not in said:
                        terminal.say(f"  {note}")
                said = set(done.notes)
            reach(1.0)


def _stepper(advance: Callable[[], None]) -> Callable[[float], None]:
    """Turns the share of one recording that is done into steps of the bar."""
    steps = 0

    def reach(share: float) -> None:
        nonlocal steps
        while steps < int(share * _STEPS):
            advance()
            steps += 1

    return reach
