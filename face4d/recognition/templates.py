"""From a recording to the template of the face in it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from body4d.learning.identity import Template
from body4d.surface.registration.rigid import angle_between
from face4d.detection.detector import find_faces, no_face
from face4d.detection.pictures import Recording, check_recording
from face4d.geometry.face import Face
from face4d.recognition.accumulation import LEAST_SECONDS_APART, TemplateAccumulator, observe_face
from face4d.recognition.colour import installed
from face4d.recognition.matchers.region_icp import LEAST_SHARED, cell_weights
from face4d.tracking.tracker import FaceTracker
from sensors import DepthSequence, InputError
from sensors._runtime.threads import one_blas_thread
from sensors.core.arrays import Array, lengths

# A template has a cue of each name to which its remark applies.
REMARKS = {
    "crowded": "several faces were in view, and the nearest was taken",
    "changed": "several people may have come in turn, and the one seen longest was taken",
    "stills": "the frames look like separate stills, but were taken as one person's; give several people's one by one",
    "colourless": "the colour is too dark or coarse, or shows no face where the depth does, so only the shape was used",
    "no_extra": 'the colour was not used; for that, run `pip install ".[colour]"` in the body4d folder',
    "unscaled": "the scan has no units, so the size of the face was not used",
}
# A face this many times as far as the nearest is a bystander's.
_BYSTANDER = 1.4
_FEW_FRAMES = 16
_JUMP_METRES, _JUMP_DEGREES = 0.04, 12


def check_depth(sequence: Recording) -> None:
    """Raise unless faces in this recording can be told apart."""
    check_recording(sequence)
    if isinstance(sequence, DepthSequence) and sequence.camera is None:
        cause = "has no camera intrinsics, without which a face has no true shape"
        raise InputError(f"{cause}; put intrinsics.json with fx, fy, cx, cy beside it", sequence.source)


@one_blas_thread()
def face_template(sequence: Recording) -> Template:
    """The cues of the nearest face, over all the frames in which it is followed."""
    check_depth(sequence)
    tracks: dict[int, TemplateAccumulator] = defaultdict(TemplateAccumulator)
    crowded, poses = False, []
    for frame, face, everyone in _faces(sequence):
        tracks[face.track].add(observe_face(face))
        tracks[face.track].colour.add(face, sequence, frame)
        poses.append(face.pose)
        ranges = [float(lengths(other.nose - other.image.to_scene[:3, 3])) for other in everyone]
        crowded |= len(ranges) > 1 and ranges[1] < _BYSTANDER * ranges[0]
    if not tracks:
        raise no_face(sequence, len(sequence) // 2)
    template = checked(max(tracks.values(), key=lambda evidence: evidence.frames).template())
    facts = {"crowded": crowded, "changed": len(tracks) > 1, "unscaled": not sequence.metric}
    facts["stills"] = not sequence.timed and _jumps(np.array(poses))
    if sequence.colours is not None and "colour" not in template:
        facts["colourless" if installed() else "no_extra"] = True
    return {**template, **{name: np.ones(1, np.uint8) for name, holds in facts.items() if holds}}


def checked(template: Template) -> Template:
    if cell_weights(template).sum() < 2 * LEAST_SHARED:
        raise InputError("shows too little of the face; record it nearer, more from the front, and uncovered")
    return template


def _jumps(poses: Array) -> bool:
    """Whether the head mostly moves further from frame to frame than in a film."""
    shifts, turns = lengths(np.diff(poses[:, :3, 3], axis=0)), angle_between(poses[1:], poses[:-1])
    return bool(2 * ((shifts > _JUMP_METRES) | (turns > _JUMP_DEGREES)).sum() > len(turns))


def _faces(sequence: Recording) -> Iterator[tuple[int, Face, list[Face]]]:
    """Each frame that is used, its face, and with its first, all the faces in view."""
    if len(sequence) == 1:
        yield from ((0, face, everyone) for everyone in [find_faces(sequence)] for face in everyone[:1])
        return
    tracker, last, first = FaceTracker(), -np.inf, True
    for frame, time in enumerate(sequence.times):
        if len(sequence) <= _FEW_FRAMES or time - last >= LEAST_SECONDS_APART:
            last = time
            if face := tracker.update(sequence, frame):
                yield frame, face, find_faces(sequence, frame) if first else []
                first = False
