"""Cleaning skeletons, and viewing them as plain arrays."""

from body4d.skeleton.cleaning import Gap, clean, fill_gaps, filter_by_confidence, find_gaps, repair_swaps
from body4d.skeleton.views import VIEWS, SkeletonViews

__all__ = ["VIEWS", "Gap", "SkeletonViews", "clean", "fill_gaps", "filter_by_confidence", "find_gaps", "repair_swaps"]
