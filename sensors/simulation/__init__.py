"""Simulated people and sensors, with known truth."""

from sensors.simulation.actions import ACTIONS, LIMPS, simulate_action, simulate_actions, simulate_walk, simulate_walks
from sensors.simulation.body import Person

__all__ = ["ACTIONS", "LIMPS", "Person", "simulate_action", "simulate_actions", "simulate_walk", "simulate_walks"]
