"""Gait: foot strikes and toe-offs, cycles, clinical measures and kinds of walk."""

from body4d.gait.analysis import GaitAnalysis, analyse_gait
from body4d.gait.cycles import Cycles, gait_cycles
from body4d.gait.events import Event, find_events
from body4d.gait.measures import MEASURES, Stride
from body4d.gait.visits import Change, compare_visits, pool

__all__ = [
    "MEASURES",
    "Change",
    "Cycles",
    "Event",
    "GaitAnalysis",
    "Stride",
    "analyse_gait",
    "compare_visits",
    "find_events",
    "gait_cycles",
    "pool",
]
