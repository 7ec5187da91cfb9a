"""Gait as a modality of the gallery."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from body4d.learning.identity import (
    Comparison,
    Discriminant,
    Fusion,
    IdentityEvaluation,
    MahalanobisScore,
    Modality,
    SequenceComparison,
    Template,
    TemplateGallery,
    evaluate_identity,
)
from body4d.learning.identity.calibration import read_coefficients
from body4d.reid.features import gait_template, upright
from body4d.reid.shape import with_shape
from body4d.temporal.families import make_representation
from sensors import SequenceDataset, load
from sensors._runtime.files import PathLike
from sensors.core.errors import error_context
from sensors.pairing import depth_of

# Roughly how much each cue's features differ from one second of a walk to the next, on a Kinect.
_SPREADS = {"proportions": 0.016, "give": 0.075, "posture": 0.09, "angles": 0.1, "motion": 0.2, "cycle": 0.05}
_SPREADS["shape"] = 0.1
# A template has a window for each second. With fewer than this, under a tenth of enrolled people are named.
_FEWEST_SECONDS = 4
CALIBRATION = Path(__file__).with_name("calibration.json")


def _spreads(*cues: str) -> dict[str, float]:
    return {cue: _SPREADS[cue] for cue in cues}


class GaitModality(Modality):
    """Build, posture, motion, the gait cycle and, from depth, shape. `method` chooses how cycles are compared."""

    name = "gait"
    version = 2

    def template(self, recording: Any) -> Template:
        sequence: Any = load(recording) if isinstance(recording, str | os.PathLike) else recording
        with error_context(getattr(sequence, "source", None)):
            return with_shape(sequence) if depth_of(sequence) else gait_template(sequence)

    def migrated(self, template: Template, version: int) -> Template:
        return upright(template)

    def cues(self, method: str) -> dict[str, Comparison]:
        if method != "default":
            make_representation(method)
        return {
            "proportions": Discriminant(_spreads("proportions")),
            "posture": Discriminant(_spreads("posture", "angles")),
            "motion": Discriminant(_spreads("motion", "give")),
            "cycle": Discriminant(_spreads("cycle")) if method == "default" else SequenceComparison("strides", method),
            "shape": Discriminant(_spreads("shape")),
        }

    def comparison(self, method: str) -> Comparison:
        alone = self.cues(method)
        together = Discriminant(_spreads("proportions", "give", "posture", "angles", "motion"))
        # Cosines rank best, but only a distance tells a stranger from someone of the same type on clean data.
        members = [(0.65, together), (0.2, alone["proportions"]), (0.2, alone["cycle"]), (0.1, self.open_set())]
        return Fusion([*members, (0.4, alone["shape"])])

    def open_set(self) -> Comparison:
        return MahalanobisScore(_spreads("proportions", "give", "posture", "motion"))

    def calibration(self, method: str) -> Mapping[str, float]:
        return read_coefficients(CALIBRATION)

    def remarks(self, template: Template) -> list[str]:
        lacks = {
            "proportions": "limb lengths were not used, since the recording does not give their true size",
            "cycle": "no gait cycle was found, so only the other cues were used",
        }
        remarks = [remark for cue, remark in lacks.items() if cue not in template]
        if len(template.get("posture", ())) < _FEWEST_SECONDS:
            remarks.insert(0, "the walk is too short to name anyone reliably; record five seconds or more")
        return remarks


class Gallery(TemplateGallery):
    """People known by their walks, in one file. A recording is a skeleton, depth, or the path of either.

    Args:
        path: the gallery, which the first enrolment makes.
        method: `default`, or a name in `body4d.temporal.METHODS` to compare gait cycles with. By default, the one last
            named when enrolling.

    Example:
        >>> from sensors.simulation import simulate_walks
        >>> walks = simulate_walks(people=2, takes=2, styles=("normal",), seconds=6)
        >>> gallery = Gallery("people.gallery")
        >>> gallery.enroll("ann", walks[0]), gallery.enroll("bob", walks[2])
        (1, 1)
        >>> gallery.identify(walks[3]).ranking[0][0]
        'bob'
    """

    def __init__(self, path: PathLike, method: str | None = None) -> None:
        super().__init__(path, GaitModality(), method)


def evaluate_reid(
    dataset: SequenceDataset, protocol: str = "recording", method: str = "default", **options: Any
) -> IdentityEvaluation:
    """Measure re-identification: enrol part of a data set of walks, and search for the rest.

    Args:
        dataset: walks with a `subject` column.
        protocol: `recording` leaves one walk of each person out at a time. Or `split`, a column, or `column=value`.
        method: how gait cycles are compared, as for `Gallery`.
        options: passed to `body4d.learning.identity.evaluate_identity`, such as `on_error`.

    Returns:
        Every search, with rank-1 accuracy and the rate at which strangers are accepted.
    """
    return evaluate_identity(GaitModality(), dataset, protocol, method, **options)
