"""Which cameras are attached, and what each kind still needs."""

from collections.abc import Iterator
from dataclasses import dataclass

from sensors.devices.bundles import missing_bundle
from sensors.devices.cameras import DRIVERS
from sensors.errors import InputError, require


@dataclass(frozen=True)
class Device:
    """A camera, or a kind of camera of which none was found. `source` is the name that opens it."""

    source: str
    name: str
    connected: bool
    missing: str | None


def survey() -> Iterator[Device]:
    """Every attached camera, and one entry for each kind that has none. Nothing is fetched."""
    try:
        require("mediapipe", "video")
        for_skeletons = missing_bundle("pose")
    except InputError as error:
        for_skeletons = error.reason
    for_skeletons = for_skeletons and f"for skeletons: {for_skeletons}"
    for kind, driver in DRIVERS.items():
        try:
            names, missing = driver.load().connected(), "no camera was found; plug one in"
        except InputError as error:
            names, missing = [], error.reason
        for index, name in enumerate(names):
            if name is not None:
                yield Device(f"{kind}:{index}", f"{driver.title}, {name}", True, for_skeletons)
        if all(name is None for name in names):
            yield Device(kind, driver.title, False, missing)
