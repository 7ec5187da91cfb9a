"""Gait: foot strikes and toe-offs, cycles, clinical measures and kinds of walk."""

from body4d.gait.analysis import GaitAnalysis, analyse_gait
from body4d.gait.cycles import Cycles, gait_cycles
from body4d.gait.events import GaitEvent, find_events
from body4d.gait.measures import MEASURES, Stride
from body4d.gait.study import Entry, analyse_study, load_study, pool_visits
from body4d.gait.visits import Change, compare_visits, pool

__all__ = [
    "MEASURES",
    "Change",
    "Cycles",
    "Entry",
    "GaitAnalysis",
    "GaitEvent",
    "Stride",
    "analyse_gait",
    "analyse_study",
    "compare_visits",
    "find_events",
    "gait_cycles",
    "load_study",
    "pool",
    "pool_visits",
]
