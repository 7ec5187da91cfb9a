"""Our own recordings: skeletons, depth and face landmarks, without loss, in a file that grows by appending."""

from sensors.formats.b4d.reader import read
from sensors.formats.b4d.recorder import Recorder, write_tracks

__all__ = ["Recorder", "read", "write_tracks"]
