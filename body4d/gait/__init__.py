"""Gait: foot strikes and toe-offs, cycles, clinical measures and kinds of walk."""

from body4d.gait.cycles import Cycles, gait_cycles
from body4d.gait.events import Event, find_events

__all__ = ["Cycles", "Event", "find_events", "gait_cycles"]
