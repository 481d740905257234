"""Composition of buffers and files, and the scene view that rules read."""
