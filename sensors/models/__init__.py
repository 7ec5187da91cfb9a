"""Linear models of the face and the body, and the free ones that come with the package (see CREDITS.md)."""

from sensors.models.body import BodyModel, free_body
from sensors.models.face import FaceModel, free_face

__all__ = ["BodyModel", "FaceModel", "free_body", "free_face"]
