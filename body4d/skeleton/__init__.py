"""Cleaning skeletons, and viewing them as plain arrays."""

from lazy_loader import attach_stub

# The names in `__init__.pyi` are imported on first use, so each job loads only the libraries that it needs.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
