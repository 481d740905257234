"""Reads Isaac Lab configs from Python's syntax tree, never running it, and lays them over their assets."""
