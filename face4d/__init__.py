"""Find, track, fuse and recognise faces in depth and scans."""

from pkgutil import resolve_name
from typing import Any

# Imported on first use, so that each job loads only the libraries that it needs.
_EXPORTS: dict[str, str] = {}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'face4d' has no attribute {name!r}")
    return resolve_name(f"{_EXPORTS[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
