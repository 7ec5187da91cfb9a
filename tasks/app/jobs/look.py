"""Playing a recording: a dropped one, or one that is kept."""

import math
from contextlib import suppress
from functools import partial
from typing import Any

from body4d.reports.files import MOST_SCENES
from body4d.reports.page import Page, heading
from body4d.reports.recording import recording_page
from body4d.reports.video import annotate_video
from sensors import InputError, load_tracks
from sensors.formats import is_video
from sensors.motion import ESTIMATED_SIZE
from sensors.motion.size import resized
from tasks.app.form import Form
from tasks.app.jobs.intake import each_dropped, find_skeletons
from tasks.app.jobs.running import Job, Outcome
from tasks.app.storage.drops import Dropped
from tasks.app.storage.item import Item

# A depth recording has two scenes.
_MOST_SHOWN = MOST_SCENES // 2


def look(job: Job) -> Outcome:
    """A page that plays the dropped files. Nothing of them is kept."""
    kind, pages = job.form.text("kind"), list[Page]()

    def draw(dropped: Dropped) -> str:
        if len(pages) == _MOST_SHOWN:
            raise InputError(f"a page plays at most {_MOST_SHOWN} recordings; drop it by itself")
        try:
            if is_video(dropped.path):
                find_skeletons(job, dropped, found := dropped.path.with_name(f"{dropped.path.name}.b4d"), kind)
                tracks = load_tracks(found)
            else:
                tracks = load_tracks(dropped.path, kind=kind, **job.form.reading())
        except InputError as error:
            # No other screen has this control.
            raise InputError(error.reason.replace("--as", "“Look for”")) from error
        job.reach(f"Drawing {dropped.name}")
        pages.append(recording_page([track.replace(source=dropped.name) for track in tracks], dropped.name))
        return dropped.name

    outcome = each_dropped(job, draw)
    if not pages:
        return outcome
    together = [block for page in pages for block in (heading(page.title), *page.blocks)]
    page = pages[0] if len(pages) == 1 else Page(f"{len(pages)} recordings", together)
    return outcome | job.workspace.pages.add(page, page.title)


def play(job: Job) -> Outcome:
    item = job.workspace.item(job.form.get("id"))
    job.reach("Drawing")
    main, *others = _chosen_first(item)
    if item.height and ESTIMATED_SIZE in main.notes and main.reconstructed:
        with suppress(InputError):
            main = resized(main, item.height)
    return job.workspace.pages.add(recording_page([main, *others], item.name), item.name, [item])


def draw_video(job: Job) -> Outcome:
    """Draw the fitted skeleton and its angles on a copy of a kept video. It is not `drawn` for hands or older takes."""
    item = job.workspace.item(job.form.get("id"))
    tracks = _chosen_first(item)
    if not (item.video and tracks[0].reconstructed and tracks[0].pixels is not None):
        return {"drawn": False, "suffix": item.video and item.video.suffix}
    output, rate = job.workspace.pages.new_video(item), Form(item.row).number("video_rate", 0, math.inf)
    with item.blamed():
        progress = partial(job.reach, "Drawing the skeleton on the video")
        annotate_video(item.video, output, on_progress=progress, tracks=tracks, rate=rate)
    return {"drawn": True, "suffix": ".mp4"}


def _chosen_first(item: Item) -> list[Any]:
    return sorted(item.everyone(), key=lambda track: track.track != item.track)
