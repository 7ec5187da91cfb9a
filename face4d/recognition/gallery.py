"""The face as a modality of the gallery."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from body4d.learning.identity import (
    Comparison,
    IdentityEvaluation,
    Modality,
    Template,
    TemplateGallery,
    evaluate_identity,
)
from body4d.learning.identity.calibration import read_coefficients
from face4d.recognition.matchers.canonical import CanonicalForms
from face4d.recognition.matchers.cascade import SHORT_LIST, Cascade, ColourCascade, Reordered
from face4d.recognition.matchers.colour import ColourDistance, ColourEvidence
from face4d.recognition.matchers.elastic import CURVE_KINDS, ElasticCurves
from face4d.recognition.matchers.embedded_hmm import EmbeddedHmm
from face4d.recognition.matchers.gabor import GaborJets
from face4d.recognition.matchers.grid_distance import GridDistance
from face4d.recognition.matchers.learned import LearnedFeatures
from face4d.recognition.matchers.mesh_features import MeshKeypoints, MeshPatterns
from face4d.recognition.matchers.pairwise import Pairwise
from face4d.recognition.matchers.region_icp import RegionIcp, RigidIcp
from face4d.recognition.matchers.subspaces import IndependentComponents, Subspace
from face4d.recognition.matchers.texture import CurvatureMaps, LocalPatterns
from face4d.recognition.networks import NETWORKS
from face4d.recognition.templates import REMARKS, face_template
from sensors import InputError, SequenceDataset, load
from sensors._runtime.files import PathLike
from sensors.core.errors import error_context

MATCHERS: dict[str, Pairwise] = {
    "lda": Subspace(discriminant=True),
    "pca": Subspace(),
    "icp": RegionIcp(),
    "rigid": RigidIcp(),
    "grid": GridDistance(),
    "lstm": GridDistance("lstm"),
    "curvature": CurvatureMaps(),
    "patterns": LocalPatterns(),
    "curves": ElasticCurves(),
    "colour": ColourDistance(),
    "canonical": CanonicalForms(),
    "ica": IndependentComponents(),
    "gabor": GaborJets(),
    "ehmm": EmbeddedHmm(),
    "mesh-lbp": MeshPatterns(),
    "meshsift": MeshKeypoints(),
    **{network: LearnedFeatures(network) for network in NETWORKS},
    **{kind: ElasticCurves([kind]) for kind in CURVE_KINDS},
}
# What the default fuses. Its weights and its calibration are fitted by `tools/fit_identity.py`.
QUICK = {"lda": MATCHERS["lda"], "led3d": MATCHERS["led3d"], "colour": ColourEvidence()}
SLOW = {"icp": MATCHERS["icp"], "rigid": MATCHERS["rigid"]}
FUSION, CALIBRATION = (Path(__file__).with_name(f"{name}.json") for name in ("fusion", "calibration"))
# Alone, a slow matcher is given at most this many people, whom the default's quick ones pick with a weight this small.
_MOST_COMPARED, _NOMINATING_WEIGHT = 50, 1e-6


class FaceModality(Modality):
    """The face's shape and colour. `method` is `default`, which fuses the matchers, or a name in `MATCHERS`."""

    name = "face"
    version = 1
    # What is learned from more would not fit in one SQLite value.
    most_templates = 5000

    def template(self, recording: Any) -> Template:
        sequence: Any = load(recording) if isinstance(recording, str | os.PathLike) else recording
        with error_context(getattr(sequence, "source", None)):
            return face_template(sequence)

    def enrolment(self, recording: Any) -> Template:
        if "crowded" in (template := super().enrolment(recording)):
            cause = "shows two faces at about the same distance, so it is unclear whose it is"
            raise InputError(f"{cause}; record the person alone", getattr(recording, "source", recording))
        return template

    def comparison(self, method: str) -> Comparison:
        fused = ColourCascade(_weighted(QUICK), _weighted(SLOW))
        return fused if method == "default" else Reordered(fused, _alone(method))

    def calibration(self, method: str) -> Mapping[str, float]:
        return read_coefficients(CALIBRATION)

    def cues(self, method: str) -> dict[str, Comparison]:
        if method == "default":
            return {name: _alone(name, SHORT_LIST) for name in (*SLOW, *QUICK)}
        return {name: _alone(name) for name in (method, *(CURVE_KINDS if method == "curves" else ()))}

    def remarks(self, template: Template) -> list[str]:
        return [remark for cue, remark in REMARKS.items() if cue in template]


def _weighted(members: Mapping[str, Pairwise], scale: float = 1) -> list[tuple[float, Pairwise]]:
    return [(scale * read_coefficients(FUSION)[name], member) for name, member in members.items()]


def _alone(method: str, kept: int = _MOST_COMPARED) -> Comparison:
    if method not in MATCHERS:
        raise InputError(f"there is no method {method!r} for faces; choose from default, {', '.join(MATCHERS)}")
    if isinstance(matcher := MATCHERS[method], Subspace | LearnedFeatures | ColourDistance):
        return matcher
    return Cascade(
        _weighted({name: QUICK[name] for name in ("lda", "led3d")}, _NOMINATING_WEIGHT), [(1.0, matcher)], kept
    )


class FaceGallery(TemplateGallery):
    """People known by their faces, in one file. A recording is depth or a scan, or the path of one.

    Args:
        path: the gallery, which the first enrolment makes.
        method: `default`, or one matcher's name. By default, the one last named when enrolling.

    Example:
        >>> from sensors.models import free_face
        >>> from sensors.simulation import film_face
        >>> takes = [film_face(free_face().random_person(n // 2), 0.2, seed=n).depth for n in range(4)]
        >>> gallery = FaceGallery("faces.gallery")
        >>> gallery.enroll("ann", takes[0]), gallery.enroll("bob", takes[2])
        (1, 1)
        >>> gallery.identify(takes[3]).ranking[0][0]
        'bob'
    """

    def __init__(self, path: PathLike, method: str | None = None) -> None:
        super().__init__(path, FaceModality(), method)


def evaluate_faces(
    dataset: SequenceDataset, protocol: str = "auto", method: str = "default", **options: Any
) -> IdentityEvaluation:
    """Measure face recognition: enrol part of a data set of faces, and search for the rest.

    Args:
        dataset: depth or scans with a `subject` column.
        protocol: `auto` takes a public set's own. Or `recording`, `split`, a column, or `column=value`.
        method: `default`, or the name of one matcher.
        options: passed to `body4d.learning.identity.evaluate_identity`, such as `on_error`.

    Returns:
        Every search, with rank-1 accuracy and the rate at which strangers are accepted.
    """
    return evaluate_identity(FaceModality(), dataset, protocol, method, **options)
