"""The confidence of a detection: how well a picture supports a face in some pose."""

from typing import NamedTuple

import numpy as np

from body4d.surface.registration.range_image import LEAST_FACING, Matches, RangeImage
from body4d.surface.registration.rigid import angle_between
from face4d.detection.proposals import refine_proposals
from face4d.geometry.mask import DETREND_DEGREES, Mask
from sensors.core.arrays import Array

# A logistic regression on the fields of `FitStatistics`, from tools/fit_face_confidence.py.
_SLOPES, _INTERCEPT = np.array([0.55, -3.95, 4.41, -4.99, 13.64]), -0.19


class FitStatistics(NamedTuple):
    """Shares are of the face that the camera should see, where still parts count most.

    Attributes:
        odds: the finder's log odds of a face here.
        pose_error: the logarithm of the degrees between its pose and this one.
        matched: the share that is there.
        absent: the share through which the camera sees something behind, or nothing. A hand cannot cause that.
        height_correlation: of the local heights with the mean face's. It is 0 for a ball or a bent photograph.
    """

    odds: float
    pose_error: float
    matched: float
    absent: float
    height_correlation: float

    @property
    def confidence(self) -> float:
        return float(1 / (1 + np.exp(-np.clip(_SLOPES @ self + _INTERCEPT, -30, 30))))


def fit_statistics(
    mask: Mask, image: RangeImage, pose: Array, height_map: Array, found: Matches, recent: FitStatistics | None = None
) -> FitStatistics:
    """For a shape of this `height_map`, which `found` its matches in the pose. `recent` saves running the network."""
    if recent:
        odds, pose_error = recent.odds, recent.pose_error
    else:
        (seen,), (odds,) = refine_proposals(image, pose[None])
        pose_error = np.log(10 + angle_between(seen, pose))
    expected = mask.stillness * np.where(found.facing > LEAST_FACING, found.facing, 0)
    near = expected * np.minimum(4 * found.weights, 1)
    usual, measured = (
        values - mask.smoothed(values, near, DETREND_DEGREES)[0]
        for values in (mask.height_map, height_map + found.offsets)
    )
    # A face that has mostly left the picture is not borne out by the little that remains.
    total = max(expected.sum(), 0.15 * mask.stillness.sum())
    return FitStatistics(
        odds=max(odds, -10.0),
        pose_error=pose_error,
        matched=expected @ found.weights / total,
        absent=expected @ ~(found.gaps < 0.015) / total,
        height_correlation=near @ (usual * measured) / np.sqrt(near @ usual**2 * (near @ measured**2) + 1e-30),
    )
