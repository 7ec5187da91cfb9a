"""What the modules of the public data sets share."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensors.dataset import Protocol


@dataclass(frozen=True)
class Listing:
    """The rows of a public data set, each with the `path` of a file that `sensors.load` reads."""

    name: str
    rows: list[dict[str, Any]]
    protocol: Protocol | None = None


def matching_files(folder: Path, subfolder: str, pattern: str) -> list[tuple[Path, re.Match[str]]]:
    """The files with matching names in the folder itself or in the subfolder that the publisher uses."""
    inner = folder / subfolder
    entries = sorted((inner if inner.is_dir() else folder).iterdir())
    return [(path, match) for path in entries if (match := re.fullmatch(pattern, path.name))]


def odd_subjects_train(people: int) -> Protocol:
    """The cross-subject split in which subjects 1, 3, 5 and so on train."""
    even = tuple(str(subject) for subject in range(2, people + 1, 2))
    return Protocol("official: odd subjects train, even subjects test", "subject", (even,))
