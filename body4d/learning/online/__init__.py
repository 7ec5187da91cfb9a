"""Spotting actions in a stream: timed events from frames as they come, and silence between them."""
