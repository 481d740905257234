"""Trials: short runs of an asset in its solver. `simulator.py` is the interface that an engine implements for them."""
