"""ICP by regions: the gaps that remain between two heads, where the rigid regions count most."""

from typing import NamedTuple

import numpy as np

from body4d.learning.identity import Template
from body4d.surface.raster import blurred
from face4d.recognition.head import completed, normals_of, usual_head
from face4d.recognition.pairwise import Pairwise, weighted_mean
from face4d.recognition.registration import gaps_between
from sensors.arrays import Array

# The summed trust of the cells that two heads must share: about an eighth of what a frontal view has.
LEAST_SHARED = 120
_WIDEST_GAP = 0.008
# A region is about this many cells in radius, and its mirror image must fit better by this much to be taken.
_REGION, _ASYMMETRY = 4.0, 0.1


def trust_of(template: Template) -> Array:
    """From 0 to 1, how much each cell counts: less where it was seen aslant, or where expressions move it."""
    usual = usual_head()
    rigidity = np.where(usual.face, 0.5 + 0.5 / (1 + (usual.unrest / 0.0015) ** 2), 0.8)
    return (rigidity * np.clip((template["facing"] - 0.05) / 0.6, 0, 1)).astype(np.float32)


class Gaps(NamedTuple):
    """(heads, rows, columns) each: how badly a cell fits, in three sizes of feature, and how much it counts.

    Grain is a cell wide, and is mostly the camera's noise. Detail is about a centimetre wide, and form is broader.
    """

    grain: Array
    detail: Array
    form: Array
    trust: Array


class RegionIcp(Pairwise):
    """How small the gaps are. Where a camera's shadow or a grimace spoils one side, the other can stand in for it."""

    def features(self, template: Template) -> Array:
        radii = completed(template["radii"])
        return np.dstack([radii, normals_of(radii), trust_of(template)])

    def likeness(self, probe: Template, places: Array) -> Array:
        radii, trust = probe["radii"], trust_of(probe)
        plain, mirrored = self.gaps(radii, trust, places), self.gaps(radii[:, ::-1], trust[:, ::-1], places)
        own, other = (blurred((2 * g.detail + g.form) / 3, g.trust, _REGION)[0] for g in (plain, mirrored))
        other = np.where(mirrored.trust > 0, other + _ASYMMETRY, np.inf)[..., ::-1]
        return 2 - 2 * weighted_mean(np.minimum(own, other), plain.trust, LEAST_SHARED)

    def gaps(self, radii: Array, own: Array, places: Array) -> Gaps:
        gaps, other = gaps_between(radii, own, self.features_, places)
        gaps, trust = gaps.clip(-_WIDEST_GAP, _WIDEST_GAP), 2 * own * other / (own + other + 1e-9)
        fine, form = (blurred(gaps, trust, width)[0] for width in (0.9, 2.5))
        bands = ((gaps - fine) / 0.0007, (fine - form) / 0.0007, form / 0.001)
        grain, detail, form = (np.log(1 + band * band) for band in bands)
        return Gaps(grain, detail, form, trust)
