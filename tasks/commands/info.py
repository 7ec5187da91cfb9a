"""`body4d info`."""

from pathlib import Path
from typing import Any

from tasks.commands.options import Json, Paths, Reading, reads_recordings
from tasks.terminal import Terminal


@reads_recordings
def info(paths: Paths, reading: Reading, as_json: Json = False) -> None:
    """Say what a recording or a data set holds, and how it was read."""
    with Terminal(as_json) as terminal:
        for path in paths:
            with terminal.attempt(path):
                facts = _facts(path, reading)
                terminal.emit({"path": path, **facts})
                terminal.say(path)
                for name, value in facts.items():
                    if value is not None and value != []:
                        terminal.say(f"  {name:<11} {_in_words(value)}")


def _facts(path: str, reading: Reading) -> dict[str, Any]:
    from body4d.summaries import summarise, summarise_dataset
    from sensors import InputError, load_dataset, load_tracks
    from sensors.formats.manifest import read_manifest

    try:
        main, *others = load_tracks(path, **reading)
    except InputError:
        if Path(path).is_dir() or (path.lower().endswith(".csv") and read_manifest(Path(path))):
            return summarise_dataset(load_dataset(path, **reading))
        raise
    return {**summarise(main), "tracks": [summarise(track) for track in others]}


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{round(value, 3):g}"
    if isinstance(value, dict):
        return ", ".join(f"{name} ({_in_words(item)})" for name, item in value.items())
    if isinstance(value, list | tuple):
        items = list(map(_in_words, value))
        return ("; " if any(" " in item for item in items) else ", ").join(items)
    return str(value)
