"""What a kind of biometric, such as gait or the face, must offer to use the gallery."""

import hashlib
import os
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from body4d.temporal.estimator import Estimator
from sensors import load
from sensors.core.arrays import Array, finite_mean
from sensors.core.errors import InputError
from sensors.tracking.choice import require_alone

# What is kept of one recording: a numeric array for each cue. A cue that the recording cannot give is absent.
Template = Mapping[str, Array]


class ReusedTemplate(dict[str, Array]):
    """A template that meets many galleries, as in an evaluation, and so keeps what comparisons computed from it."""

    def __init__(self, template: Template) -> None:
        super().__init__(template)
        self.memos: dict[type, dict[Any, Any]] = {}


def memo_of(template: Template, comparison: type) -> dict[Any, Any]:
    """Where a class of comparison may keep its results for a template. Only a `ReusedTemplate` keeps them."""
    return template.memos.setdefault(comparison, {}) if isinstance(template, ReusedTemplate) else {}


class Comparison(Estimator, ABC):
    """Scores probes against enrolled people. It is cached in the gallery as a model file would keep it."""

    @abstractmethod
    def fit(self, templates: Sequence[Template], people: Array) -> Self:
        """Learn from templates and whose they are, numbered from 0 with no number left out."""

    @abstractmethod
    def scores(self, probes: Sequence[Template]) -> Array:
        """(probes, people): higher for the same person than for another; NaN where the two share no cue."""

    def joint_scores(self, probes: Sequence[Template]) -> Array:
        """(people,) scores of several recordings of one person. By default, the mean of their own."""
        return finite_mean(self.scores(probes))

    def quality(self, template: Template) -> float:
        """How much a template shows, as a positive amount that adds up over recordings, such as seconds."""
        return 1.0

    def is_complete(self, template: Template) -> bool:
        """False where a template lacks a cue that only some recordings give, such as colour."""
        return True


class Modality(ABC):
    """Turns recordings into templates, and says how templates are compared.

    Attributes:
        name: kept in the gallery, which then refuses every other modality.
        version: raise it when templates change, and let `migrated` bring the old ones up to date.
        most_templates: how many recordings a gallery may hold.
    """

    name: str
    version: int
    most_templates = np.inf

    @abstractmethod
    def template(self, recording: Any) -> Template:
        """The cues of a sequence or of the file at a path. One that has none raises `InputError`."""

    @abstractmethod
    def comparison(self, method: str) -> Comparison:
        """The comparison to learn from the gallery. An unknown method raises `InputError`."""

    @abstractmethod
    def cues(self, method: str) -> dict[str, Comparison]:
        """The comparisons that an evaluation also reports alone, by name."""

    def open_set(self) -> Comparison | None:
        """A comparison whose scores mean the same in any gallery, if those of `comparison` do not."""
        return None

    def calibration(self, method: str) -> Mapping[str, float] | None:
        """The coefficients of the open-set decision, as `fit_calibration` gives them.

        With none, a person is named only if their score is an outlier among those of many others.
        """
        return None

    def enrolment(self, recording: Any) -> Template:
        """`template`, for a recording that is to be kept under a name. It must show one person alone."""
        if isinstance(recording, str | os.PathLike):
            recording = load(recording)
        require_alone(recording)
        return self.template(recording)

    def migrated(self, template: Template, version: int) -> Template:
        """A template from a gallery that was begun in an earlier version. One enrolled since must stay as it is."""
        raise InputError("holds templates from another version of body4d; enrol everyone again in a new gallery")

    def remarks(self, template: Template) -> list[str]:
        """What a user should know about a template, such as a cue that it lacks."""
        return []


def person_key(subject: str) -> str:
    """What the spellings of one name share: `Zoë` and `zoë ` are one person."""
    return unicodedata.normalize("NFC", subject).strip().casefold()


def digest(template: Template) -> bytes:
    """The same for copies of one recording, and different for any other."""
    hasher = hashlib.sha256()
    for name in sorted(template):
        hasher.update(name.encode() + np.ascontiguousarray(template[name]).tobytes())
    return hasher.digest()
