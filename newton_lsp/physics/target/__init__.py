"""What the target engines and their solvers read, and what they ignore."""
