"""Naming whoever is before a camera, as the frames come."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from body4d.learning.identity import Match, Template, TemplateGallery
from face4d.detection.pictures import Recording
from face4d.recognition.accumulation import LEAST_SECONDS_APART, TemplateAccumulator, observe_face
from face4d.recognition.colour import installed
from face4d.recognition.spherical_map import usual_head
from face4d.recognition.templates import check_depth, checked
from face4d.tracking.tracker import FaceTracker
from sensors import InputError
from sensors.core.arrays import Array
from sensors.core.stream import Frame, Stream

# Seconds: for which a frame counts, without a face before someone has left, and between searches.
_MEMORY, _ABSENCE, _SEARCH_EVERY, _SETTLED_SEARCH_EVERY = 2.0, 1.0, 0.3, 0.8
# To learn, this many searches in a row must pass the threshold by this much.
_SURE_SEARCHES, _SURE_MARGIN = 2, 2.0
# A pose is new where this share of the face is turned further to the camera, by this much of a cosine.
_NEW_SHARE, _NEW_FACING = 0.12, 0.2
MOST_TEMPLATES = 12


@dataclass(frozen=True)
class Sighting:
    """A change in who is in view.

    Attributes:
        event: `seen`, when someone comes or the verdict on them changes; `left`; or `learned`, of new poses.
        track: counts the visits.
        subject: None for a stranger.
    """

    event: str
    time: float
    track: int
    subject: str | None
    score: float
    threshold: float


@dataclass
class _Visit:
    track: int
    followed: int
    time: float = -np.inf
    searched: float = -np.inf
    evidence: TemplateAccumulator = field(default_factory=lambda: TemplateAccumulator(_MEMORY))
    latest: TemplateAccumulator = field(default_factory=TemplateAccumulator)
    match: Match | None = None
    announced: Match | None = None
    sure: int = 0
    poses: list[tuple[str, Template]] = field(default_factory=list)


class FaceWatcher(Stream[Sighting]):
    """Follows the nearest face, and says who it is once two searches in a row agree.

    Args:
        gallery: the `FaceGallery` of the people to name.
        learn: add new poses of someone who is named beyond doubt to the gallery, when they leave. A pose must be
            recognised as theirs on its own as well, so a stranger who takes their place adds nothing.

    Attributes:
        uses_colour: whether the gallery held any colour at the start, so that a camera's colour is worth switching on.
    """

    def __init__(self, gallery: TemplateGallery, learn: bool = False) -> None:
        gallery.check()
        self.gallery, self.learn = gallery, learn
        self.uses_colour = installed() and bool(gallery.with_colour())
        self._tracker, self._visits = FaceTracker(), 0
        self._visit: _Visit | None = None

    @property
    def subject(self) -> str | None:
        """Who is in view now; None for nobody, a stranger, or someone not yet decided on."""
        return self._visit.announced.subject if self._visit and self._visit.announced else None

    def push(self, sequence: Frame | Recording, frame: int | None = None) -> list[Sighting]:
        """What changes with a `Frame`, with a sequence's frames, or with the one of them that has this number."""
        if isinstance(sequence, Frame):
            if sequence.depth is not None and sequence.colour is not None:
                return self.push(sequence.depth.replace(colours=sequence.colour[None]))
            return self.push(next(iter(sequence.tracks.values()))) if sequence.tracks else self.idle(sequence.time)
        check_depth(sequence)
        numbers = range(len(sequence)) if frame is None else [frame]
        return [sighting for number in numbers for sighting in self._step(sequence, number)]

    def _step(self, sequence: Recording, frame: int) -> list[Sighting]:
        face, time = self._tracker.update(sequence, frame), float(sequence.times[frame])
        another = bool(self._visit and face and face.track != self._visit.followed)
        events = self.finish() if another else self.idle(time)
        if face is None:
            return events
        if self._visit is None:
            self._visit, self._visits = _Visit(self._visits, face.track), self._visits + 1
        visit = self._visit
        visit.time = time
        if abs(time - visit.evidence.time) >= LEAST_SECONDS_APART:
            visit.evidence.add(observation := observe_face(face))
            if self.uses_colour:
                visit.evidence.colour.add(face, sequence, frame)
            if self.learn:
                visit.latest.add(observation)
            if time - visit.searched >= (_SEARCH_EVERY if visit.announced is None else _SETTLED_SEARCH_EVERY):
                events += self._search(visit)
        return events

    def idle(self, time: float) -> list[Sighting]:
        """What changes as time passes without a face, or without frames."""
        return self.finish() if self._visit and abs(time - self._visit.time) > _ABSENCE else []

    def finish(self) -> list[Sighting]:
        """End the visit. One too short for two searches gets the verdict of all its frames."""
        visit, self._visit = self._visit, None
        if visit is None:
            return []
        events = []
        if visit.announced is None:
            visit.announced = self._match(visit.evidence.template())
            events.append("seen")
        # Someone who was forgotten meanwhile must not come back.
        enrolled = {person.subject for person in self.gallery.people()} if visit.poses else set()
        if poses := [pose for pose in visit.poses if pose[0] in enrolled and pose[0] == _name(visit.announced)]:
            self.gallery.add(poses)
            events.append("learned")
        return [_sighting(event, visit) for event in (*events, "left") if visit.announced is not None]

    def _search(self, visit: _Visit) -> list[Sighting]:
        before, visit.searched = visit.match, visit.time
        visit.match = match = self._match(visit.evidence.template())
        agreed = match is not None and before is not None and match.subject == before.subject
        visit.sure = visit.sure + 1 if agreed and match and match.score > match.threshold + _SURE_MARGIN else 0
        if self.learn and visit.sure >= _SURE_SEARCHES:
            self._consider(visit, visit.latest.template())
        visit.latest = TemplateAccumulator()
        changed = visit.announced is None or _name(match) != visit.announced.subject
        # A name is taken back at the first doubt.
        if match is None or not changed or not (agreed or visit.announced):
            return []
        visit.announced = match if agreed else replace(match, subject=None)
        return [_sighting("seen", visit)]

    def _consider(self, visit: _Visit, pose: Template) -> None:
        if (subject := _name(visit.match)) is None or _name(self._match(pose)) != subject:
            return
        known = [*self.gallery.templates(subject), *(template for _, template in visit.poses)]
        best: Array = np.max([template["facing"] for template in known], axis=0)
        if len(known) < MOST_TEMPLATES and (pose["facing"] > best + _NEW_FACING)[usual_head().face].mean() > _NEW_SHARE:
            visit.poses.append((subject, pose))

    def _match(self, template: Template) -> Match | None:
        """None while too little of the face has been seen. A fault of the gallery itself is raised."""
        self.gallery.check()
        with suppress(InputError):
            return self.gallery.search(checked(template), 3)
        return None


def _name(match: Match | None) -> str | None:
    return match.subject if match else None


def _sighting(event: str, visit: _Visit) -> Sighting:
    assert visit.announced is not None
    match = visit.announced
    return Sighting(event, visit.time, visit.track, match.subject, match.score, match.threshold)
