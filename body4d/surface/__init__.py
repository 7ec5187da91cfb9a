"""The geometry of point sets and surfaces. Nothing here knows of bodies or faces."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
