"""`body4d view`."""

import html
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from body4d.reports.files import check_page, first_bytes
from tasks.cli.analysis.shape import fitted
from tasks.cli.options import Force, Height, Json, Reading, reads_recordings
from tasks.cli.terminal import Terminal


@reads_recordings
def view(
    path: Annotated[str, Argument(metavar="PATH", help="A recording.")],
    reading: Reading,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="OUT", help="The page, or for a video an .mp4. By default, NAME.html here."),
    ] = None,
    body: Annotated[bool, Option("--body", help="Fit a body to the recording, and play that.")] = False,
    height: Height = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a page that plays a recording: skeletons, depth, scans, faces, or a .glb from `shape fit`.

    With `-o OUT.mp4`, draw the fitted skeleton and its angles on a copy of a video instead.
    """
    from body4d.reports.recording import body_page, recording_page
    from sensors import load_tracks
    from sensors._runtime.cache import caching
    from sensors.formats.meshes.gltf import read_animation
    from sensors.motion import reconstruct
    from sensors.motion.size import check_height

    with Terminal(as_json, about=path) as terminal, caching():
        check_height(height)
        if output and Path(output).suffix.lower() == ".mp4":
            from body4d.reports.video import annotate_video

            with terminal.share_done("Drawing") as reach:
                main = annotate_video(path, output, height, force, reach, **reading)
            terminal.say_whom(path, main)
            terminal.say(f"Wrote {output}")
            for note in main.notes:
                terminal.say(f"  {note}")
            terminal.emit({"path": path, "video": output, "track": main.track, "notes": main.notes})
            return
        page = output or f"{Path(path).resolve().stem}.html"
        check_page(page)
        if not output and not force:
            _check_is_view(page)
        if animation := read_animation(path):
            body_page(animation, path).save(page)
        elif body:
            fit = fitted(path, None, height, reading, terminal)
            body_page(fit.animation(), path, fit.notes, fit.metric).save(page)
        else:
            tracks: list[Any] = load_tracks(path, **reading)
            recording_page([reconstruct(tracks[0], height) if height else tracks[0], *tracks[1:]], path).save(page)
        terminal.say(f"Wrote {page}")
        terminal.emit({"path": path, "page": page})


def _check_is_view(page: str) -> None:
    """A name that the user did not give must not replace a report. A view has its recording's path as its title."""
    from sensors import InputError

    title = re.search(r"<title>([^<\0]*)</title>", first_bytes(page).decode(errors="replace"))
    if title and Path(html.unescape(title[1])).resolve().stem != Path(page).stem:
        raise InputError("already exists and is another page; name the new one with -o, or give --force", page)
