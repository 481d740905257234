"""Runs the trials in PhysX, through the optional ovphysx."""
