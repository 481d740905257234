"""Vectors, poses, arrays of points and gravity."""
