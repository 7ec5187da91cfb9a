"""Recognising people by their build and their walk."""

from body4d.reid.gallery import GaitModality, Gallery, evaluate_reid

__all__ = ["GaitModality", "Gallery", "evaluate_reid"]
