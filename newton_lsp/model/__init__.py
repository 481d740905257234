"""The Warp backend: builds the real Newton model and inspects it."""
