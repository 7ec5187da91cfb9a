from sensors.simulation.props import merged, room

__all__ = ["merged", "room"]
