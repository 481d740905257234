"""Chooses the gains of a robot's drives from its inertia and load over its whole range."""
