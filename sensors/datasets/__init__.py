"""Public data sets, one module each, recognised from their folders as downloaded.

A module has `find(folder)`, which returns a `Listing` of the set's recordings, or None for any other folder.
"""

from importlib import import_module
from pathlib import Path

from sensors.datasets.listing import Listing

DATASETS = (
    "msr_action3d",
    "utd_mhad",
    "n_ucla",
    "utkinect",
    "sbu",
    "kgbd",
    "ui_prmd",
    "ntu",
    "frgc",
    "texas",
    "eurecom",
    "lock3dface",
    "biwi",
    "expression_sets",
)


def find_public(folder: Path) -> Listing | None:
    """The public data set that a folder holds, if any."""
    listings = (import_module(f"{__name__}.{module}").find(folder) for module in DATASETS)
    return next((listing for listing in listings if listing and listing.rows), None)
