"""`body4d info`."""

from contextlib import suppress
from typing import Any

from tasks.cli.options import Height, Json, Paths, Reading, reads_recordings
from tasks.cli.terminal import Terminal


@reads_recordings
def info(paths: Paths, reading: Reading, height: Height = None, as_json: Json = False) -> None:
    """Say what a recording or a data set holds, how it was read, and how well it was tracked."""
    from body4d.reports.recording import fact_rows
    from sensors._runtime.cache import caching

    with Terminal(as_json) as terminal, caching():
        for path in paths:
            with terminal.attempt(path):
                facts = _facts(path, reading, height)
                terminal.emit({"path": path, **facts})
                terminal.say(path)
                for name, value in fact_rows(facts):
                    terminal.say(f"  {name:<16} {value}")


def _facts(path: str, reading: Reading, height: float | None) -> dict[str, Any]:
    from body4d.summaries import summarise, summarise_dataset
    from sensors import InputError, load_dataset, load_recordings, load_tracks
    from sensors.formats import DataSetError

    try:
        tracks: list[Any] = load_tracks(path, **reading)
    except DataSetError:
        with suppress(InputError):
            return summarise_dataset(load_dataset(path, **reading))
        return summarise_dataset(load_recordings(path, **reading))
    main, *others = tracks
    if height is not None:
        from sensors.motion import reconstruct

        main = reconstruct(main, height)
    return {**summarise(main), "tracks": [summarise(track) for track in others]}
