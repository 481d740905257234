"""Measurements of speed, memory and agreement. docs/performance.md has the method."""
