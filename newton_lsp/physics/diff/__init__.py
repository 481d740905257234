"""What changed in the physics between two versions of an asset, and what follows from it."""
