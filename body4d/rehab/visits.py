"""A result kept with its date and with the references that gave it, so that it never changes."""

import copy
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

from body4d.learning.model_file import load_model, save_model
from body4d.rehab.scorer import ExerciseScorer
from body4d.rehab.scoring.alignment import Curves
from body4d.rehab.scoring.results import Assessment, Fault, Repetition
from sensors._runtime.files import PathLike
from sensors.anatomy.skeleton import SkeletonSequence
from sensors.core.errors import InputError


@dataclass(frozen=True)
class Visit:
    """One scored recording.

    Attributes:
        name: what a report calls it.
        assessment: its result.
        recording: what was scored. Without it a report has no animation. It is not saved.
        date: when it was recorded.
        scorer: what gave the result; None for a count with no reference.
    """

    name: str
    assessment: Assessment
    recording: SkeletonSequence | None = None
    date: datetime | None = None
    scorer: ExerciseScorer | None = None

    def save(self, path: PathLike) -> None:
        """Write the result, its date and the references of its exercises to one file, which `load_visit` opens."""
        # The file is a model that also holds the result, so later recordings can be scored by the same references.
        stored: Any = copy.copy(self.scorer or ExerciseScorer())
        done = {each.exercise for result in (self.assessment, *self.assessment.others) for each in result.attempts}
        references = self.scorer.choose() if self.scorer else []
        stored.references_ = [each for each in references if each.name in done] or references
        stored.visit_ = {"name": self.name, "date": self.date and self.date.isoformat(), **_plain(self.assessment)}
        save_model(stored, path)

    def renamed(self, exercise: str) -> Self:
        """The same visit, with its main exercise under another name."""
        old, scorer = self.assessment.exercise, copy.deepcopy(self.scorer)
        for reference in scorer.choose() if scorer else ():
            reference.name = exercise if reference.name == old else reference.name
        attempts = [replace(a, exercise=exercise) if a.exercise == old else a for a in self.assessment.attempts]
        return replace(self, assessment=replace(self.assessment, attempts=tuple(attempts)), scorer=scorer)


def load_visit(path: PathLike) -> Visit:
    """Open a stored visit. Nothing is scored again.

    Args:
        path: a file that `Visit.save` or `body4d rehab score --history` wrote.

    Returns:
        The visit, without its recording.
    """
    stored: Any = load_model(path)
    if (plain := vars(stored).pop("visit_", None)) is None:
        raise InputError("is a model, and not a stored visit", path)
    name, date = plain.pop("name"), plain.pop("date")
    scorer = stored if stored.references_ else None
    return Visit(name, _assessment(plain), None, datetime.fromisoformat(date) if date else None, scorer)


class History:
    """One patient's stored visits, a file for each in one folder.

    Args:
        folder: where they are kept. It is made when the first is added.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError("is a file; give a folder for the stored visits", folder)

    def find(self, recording: SkeletonSequence) -> Visit | None:
        """The stored visit of this recording, however its file has been renamed or moved since."""
        path = self._path(recording)
        return replace(load_visit(path), recording=recording) if path.exists() else None

    def add(self, visit: Visit) -> None:
        """Store a visit that has its recording, in place of any earlier result of that recording."""
        if visit.recording is None:
            raise InputError("a visit needs its recording to be stored in a history")
        visit.save(self._path(visit.recording))

    def visits(self) -> list[Visit]:
        """All of them, oldest first."""
        visits = map(load_visit, self.folder.glob("*.visit"))
        return sorted(visits, key=lambda visit: (visit.date.timestamp() if visit.date else 0, visit.name))

    def _path(self, recording: SkeletonSequence) -> Path:
        # A video's skeleton changes with the tracker's version, and its bytes do not.
        if recording.source and Path(recording.source).is_file():
            with open(recording.source, "rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            digest.update(f"{recording.track} {recording.times[0]:.0f} {recording.times[-1]:.0f}".encode())
        else:
            digest = hashlib.sha256(recording.positions.tobytes())
        return self.folder / f"{digest.hexdigest()[:16]}.visit"


def date_of(path: PathLike, after: datetime | None = None) -> datetime:
    """When a recording was made: a date such as 2025-03-14 in its path, or else when its file was last written.

    Copying changes a file's time, so that time must agree with `after`, the date of a recording said to be earlier.
    """
    for text in reversed(re.findall(r"(?<!\d)(?:19|20)\d\d-\d\d-\d\d(?!\d)", str(path))):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    written = datetime.fromtimestamp(round(Path(path).stat().st_mtime)) if Path(path).exists() else datetime.now()
    if after and written.date() < after.date():
        reason = "is listed after a recording whose file is newer, so their order is unclear"
        raise InputError(f"{reason}; list the oldest first, or put a date such as 2025-03-14 in each name", path)
    return max(written, after + timedelta(seconds=1)) if after else written


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    return tuple(map(_plain, value)) if isinstance(value, tuple) else value


def _assessment(plain: dict[str, Any]) -> Assessment:
    parts: dict[str, Any] = {
        "attempts": tuple(map(_repetition, plain["attempts"])),
        "others": tuple(map(_assessment, plain["others"])),
    }
    return Assessment(**plain | parts)


def _repetition(plain: dict[str, Any]) -> Repetition:
    parts: dict[str, Any] = {"faults": tuple(Fault(**each) for each in plain["faults"])}
    parts["curves"] = plain["curves"] and Curves(**plain["curves"])
    return Repetition(**plain | parts)
