"""Answers whether an asset behaves the same in Newton and in PhysX."""
