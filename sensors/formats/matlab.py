"""MATLAB files up to version 7."""

from pathlib import Path

from sensors.arrays import Array
from sensors.errors import InputError


def read_variables(path: Path, names: list[str] | None = None) -> dict[str, Array]:
    """The named variables that the file has, or all of them."""
    from scipy.io import loadmat

    with path.open("rb") as file:
        try:
            return loadmat(file, variable_names=names)
        except Exception as error:  # SciPy raises errors of many kinds on damaged files.
            raise InputError(f"is cut short, damaged or not a MATLAB file ({error}); save it again with -v7") from error
