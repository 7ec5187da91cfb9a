"""The files that the user drops, from their arrival until a job has used them."""

import re
import shutil
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sensors import InputError
from sensors._runtime.files import visible_entries
from sensors.converting import is_one_recording
from sensors.core.errors import error_context
from sensors.formats import counting_order, is_recording

MAX_DROP_BYTES = 4 * 10**9
MAX_DROP_FILES = 20_000
_DEEPEST = 8
_TEXTURED_SCANS, _PARTS_OF_SCANS = (".obj", ".ply", ".gltf", ".wrl"), (".mtl", ".bin", ".png", ".jpg", ".jpeg", ".bmp")
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


class TooLargeError(InputError):
    def __init__(self) -> None:
        limit = f"{MAX_DROP_BYTES / 10**9:g} GB and {MAX_DROP_FILES:,} files"
        super().__init__(f"that is over the limit of {limit}; trim it, or use the command line, which has none")


@dataclass(frozen=True)
class Dropped:
    """One recording of a drop: a file, or a folder of frames.

    Attributes:
        parts: its folders and its name, as the user knows them.
        modified: when the user's file was last written.
    """

    path: Path
    parts: tuple[str, ...]
    modified: datetime | None

    @property
    def name(self) -> str:
        return "/".join(self.parts)


@dataclass
class _Drop:
    size: int = 0
    files: int = 0
    known: dict[Path, Dropped] = field(default_factory=dict)


class Drops:
    """A drop is the files that were dropped together. It has a folder of its own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._drops: dict[str, _Drop] = {}

    async def receive(
        self, key: str, name: str, chunks: AsyncIterator[bytes], size: int = 0, modified: datetime | None = None
    ) -> None:
        """Add a file of about `size` bytes, whose `name` may start with folders. If that fails, the whole drop goes."""
        drop, path = self._drops.setdefault(key, _Drop()), self._folder / key
        parts = tuple(filter(None, name.split("/")))[-_DEEPEST:] or ("file",)
        try:
            if drop.files >= MAX_DROP_FILES or drop.size + size > MAX_DROP_BYTES:
                raise TooLargeError
            with error_context(name):
                for depth, part in enumerate(parts, 1):
                    path.mkdir(0o700, exist_ok=True)
                    path /= _harmless(part)
                    drop.known.setdefault(path, Dropped(path, parts[:depth], modified))
                with path.open("xb") as file:
                    path.chmod(0o600)
                    async for chunk in chunks:
                        drop.size += len(chunk)
                        if drop.size > MAX_DROP_BYTES:
                            raise TooLargeError
                        file.write(chunk)
            drop.files += 1
        except BaseException:
            self.discard(key)
            raise

    def recordings(self, key: Any, **reading: Any) -> list[Dropped]:
        """Each file of a drop, except that a folder of frames is one. So are frames that were dropped together."""
        if (drop := self._drops.get(str(key))) is None:
            raise InputError("the file did not arrive; drop it again")
        folder, first = self._folder / key, next(iter(drop.known.values()))
        if drop.files > 1 and not _is_lone_scan(folder) and is_one_recording(folder, **reading):
            return [Dropped(folder, (f"{first.name} and {drop.files - 1} more",), first.modified)]
        if not (found := [drop.known[path] for path in _recordings_in(folder, reading)]):
            raise InputError("there is no recording in what you dropped")
        return found

    def discard(self, key: Any) -> None:
        if self._drops.pop(str(key), None) is not None:
            shutil.rmtree(self._folder / key, ignore_errors=True)


def _entries(folder: Path) -> list[Path]:
    """In order, without the materials and textures of any scan."""
    entries = sorted(visible_entries(folder), key=lambda entry: counting_order(entry.name))
    has_scan = any(entry.suffix.lower() in _TEXTURED_SCANS for entry in entries)
    return [entry for entry in entries if not (has_scan and entry.suffix.lower() in _PARTS_OF_SCANS)]


def _is_lone_scan(folder: Path) -> bool:
    return len(entries := _entries(folder)) == 1 and entries[0].suffix.lower() in _TEXTURED_SCANS


def _recordings_in(folder: Path, reading: dict[str, Any]) -> Iterator[Path]:
    for entry in _entries(folder):
        if entry.is_dir() and not is_one_recording(entry, **reading):
            yield from _recordings_in(entry, reading)
        # JSON that is no recording, such as intrinsics.json, describes the others.
        elif is_recording(entry) or entry.suffix.lower() != ".json":
            yield entry


def _harmless(name: str) -> str:
    """Readers go by a name's words and numbers, so it gains no digit. Nothing in it can lead out of the folder."""
    spelled = re.sub(r"[^A-Za-z0-9_. ()-]", lambda odd: f"_{ord(odd[0]):x}".translate(_AS_LETTERS), name)
    plain = spelled[-120:].strip(". ") or "file"
    return f"_{plain}" if _DEVICE_NAME.match(plain) else plain
