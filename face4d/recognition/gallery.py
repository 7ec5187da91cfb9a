"""The face as a modality of the gallery."""

import os
from typing import Any

from body4d.learning.identity import (
    Comparison,
    IdentityEvaluation,
    Modality,
    Template,
    TemplateGallery,
    evaluate_identity,
)
from face4d.recognition.cautious import SameFace, cautious_threshold
from face4d.recognition.elastic import CURVE_KINDS, ElasticCurves
from face4d.recognition.grid import GridDistance
from face4d.recognition.pairwise import Pairwise
from face4d.recognition.patterns import CurvatureMaps, LocalPatterns
from face4d.recognition.regions import RegionIcp
from face4d.recognition.shortlist import Shortlist
from face4d.recognition.subspaces import Subspace
from face4d.recognition.templates import REMARKS, face_template
from sensors import InputError, SequenceDataset, load
from sensors.errors import blaming
from sensors.files import PathLike

MATCHERS: dict[str, Pairwise] = {
    "lda": Subspace(discriminant=True),
    "pca": Subspace(),
    "icp": RegionIcp(),
    "grid": GridDistance(),
    "lstm": GridDistance("lstm"),
    "curvature": CurvatureMaps(),
    "patterns": LocalPatterns(),
    "curves": ElasticCurves(),
    **{kind: ElasticCurves([kind]) for kind in CURVE_KINDS},
}
_WEIGHTS = {"lda": 0.5, "pca": 0.5, "icp": 1.0, "grid": 0.15, "curvature": 0.3, "patterns": 0.3, "curves": 0.3}
# Alone, any other matcher is given at most this many people, whom LDA picks.
_MOST_COMPARED = 50


class FaceModality(Modality):
    """The shape of the face. `method` is `default`, which fuses the matchers, or a name in `MATCHERS`."""

    name = "face"
    version = 1
    # What is learned from more would not fit in one SQLite value.
    most_templates = 5000
    enough_searches = 50

    def template(self, recording: Any) -> Template:
        sequence = load(recording) if isinstance(recording, str | os.PathLike) else recording
        with blaming(getattr(sequence, "source", None)):
            return face_template(sequence)

    def enrolment(self, recording: Any) -> Template:
        if "crowded" in (template := self.template(recording)):
            cause = "shows two faces at about the same distance, so it is unclear whose it is"
            raise InputError(f"{cause}; record the person alone", getattr(recording, "source", recording))
        return template

    def comparison(self, method: str) -> Comparison:
        if method == "default":
            return self.cautious()
        if method not in MATCHERS:
            raise InputError(f"there is no method {method!r} for faces; choose from default, {', '.join(MATCHERS)}")
        sieve = [] if isinstance(MATCHERS[method], Subspace) else [(0.0, MATCHERS["lda"])]
        return Shortlist([*sieve, (1.0, MATCHERS[method])], _MOST_COMPARED)

    def cues(self, method: str) -> dict[str, Comparison]:
        if method == "default":
            return {name: self.comparison(name) for name in MATCHERS if name not in CURVE_KINDS}
        self.comparison(method)
        return {kind: self.comparison(kind) for kind in CURVE_KINDS if method == "curves"}

    def cautious(self) -> Comparison:
        return SameFace([(weight, MATCHERS[name]) for name, weight in _WEIGHTS.items()])

    def cautious_threshold(self, people: int) -> float:
        return cautious_threshold(people)

    def search_limits(self, method: str) -> tuple[float, float]:
        return (0.85, 1.0) if method == "default" else super().search_limits(method)

    def remarks(self, template: Template) -> list[str]:
        return [remark for cue, remark in REMARKS.items() if cue in template]


class FaceGallery(TemplateGallery):
    """People known by their faces, in one file. A recording is depth or a scan, or the path of one.

    Args:
        path: the gallery, which the first enrolment makes.
        method: `default`, or one matcher's name. By default, the one last named when enrolling.

    Example:
        gallery = FaceGallery("faces.gallery")
        gallery.enroll("ann", "ann-turning.mkv")
        gallery.identify("visitor.png").subject
    """

    def __init__(self, path: PathLike, method: str | None = None) -> None:
        super().__init__(path, FaceModality(), method)


def evaluate_faces(
    dataset: SequenceDataset, protocol: str = "auto", method: str = "default", **options: Any
) -> IdentityEvaluation:
    """Enrol part of a data set of faces and search for the rest. See `evaluate_identity`."""
    return evaluate_identity(FaceModality(), dataset, protocol, method, **options)
