"""Packages whose names are imported on first use, so that each job loads only the libraries that it needs."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any


def lazy_exports(package: str, modules: Mapping[str, str]) -> tuple[list[str], Callable[[str], Any], Callable[[], Any]]:
    """A package's `__all__`, `__getattr__` and `__dir__`, from the module that holds each name."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve_name(f"{modules[name]}:{name}")

    return sorted(modules), find, lambda: sorted(modules)
