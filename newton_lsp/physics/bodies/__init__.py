"""One body: its mass and its shapes."""
