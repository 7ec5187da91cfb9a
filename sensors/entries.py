"""What a folder holds, as its owner sees it."""

import os
from pathlib import Path


def visible_entries(folder: Path) -> list[Path]:
    return [folder / name for name in visible_names(folder)]


def visible_names(folder: Path) -> list[str]:
    """The names in a folder, in order, less those that systems and editors leave behind."""
    litter = {"thumbs.db", "desktop.ini", "__macosx"}
    names = (name for name in os.listdir(folder) if not name.startswith((".", "~$")) and name.lower() not in litter)
    return sorted(names)
