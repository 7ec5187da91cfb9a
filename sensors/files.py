"""Writing files safely."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sensors.errors import AlreadyExistsError, InputError, blaming

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike, overwrite: bool = True) -> Iterator[Path]:
    """A temporary path that replaces `path` once the block has succeeded. Only its owner can read the file."""
    target = Path(path)
    with blaming(path):
        if not overwrite and target.exists():
            raise AlreadyExistsError()
        if target.exists() and not target.is_file():
            raise InputError("is a folder or a device; name a file")
        target.parent.mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(dir=target.parent, prefix=".partial-", suffix=target.suffix)
        os.close(handle)
        try:
            yield Path(name)
            with open(name, "rb+") as written:
                os.fsync(written.fileno())
            os.replace(name, target)
        finally:
            Path(name).unlink(missing_ok=True)


def visible_entries(folder: Path) -> list[Path]:
    """A folder's entries in order, less those that systems and editors leave behind."""
    litter = {"thumbs.db", "desktop.ini", "__macosx"}
    return sorted(e for e in folder.iterdir() if not e.name.startswith((".", "~$")) and e.name.lower() not in litter)
