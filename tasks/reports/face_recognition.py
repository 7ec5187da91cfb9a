"""The page of `body4d face evaluate`."""

import numpy as np

from body4d.learning.identity import IdentityEvaluation
from face4d import FaceFuser, FaceTracker
from sensors.files import PathLike
from tasks.reports.face_tracking import face_with_curves, pose_over_time
from tasks.reports.identity import write_identity
from tasks.reports.page import heading, paragraph


def write_recognition(result: IdentityEvaluation, path: PathLike) -> None:
    """The page of any biometric, and then what was made of the probe that was named best."""
    place, fuser = int(np.argmax(result.trials.genuine)), FaceFuser()
    tracked = FaceTracker().track(result.probes[place], fuser.add)
    caption = f"{result.probes.rows[place]['path']}, fused, with its profile, radial curves and geodesic contours."
    poses = [pose_over_time(tracked)] if len(tracked) > 1 else []
    example = (heading("The clearest probe"), *poses, paragraph(caption, "quiet"), face_with_curves(fuser.face()))
    write_identity(result, path, example)
