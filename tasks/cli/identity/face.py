"""`body4d face`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tasks.cli.identity import face_tracking
from tasks.cli.identity.commands import GalleryPath, Method, identity_commands
from tasks.cli.options import Json, Reading, Realtime, reads_recordings
from tasks.cli.terminal import Terminal

app = identity_commands(
    "face4d.recognition.gallery:FaceModality",
    "Track, fuse and recognise faces in depth.",
    "auto",
    "face4d.reports.recognition:recognition_page",
)
for command in (face_tracking.track, face_tracking.fuse, face_tracking.model):
    app.command()(command)

_TOLD = {"seen": "{}", "left": "{} left", "learned": "learned new poses of {}"}


@app.command()
@reads_recordings
def watch(
    gallery: GalleryPath,
    source: Annotated[str, Argument(metavar="SOURCE", help="azure, realsense (as in azure:1), or a recording.")],
    reading: Reading,
    learn: Annotated[bool, Option("--learn", help="Add new poses of people who are named beyond doubt.")] = False,
    realtime: Realtime = False,
    method: Method = None,
    as_json: Json = False,
) -> None:
    """Say who is before a depth camera, as they come and go. Ctrl-C stops."""
    from face4d import FaceGallery, FaceWatcher
    from sensors.devices import open_source
    from sensors.formats import candidates

    with Terminal(as_json, about=source) as terminal:
        watcher, seen_anyone = FaceWatcher(FaceGallery(gallery, method), learn), False
        scans = any(entry.kinds[0] == "face" for entry in candidates(Path(source)))
        options: dict[str, Any] = reading | {"kind": reading["kind"] or (None if scans else "depth")}

        def tell(sightings: list[Any]) -> None:
            nonlocal seen_anyone
            for sighting in sightings:
                seen_anyone = True
                terminal.emit({"path": source, **asdict(sighting)})
                text = _TOLD[sighting.event].format(sighting.subject or "(unknown)")
                if sighting.event == "seen":
                    text += f"  (score {sighting.score:.2f}, needed {sighting.threshold:.2f})"
                terminal.say(f"{sighting.time:8.2f} s  {text}")

        try:
            with open_source(source, realtime=realtime, colour=watcher.uses_colour, **options) as frames:
                for frame in frames:
                    tell(watcher.push(frame))
        except KeyboardInterrupt:
            pass
        finally:
            tell(watcher.finish())
        if not seen_anyone:
            terminal.note(f"{source}: no face was seen")
