"""The checks, a module per rule or close family."""
