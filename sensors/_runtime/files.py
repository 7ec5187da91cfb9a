"""Listing folders, and writing files so that either the old or the new content survives whole."""

import os
import re
import shutil
import socket
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path, PurePath
from urllib.parse import quote
from zipfile import ZipFile

from sensors.core.errors import AlreadyExistsError, InputError, error_context

PathLike = str | os.PathLike[str]
# Work in progress is named after the machine and the process, so that others can tell when it has been abandoned.
_UNFINISHED = re.compile(
    r"(?:\.partial|(?P<old>.+)-old)-body4d-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-\w{8}(?(old)|.*)"
)
_ABANDONED_SECONDS = 7 * 24 * 3600
_PAUSES_SECONDS = (0.01, 0.03, 0.1, 0.3, 1.0)


@contextmanager
def atomic_path(path: PathLike, overwrite: bool = True) -> Iterator[Path]:
    """A temporary path that replaces `path` once the block has succeeded.

    Only its owner can read the file, except on Windows, where it takes its folder's permissions.
    """
    target = Path(path)
    with error_context(path):
        if not overwrite and target.exists():
            raise AlreadyExistsError()
        if target.exists() and not target.is_file():
            raise InputError("is a folder or a device; name a file")
        handle, name = tempfile.mkstemp(target.suffix, _prefix(), tidied(target.parent))
        os.close(handle)
        try:
            yield Path(name)
            _force_to_disk(name)
            _patiently(os.replace, name, target)
        finally:
            Path(name).unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A temporary folder that takes the place of `path` once the block has filled it. Hidden files are kept."""
    partial = Path(tempfile.mkdtemp(prefix=_prefix(), dir=tidied(path.parent)))
    # The swap takes several steps, during which the old folder stands by, whole and in view.
    old = path.with_name(f"{path.name}-old{partial.name.removeprefix('.partial')}")
    try:
        yield partial
        for file in filter(Path.is_file, partial.rglob("*")):
            _force_to_disk(file)
        if path.exists():
            _patiently(path.rename, old)
        _patiently(partial.rename, path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        if old.exists():
            _settle(old, path)


def tidied(folder: Path) -> Path:
    """The folder, made if need be, and rid of what killed writers have left in it."""
    folder.mkdir(parents=True, exist_ok=True)
    # Once a minute at most, or writing thousands of files to one folder would take quadratic time.
    _tidy(folder.absolute(), os.getpid(), time.monotonic() // 60)
    return folder


def sqlite_address(path: PurePath, mode: str) -> str:
    """The URI of a database at an absolute path. `as_uri` would name a network drive's server, which SQLite refuses."""
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"


@cache
def _machine() -> str:
    """What processes that can see each other share. Containers, WSL and cloned systems may share a host name."""
    facts = [socket.gethostname(), sys.platform, os.path.basename(os.path.realpath("/proc/self/ns/pid"))]
    with suppress(OSError):
        facts.append(Path("/etc/machine-id").read_bytes().hex())
    return f"{zlib.crc32(ascii(facts).encode()):08x}"


def _prefix() -> str:
    return f".partial-body4d-{_machine()}-{os.getpid()}-"


def _force_to_disk(file: PathLike) -> None:
    with open(file, "rb+") as written:
        os.fsync(written.fileno())


def _patiently(move: Callable[..., object], *paths: PathLike) -> None:
    """Windows moves and replaces nothing that is open, and virus scanners and syncing open each new file briefly."""
    for pause in _PAUSES_SECONDS:
        with suppress(PermissionError):
            move(*paths)
            return
        time.sleep(pause)
    move(*paths)


def _settle(old: Path, path: Path) -> None:
    """End a swap: put the old folder back if the new one never came, or else remove it."""
    if not path.exists():
        _patiently(old.rename, path)
        return
    for hidden in set(old.iterdir()) - set(visible_entries(old)):
        hidden.replace(path / hidden.name)
    shutil.rmtree(old.rename(old.with_name(f".partial{old.name.removeprefix(f'{path.name}-old')}")))


@lru_cache(maxsize=256)
def _tidy(folder: Path, *_when: float) -> None:
    with suppress(OSError):
        for name in filter(None, map(_UNFINISHED.fullmatch, os.listdir(folder))):
            with suppress(OSError):
                if (left := folder / name[0]).is_symlink() or not _is_abandoned(left, name):
                    continue
                if name["old"]:
                    # It has stood in view, so it may hold a user's files by now, or the new folder may be theirs.
                    if not (new := folder / name["old"]).exists() or _kinds(left) <= _kinds(new):
                        _settle(left, new)
                elif left.is_dir():
                    shutil.rmtree(left)
                else:
                    left.unlink()


def _kinds(folder: Path) -> set[str]:
    return {name.lstrip("0123456789") for name in visible_names(folder)}


def _is_abandoned(left: Path, name: re.Match[str]) -> bool:
    import psutil

    if name["machine"] == _machine():
        return not psutil.pid_exists(int(name["process"]))
    # Renaming changes `ctime` and not `mtime`, so a folder that has just stepped aside does not pass for an old one.
    return max((facts := left.stat()).st_mtime, facts.st_ctime) < time.time() - _ABANDONED_SECONDS


def visible_entries(folder: Path) -> list[Path]:
    return [folder / name for name in visible_names(folder)]


def visible_names(folder: Path) -> list[str]:
    """The names in a folder, in order, less those that systems and editors leave behind."""
    litter = {"thumbs.db", "desktop.ini", "__macosx"}
    names = (name for name in os.listdir(folder) if not name.startswith((".", "~$")) and name.lower() not in litter)
    return sorted(names)


def check_unpacked_size(archive: ZipFile, limit: int) -> None:
    """Refuse an archive that would unpack to more than `limit` bytes, before anything is unpacked."""
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise InputError(f"unpacks to more than the limit of {limit >> 30} GB; split it, or save it unpacked")
