"""A plain-data summary of an asset's physics. It is computed on demand, and never on a keystroke."""
