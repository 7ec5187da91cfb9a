"""Taking in dropped files: each one is kept or refused by itself."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import av

from sensors import InputError, open_source, save
from sensors.converting import convert
from sensors.formats import is_video
from sensors.formats.common import description
from sensors.triangulating import triangulate
from tasks.app.jobs.running import Job, Outcome
from tasks.app.storage.drops import Dropped
from tasks.app.storage.item import Item
from tasks.app.wording import explained

# A camera whose clock was never set writes 1904 or 1970.
_EARLIEST_YEAR = 1995


def dropped_recordings(job: Job) -> list[Dropped]:
    job.reach("Reading")
    return job.workspace.drops.recordings(job.form.get("drop"), **job.form.reading())


def each_dropped(job: Job, use: Callable[[Dropped], Any], recordings: list[Dropped] | None = None) -> Outcome:
    """What `use` gave for the recordings that were `kept`, and the name and reason of those that were `refused`."""
    kept, refused = [], []
    for dropped in recordings or dropped_recordings(job):
        try:
            kept.append(use(dropped))
        except InputError as error:
            refused.append({"name": dropped.name, "reason": explained(InputError(error.reason))})
    return {"kept": kept, "refused": refused}


@contextmanager
def staged(job: Job, dropped: Dropped, item: Item, kind: str | None = "skeleton") -> Iterator[Item]:
    """A new item whose files wait in a private folder, to be checked and then passed to `keep`.

    Pictures give way to the skeletons that are found in them. Any other file stays as it came, with what the user
    said about it in its row, so that the commands read the same from it and a wrong setting can be corrected.
    """
    reading = job.form.reading()
    job.reach(f"Reading {dropped.name}")
    with _waiting(job, item.changed(name=dropped.parts[-1])) as item:
        with open_source(dropped.path, kind, **reading) as source:
            pictured = source.pictured
        if pictured:
            # A video that is said to show a body is believed, even if it is a close-up of a hand.
            find_skeletons(job, dropped, item.path, None if kind == "skeleton" and is_video(dropped.path) else kind)
            item = _with_video(job, item, dropped)
        else:
            own = item.path.with_suffix("")
            own.mkdir(0o700)
            (shutil.copytree if dropped.path.is_dir() else shutil.copy)(dropped.path, own / dropped.path.name)
            if (described := dropped.path.with_name(description.NAME)).is_file():
                shutil.copy(described, own)
            item = item.changed(path=f"{own.name}/{dropped.path.name}", **reading)
        yield item


@contextmanager
def staged_together(job: Job, recordings: list[Dropped], item: Item) -> Iterator[Item]:
    """As `staged`, for videos of one moment. Any other file among them is taken for the cameras' calibration."""
    views = [each for each in recordings if is_video(each.path) or each.path.suffix.lower() == ".b4d"]
    if len(views) < 2:
        raise InputError("several phones need two videos or more; drop them together")
    with _waiting(
        job, item.changed(name=f"{views[0].parts[-1]} and {len(views) - 1} more", cameras=len(views))
    ) as item:
        found = [view.path.with_suffix(".b4d") for view in views]
        for view, path in zip(views, found, strict=True):
            if path != view.path:
                find_skeletons(job, view, path, "skeleton")
        job.reach("Joining the videos")
        try:
            body = triangulate(found, [each.path for each in recordings if each not in views])
        except InputError as error:
            given = zip([*(each.path for each in recordings), *found], [*recordings, *views], strict=True)
            name = next((each.name for path, each in given if str(path) == error.path), None)
            raise InputError(f"“{name}”: {error.reason}" if name else error.reason) from error
        save(body, item.path)
        yield _with_video(job, item, views[0])


def new_item(job: Job, shelf_name: str, *dropped: Dropped, **facts: Any) -> Item:
    """The item that dropped files will become. The same files are not taken twice for the same purpose."""
    shelf = job.workspace.shelves[shelf_name]
    item = shelf.new_item(**facts, digest=_digest([each.path for each in dropped]))
    for other in shelf.items():
        if all(other.row.get(column) == item.row.get(column) for column in ("digest", "label", "exercise", "test")):
            raise InputError(f"is here already, as {other.name}")
    return item


def keep(job: Job, item: Item) -> Item:
    """Move a staged item to its shelf, and list it."""
    job.reach("Saving")
    shelf = job.workspace.shelves[item.shelf]
    for entry in item.folder.iterdir():
        shutil.move(entry, shelf.folder)
    return shelf.put(item)[0]


def find_skeletons(job: Job, dropped: Dropped, output: Path, kind: str | None) -> None:
    step = f"Finding the person in each picture of {dropped.name}"
    convert(
        dropped.path, output, on_progress=lambda done: job.reach(step, done or None), kind=kind, **job.form.reading()
    )


def date_of(dropped: Dropped) -> datetime:
    """When a video says that it was filmed, or else when the user's file was last written."""
    if is_video(dropped.path):
        with suppress(KeyError, ValueError), av.open(str(dropped.path), metadata_errors="replace") as container:
            if (filmed := datetime.fromisoformat(container.metadata["creation_time"])).year >= _EARLIEST_YEAR:
                return filmed.astimezone()
    return dropped.modified or datetime.now()


@contextmanager
def _waiting(job: Job, item: Item) -> Iterator[Item]:
    with tempfile.TemporaryDirectory(dir=job.workspace.scratch, ignore_cleanup_errors=True) as folder:
        yield replace(item, folder=Path(folder))


def _with_video(job: Job, item: Item, dropped: Dropped) -> Item:
    if not (job.form.get("keep_video") and is_video(dropped.path)):
        return item
    shutil.copy(dropped.path, video := item.path.with_suffix(dropped.path.suffix))
    return item.changed(video=video.name, video_rate=job.form.reading()["rate"])


def _digest(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(filter(Path.is_file, [path, *path.rglob("*")])):
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    # The letters keep a spreadsheet from reading it as a number.
    return f"sha{digest.hexdigest()[:16]}"
