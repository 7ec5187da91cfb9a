"""`body4d view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tasks.commands.options import Json, Reading, reads_recordings
from tasks.commands.shape import fitted
from tasks.outputs import check_page
from tasks.terminal import Terminal


@reads_recordings
def view(
    path: Annotated[str, Argument(metavar="PATH", help="A recording.")],
    reading: Reading,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="HTML", help="The page to write. By default, NAME.html here.")
    ] = None,
    body: Annotated[bool, Option("--body", help="Fit a body to the recording, and play that.")] = False,
    as_json: Json = False,
) -> None:
    """Write a page that plays a recording: skeletons, depth, scans, faces, or a .glb from `shape fit`."""
    from sensors import load_tracks
    from sensors.cache import caching
    from sensors.formats.gltf import read_animation
    from tasks.reports.recording import write_body, write_recording

    with Terminal(as_json, about=path) as terminal, caching():
        page = output or f"{Path(path).resolve().stem}.html"
        check_page(page)
        if animation := read_animation(path):
            write_body(animation, path, page)
        elif body:
            fit = fitted(path, None, None, reading, terminal)
            write_body(fit.animation(), path, page, fit.notes, fit.metric)
        else:
            write_recording(load_tracks(path, **reading), path, page)
        terminal.say(f"Wrote {page}")
        terminal.emit({"path": path, "page": page})
