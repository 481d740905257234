"""Composition, paths and stage metadata."""
