"""`body4d convert`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tasks.cli.options import Force, Height, Json, Reading, reads_recordings
from tasks.cli.terminal import Terminal


@reads_recordings
def convert(
    path: Annotated[str, Argument(metavar="IN", help="A recording, a folder of recordings, or a manifest.")],
    output: Annotated[str, Argument(metavar="OUT", help="A file, whose suffix names the format, or a folder.")],
    reading: Reading,
    to: Annotated[str | None, Option(help="The format for a folder, such as csv or c3d. By default, b4d.")] = None,
    height: Height = None,
    colour: Annotated[bool, Option(help="Keep the colour that depth or a scan has.")] = True,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write recordings in another format, or take skeletons or faces from videos."""
    from sensors import load_dataset, save
    from sensors._runtime.cache import caching
    from sensors.converting import Converted, convert, is_one_recording, plan_folder
    from sensors.core.errors import InputError, error_context
    from sensors.formats import FORMATS, DataSetError, is_recording
    from sensors.formats.keypoints.pyskl import SUFFIXES as PICKLES
    from sensors.formats.labels import LABEL_FILES

    with Terminal(as_json, about=path) as terminal, error_context(path), caching():
        if {Path(path).suffix.lower(), Path(output).suffix.lower()} & LABEL_FILES.keys():
            _report(terminal, path, Converted(save(load_dataset(path, **reading), output, force), ()))
            return
        suffixes = sorted({suffix for entry in FORMATS for suffix in entry.writes if suffix})
        suffix = f".{(to or 'b4d').lower().lstrip('.')}"
        if suffix not in suffixes:
            raise InputError(f"cannot be written as {suffix}; use {', '.join(suffixes)}")
        named = Path(output).suffix.lower() in suffixes
        source = Path(path)
        if not source.is_dir() or (is_recording(source) if named else is_one_recording(source, **reading)):
            file = str(Path(output, source.absolute().stem + suffix)) if to and not named else output
            try:
                with terminal.share_done("Converting") as reach:
                    _report(terminal, path, convert(path, file, force, False, reach, height, colour, **reading))
                return
            except DataSetError:
                if source.suffix.lower() in PICKLES:
                    raise
        if named:
            raise InputError("holds several recordings; name a folder as OUT, and the format with --to")
        plan = plan_folder(path, output, suffix, **reading)
        _convert_all(terminal, plan.jobs, force, height, colour)
        if manifest := plan.write_manifest(force):
            terminal.say(f"Wrote {manifest}")


def _convert_all(terminal: Terminal, jobs: list[Any], force: bool, height: float | None, colour: bool) -> None:
    from sensors.converting import convert

    said: tuple[str, ...] = ()
    with terminal.share_done("Converting") as reach:
        for place, (path, output, reading) in enumerate(jobs):

            def reach_within(share: float, place: int = place) -> None:
                reach((place + share) / len(jobs))

            with terminal.attempt(str(path)):
                done = convert(path, output, force, True, reach_within, height, colour, **reading)
                _report(terminal, str(path), done, said)
                said = done.notes
            reach_within(1.0)


def _report(terminal: Terminal, path: str, done: Any, said: tuple[str, ...] = ()) -> None:
    terminal.emit({"path": path, "files": list(map(str, done.files)), "notes": done.notes})
    terminal.say(f"Wrote {', '.join(map(str, done.files))}")
    for note in done.notes:
        if note not in said:
            terminal.say(f"  {note}")
