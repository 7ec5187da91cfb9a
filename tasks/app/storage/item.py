"""One recording in the work folder: a take, a reference, a visit, or a recording to label."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from body4d.gait.study import stated_height
from sensors import InputError, load_tracks
from sensors.formats.options import MANIFEST_COLUMNS
from sensors.formats.tables.manifest import locate
from sensors.motion.notes import ESTIMATED_SIZE
from sensors.motion.size import resized
from sensors.tracking.main_person import as_one_track

Row = dict[str, Any]


class Kind(NamedTuple):
    """What a shelf holds: what one of them is called, and the column that says whose it is."""

    noun: str
    owner: str | None


KINDS = {
    "gestures": Kind("Take", "label"),
    "exercises": Kind("Reference", "exercise"),
    "walks": Kind("Walk", "subject"),
    "visits": Kind("Visit", "subject"),
    "tests": Kind("Test", "subject"),
    "labelling": Kind("Recording", None),
}
# The shelves that make up a person's history.
HISTORY = tuple(name for name, kind in KINDS.items() if kind.owner == "subject")


@dataclass(frozen=True)
class Item:
    """A row of a manifest, with the folder that its paths start from.

    Its `id` comes from its path, which never changes, and is what the page and other files know it by. The user
    sees only its `title`, which changes only when they rename it.
    """

    shelf: str
    folder: Path
    row: Row
    deleted: bool = False

    @cached_property
    def id(self) -> str:
        # A manifest may list several intervals of one file.
        parts = self.shelf, self.row["path"], self.row.get("start"), self.row.get("end")
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]

    @property
    def title(self) -> str:
        return self.row.get("title") or self.row.get("name") or KINDS[self.shelf].noun

    @property
    def owner(self) -> str | None:
        """The name of its gesture, exercise or person."""
        return self.row.get(KINDS[self.shelf].owner or "")

    @property
    def name(self) -> str:
        """What messages call it, such as `Take 2 of wave`."""
        return f"{self.title} of {self.owner}" if self.owner else self.title

    @property
    def heading(self) -> str:
        """What its report calls it."""
        return ", ".join(filter(None, (self.owner, self.title, self.row.get("recorded"))))

    @property
    def date(self) -> datetime | None:
        try:
            return datetime.fromisoformat(self.row.get("recorded") or "")
        except ValueError:
            return None

    @property
    def height(self) -> float | None:
        """The person's, in metres, on the day of the recording."""
        with suppress(InputError):
            return stated_height(self.row)
        return None

    @property
    def track(self) -> int | None:
        """Whom the user chose of the people in the picture."""
        return int(text) if (text := str(self.row.get("track"))).isdecimal() else None

    @property
    def path(self) -> Path:
        return locate(self.folder, self.row["path"])

    @property
    def video(self) -> Path | None:
        return self.folder / self.row["video"] if self.row.get("video") else None

    @property
    def reading(self) -> dict[str, Any]:
        return {name: self.row[name] for name in MANIFEST_COLUMNS if self.row.get(name)}

    def changed(self, **columns: Any) -> Self:
        return replace(self, row=self.row | columns)

    def everyone(self) -> list[Any]:
        """All its tracks, as the commands read them, under its visible name."""
        return self._tracks

    @cached_property
    def _tracks(self) -> list[Any]:
        with self.blamed():
            tracks: list[Any] = load_tracks(self.path, **self.reading)
            # Joined videos are stored at an average size, so that their height can be corrected like any other.
            if self.row.get("cameras") and self.height and ESTIMATED_SIZE in tracks[0].notes:
                tracks = [resized(tracks[0], self.height)]
            if self.row.get("start") is not None:
                tracks = [as_one_track(tracks[0]).between(self.row["start"], self.row["end"]).replace(others=())]
        return [track.replace(source=self.name) for track in tracks]

    def person(self) -> Any:
        """The main track, or the chosen one. The latter's `others` are only those who may be that person returning."""
        tracks = self.everyone()
        if (chosen := next((track for track in tracks if track.track == self.track), None)) is None:
            return tracks[0]
        first, last = chosen.times[[0, -1]]
        return chosen.replace(others=tuple(each for each in tracks if each.times[0] > last or each.times[-1] < first))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Errors inside are about this item, and call it by its visible name."""
        try:
            yield
        except InputError as error:
            raise InputError(error.reason, self.name) from error


def stamp(date: datetime) -> str:
    """A date as the `recorded` column holds it."""
    return f"{date:%Y-%m-%d %H:%M}"
