"""Newton's solvers behind the interface that the trials use."""
