"""Text files that hold nothing but a fixed count of numbers for each frame."""

from pathlib import Path

import numpy as np

from sensors.arrays import Array
from sensors.errors import InputError
from sensors.formats.text import read_text


def read_frames(path: Path, count: int) -> Array:
    """(frames, count) numbers, set apart by commas or white space."""
    cells = read_text(path).replace(",", " ").split()
    try:
        return np.array(cells, dtype=np.float64).reshape(-1, count)
    except ValueError:
        raise InputError(f"is cut short or damaged: each frame should have {count} numbers; copy it again") from None
