"""Public data sets, one module each, recognised from their folders as downloaded.

A module has `find(folder)`, which returns a `Listing` of the set's recordings, or None for any other folder.
"""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from sensors.datasets.listing import Listing, unwrapped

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
    """The public data set that a folder holds or wraps, if any. The protocol of a part of one says that it is."""
    listings = (import_module(f"{__name__}.{module}").find(place) for place in unwrapped(folder) for module in DATASETS)
    found = next((listing for listing in listings if listing and listing.rows), None)
    if found is None or found.protocol is None or len(found.rows) >= found.size:
        return found
    description = f"{found.protocol.description}, on only {len(found.rows):,} of the set's {found.size:,} clips"
    return replace(found, protocol=replace(found.protocol, description=description))
