"""Finds the two versions of an asset that a diff compares, on disk or in git."""
