"""Simulated people and sensors, with known truth."""

from sensors.simulation.actions import ACTIONS, simulate_action, simulate_actions
from sensors.simulation.body import Person
from sensors.simulation.walks import LIMPS, STYLES, simulate_gait, simulate_walk, simulate_walks

__all__ = [
    "ACTIONS",
    "LIMPS",
    "STYLES",
    "Person",
    "simulate_action",
    "simulate_actions",
    "simulate_gait",
    "simulate_walk",
    "simulate_walks",
]
