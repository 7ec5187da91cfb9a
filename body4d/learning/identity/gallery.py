"""Enrolling, identifying, verifying and forgetting people."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from body4d.learning.identity.matcher import Matcher
from body4d.learning.identity.modality import Modality, Template, digest, person_key
from body4d.learning.identity.store import Person, Store, open_store
from body4d.learning.identity.templates import Refusal, make_templates
from body4d.learning.model_file import read_model, write_model
from body4d.learning.stored_names import stored_repr
from sensors._runtime.files import PathLike
from sensors.core.dataset import OnError, SequenceDataset
from sensors.core.errors import InputError, error_context


@dataclass(frozen=True)
class Match:
    """The answer to a search or to a claim. It is true when someone was accepted.

    Attributes:
        subject: who it is; None for someone unknown, or for a claim that is rejected.
        score: the log odds of the best candidate, or of the claimed person. It is accepted above `threshold`.
        calibrated: whether the method has a fitted calibration. Without one, few people are named.
        ranking: (subject, score), best first, whether or not anyone was accepted.
        notes: cues that the recording lacks.
    """

    subject: str | None
    score: float
    threshold: float
    calibrated: bool
    ranking: list[tuple[str, float]]
    notes: list[str]

    def __bool__(self) -> bool:
        return self.subject is not None


class TemplateGallery:
    """People known by one modality, in a file that the first enrolment makes.

    `method` chooses how templates are compared. By default it is the one last named when enrolling.
    """

    def __init__(self, path: PathLike, modality: Modality, method: str | None = None) -> None:
        self.path, self.modality, self.method = path, modality, method and method.lower()
        self._recipe(self.method or "default")
        self._ready: tuple[str, list[str], Matcher] | None = None

    def people(self) -> list[Person]:
        """Everyone who is enrolled, in order of name."""
        with open_store(self.path, self.modality) as store:
            return store.people()

    def with_colour(self) -> list[str]:
        """The people for whom the gallery holds a descriptor of colour. It never holds a picture."""
        with open_store(self.path, self.modality) as store:
            holders = store.holding("colour")
            return [person.subject for person in store.people() if person_key(person.subject) in holders]

    def templates(self, subject: str) -> list[Template]:
        """What is kept of one person's recordings."""
        with open_store(self.path, self.modality) as store:
            return store.templates(subject)[1]

    def enroll(self, subject: str, *recordings: Any) -> int:
        """Add recordings of one person, and return how many were not enrolled already."""
        if not isinstance(subject, str | int) or not recordings:
            raise InputError('give a name and then recordings, as in enroll("ann", first, second)')
        return self.add([(subject, self.modality.enrolment(recording)) for recording in recordings])

    def enroll_dataset(self, dataset: SequenceDataset, on_error: OnError | None = None) -> int:
        """Add every row under its `subject`. With `on_error`, bad rows go there and the rest are still added."""
        return self.add(read_templates(self.modality, dataset, on_error))

    def add(self, entries: Iterable[tuple[Any, Template]]) -> int:
        """Add (subject, template) pairs, all or none, and learn from the gallery as it then is."""
        named = [(_checked_name(subject), template) for subject, template in entries]
        if not named:
            raise InputError("there is nothing to enrol; give recordings that can be used")
        with open_store(self.path, self.modality, "create") as store:
            added = store.add(named, self.method or store.method)
            if sum(person.recordings for person in store.people()) > (most := self.modality.most_templates):
                raise InputError(f"would pass the limit of {most:,} recordings; enrol fewer, or use several galleries")
        self._relearn()
        return added

    def forget(self, subject: str, relearn: bool = True) -> int:
        """Erase a person from the file and from all that was learned, and return how many recordings they had.

        Of several, only the last needs to `relearn`. Without it, each new process learns before its first search.
        """
        with open_store(self.path, self.modality, "erase") as store:
            if not (removed := store.remove(_checked_name(subject))):
                raise _not_enrolled(subject)
        self._ready = None
        # Erasing must succeed even where learning cannot; the next search then names the obstacle.
        with suppress(InputError):
            if relearn:
                self._relearn()
        return removed

    def identify(self, recording: Any, top: int | None = 10) -> Match:
        """Who this is, or no subject for a stranger, with the `top` likeliest people; None ranks everyone.

        The evidence of a list of recordings of one person adds up.
        """
        return self.search(self._templates_of(recording), top)

    def verify(self, subject: str, recording: Any) -> Match:
        """Whether this recording, or a list of recordings of one person, shows the named person."""
        self.check(subject)
        return self.search(self._templates_of(recording), claimed=subject)

    def search(self, template: Template | list[Template], top: int | None = 10, claimed: str | None = None) -> Match:
        """`identify`, or `verify` of the `claimed` person, for templates that are already made."""
        names, matcher = self._matcher()
        # A copy is no further evidence.
        templates = list(
            {digest(each): each for each in (template if isinstance(template, list) else [template])}.values()
        )
        if not templates:
            raise InputError("there is nothing to search for; give one or more recordings")
        (scores,) = matcher.scores(templates, together=True)
        best = np.argsort(-scores, kind="stable")[: max(top, 1) if top else None]
        places, threshold = (best, 0.0) if claimed is None else ([self._place(claimed, names)], matcher.claim_threshold)
        ranking = [(names[place], float(scores[place])) for place in places if np.isfinite(scores[place])]
        remarks, total = Counter(remark for each in templates for remark in self.modality.remarks(each)), len(templates)
        notes = [
            text if count == total else f"in {count} of {total} recordings, {text}" for text, count in remarks.items()
        ]
        if not ranking:
            causes = ["has too few cues in common with the enrolled recordings", *notes, "record it as they were"]
            raise InputError("; ".join(causes))
        (name, score), calibrated = ranking[0], matcher.calibration is not None
        return Match(name if score > threshold else None, score, threshold, calibrated, ranking, notes)

    def _templates_of(self, recording: Any) -> list[Template]:
        return list(map(self.modality.template, recording if isinstance(recording, list | tuple) else [recording]))

    def _place(self, subject: str, names: list[str]) -> int:
        try:
            return list(map(person_key, names)).index(person_key(_checked_name(subject)))
        except ValueError:
            raise _not_enrolled(subject, self.path) from None

    def check(self, subject: str | None = None, may_be_new: bool = False) -> None:
        """Raise now what the file would make a search raise, or a claim to be `subject`, or an enrolment."""
        try:
            names = [person.subject for person in self.people()] if may_be_new else self._matcher()[0]
        except InputError:
            if not may_be_new or (os.path.exists(self.path) and os.path.getsize(self.path)):
                raise
        if subject is not None:
            self._place(subject, names)

    def _matcher(self) -> tuple[list[str], Matcher]:
        """The names, and what was learned: from memory, from the file's cache, or afresh."""
        with open_store(self.path, self.modality) as store:
            if self._ready and self._ready[0] == store.revision:
                return self._ready[1:]
            if not (names := [person.subject for person in store.people()]):
                raise InputError("has nobody in it; enrol someone first")
            matcher = self._cached(store)
            enrolled = ([], []) if matcher else store.templates()
        self._ready = store.revision, names, matcher or self._learn(store.method, *enrolled)
        return self._ready[1:]

    def _cached(self, store: Store) -> Matcher | None:
        with suppress(InputError):
            model = read_model(io.BytesIO(store.learned(self._recipe(self.method or store.method)) or b""))
            return model if isinstance(model, Matcher) else None
        return None

    def _relearn(self) -> None:
        # Learning holds no lock. If another process changes the gallery meanwhile, that one caches its own result.
        with open_store(self.path, self.modality) as store:
            (subjects, templates), method, revision = store.templates(), store.method, store.revision
        if subjects:
            matcher, model = self._learn(method, subjects, templates), io.BytesIO()
            write_model(matcher, model)
            with open_store(self.path, self.modality, "write") as store:
                store.keep(self._recipe(self.method or method), model.getvalue(), revision)
            self._ready = revision, list(dict.fromkeys(subjects)), matcher

    def _learn(self, usual_method: str, subjects: list[str], templates: list[Template]) -> Matcher:
        codes = {subject: code for code, subject in enumerate(dict.fromkeys(subjects))}
        people = np.array([codes[subject] for subject in subjects])
        return Matcher.of(self.modality, self.method or usual_method).fit(templates, people)

    def _recipe(self, method: str) -> str:
        """What was learned with other settings, or from templates of an earlier version, is learned again."""
        return f"{stored_repr(Matcher.of(self.modality, method))} version {self.modality.version}"


def read_templates(
    modality: Modality, dataset: SequenceDataset, on_error: OnError | None = None
) -> Iterator[tuple[str, Template]]:
    """(subject, template) of each row. With `on_error`, rows that give none go there and are left out."""
    subjects = dataset.column("subject")
    for row, subject, outcome in zip(dataset.rows, subjects, make_templates(modality.enrolment, dataset), strict=True):
        try:
            with error_context(row.get("path")):
                if isinstance(outcome, Refusal | InputError):
                    raise outcome.error if isinstance(outcome, Refusal) else outcome
                yield _checked_name(subject), outcome
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)


def _checked_name(subject: Any) -> str:
    if subject is None or not (name := str(subject).strip()):
        raise InputError("has no subject; say whose recording it is")
    # A folder's name can hold bytes that are not text, which SQLite refuses.
    return name.encode(errors="backslashreplace").decode()


def _not_enrolled(subject: str, path: PathLike | None = None) -> InputError:
    return InputError(f"has nobody called {subject!r}; `list` shows who is enrolled", path)
