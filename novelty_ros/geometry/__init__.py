"""Geometry: box overlaps, the camera model, transforms, positions and velocities."""
