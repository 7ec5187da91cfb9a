"""What comes in: sequences of people, and the files and devices that give them."""

from sensors.dataset import SequenceDataset
from sensors.errors import InputError, MissingJointsError
from sensors.layouts import LAYOUTS, Layout
from sensors.loading import load, load_dataset, load_tracks
from sensors.skeleton import SkeletonSequence

__all__ = [
    "LAYOUTS",
    "InputError",
    "Layout",
    "MissingJointsError",
    "SequenceDataset",
    "SkeletonSequence",
    "load",
    "load_dataset",
    "load_tracks",
]
