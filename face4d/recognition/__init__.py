"""Recognising people by the shape of their faces."""
