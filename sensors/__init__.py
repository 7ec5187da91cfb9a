"""What comes in: sequences of people, and the files and devices that give them."""

from sensors.camera import Camera
from sensors.dataset import SequenceDataset
from sensors.depth import DepthSequence
from sensors.devices import Frame, open_source
from sensors.errors import InputError, MissingJointsError
from sensors.layouts import LAYOUTS, Layout
from sensors.loading import load, load_dataset, load_recordings, load_tracks
from sensors.saving import save
from sensors.sequence import TimeSequence
from sensors.skeleton import SkeletonSequence
from sensors.surface import Surface, SurfaceSequence

__all__ = [
    "LAYOUTS",
    "Camera",
    "DepthSequence",
    "Frame",
    "InputError",
    "Layout",
    "MissingJointsError",
    "SequenceDataset",
    "SkeletonSequence",
    "Surface",
    "SurfaceSequence",
    "TimeSequence",
    "load",
    "load_dataset",
    "load_recordings",
    "load_tracks",
    "open_source",
    "save",
]
