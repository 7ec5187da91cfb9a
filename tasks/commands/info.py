"""`body4d info`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tasks.commands.options import Json, Paths, Reading, reads_recordings
from tasks.terminal import Terminal

_QUIET_AT_ZERO = ("track", "dropped_frames", "leg_swaps")
_FORMS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("start", "duration", "longest_gap"), lambda seconds: f"{_in_words(seconds)} s"),
    **dict.fromkeys(("missing", "bone_variation"), "{:.1%}".format),
    "rate": "{:g} frames/s".format,
    "height": "about {:.2f} m".format,
    "jitter": lambda metres: f"{1000 * metres:.2g} mm",
    "relative_jitter": "{:.2%} of the height".format,
    "size": lambda size: "{} x {}".format(*size),
    "range": lambda depths: "{:.3g} to {:.3g}".format(*depths),
    "tracks": lambda tracks: "; ".join("{track}: {frames} frames from {start:.2f} s".format(**one) for one in tracks),
}


@reads_recordings
def info(paths: Paths, reading: Reading, as_json: Json = False) -> None:
    """Say what a recording or a data set holds, how it was read, and how well it was tracked."""
    with Terminal(as_json) as terminal:
        for path in paths:
            with terminal.attempt(path):
                facts = _facts(path, reading)
                terminal.emit({"path": path, **facts})
                terminal.say(path)
                for name, value in facts.items():
                    if value is not None and value != [] and not (name in _QUIET_AT_ZERO and not value):
                        terminal.say(f"  {name.replace('_', ' '):<16} {_FORMS.get(name, _in_words)(value)}")


def _facts(path: str, reading: Reading) -> dict[str, Any]:
    from body4d.summaries import summarise, summarise_dataset
    from sensors import InputError, load_dataset, load_tracks
    from sensors.formats import DataSetError
    from sensors.formats.manifest import read_manifest

    try:
        main, *others = load_tracks(path, **reading)
    except InputError as error:
        table = path.lower().endswith((".csv", ".tsv", ".txt"))
        if isinstance(error, DataSetError) or (table and read_manifest(Path(path))):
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
