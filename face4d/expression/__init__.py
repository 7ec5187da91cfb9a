"""Facial expressions: views of faces for the shared recogniser, and curves over time."""
