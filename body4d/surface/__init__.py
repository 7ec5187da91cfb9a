"""The geometry of point sets and surfaces. Nothing here knows of bodies or faces."""
